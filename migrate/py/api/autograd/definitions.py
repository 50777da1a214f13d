"""Giving an autograd.Function of the old style static methods, and no constructor."""

import ast

from migrate.core.edit import Edit, splice
from migrate.core.finding import Refusal
from migrate.py.api.autograd.instances import convert_instance, inputs_of, state_of
from migrate.py.editing.plans.steps import Plan
from migrate.py.editing.statements import comments_within, end_of
from migrate.py.model.binding import defaults_of
from migrate.py.model.classes import Class, ancestry_of, is_super_call, references_to
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, identifiers, last_name

_STEPS = ("forward", "backward")
_CONTEXT = "ctx"


def obstacle_to_converting(function: Class) -> Refusal | None:
    """Return why the class must stay as it is, or None if it can get static methods."""
    if refusal := _obstacle_in_class(function):
        return refusal
    for unit, reference in references_to(function):
        parent = unit.parent[reference]
        if is_super_call(parent):
            continue
        if isinstance(parent, ast.Attribute) and parent.attr == "apply":
            if _passes_the_state(unit.call_of(parent), function):
                continue
            return Refusal(f"{unit.context.path.name} calls .apply without the constructor's state")
        call = unit.call_of(reference)
        is_checked = b"Function" in unit.text or b"torch" in unit.text  # the rule's triggers
        if call is None or not is_checked:
            return Refusal(f"{unit.context.path.name} does more with the class than call it")
        trial = Plan(unit)
        convert_instance(trial, unit, call, function)
        outcome = trial.finish()
        if isinstance(outcome, Refusal):
            return outcome
    return None


def _passes_the_state(applying: ast.Call | None, function: Class) -> bool:
    """Tell whether a use of `.apply` will do once the state has moved. None is one not called."""
    constructor = function.method("__init__")
    forward = function.method("forward")
    if constructor is None or forward is None:
        return True
    required = len(inputs_of(constructor)) - len(constructor.args.defaults)
    if required == 0 or applying is None:
        return required == 0
    has_star = any(isinstance(argument, ast.Starred) for argument in applying.args)
    input_count = 1 if has_star else len(inputs_of(forward))
    return len(applying.args) >= required + input_count


def _obstacle_in_class(function: Class) -> Refusal | None:
    """Return why an old Function's methods cannot become static, or None if they can."""
    unit, definition = function
    if len(ancestry_of(function).classes) > 1 or len(definition.bases) > 1:
        return Refusal("the class has bases of the project's own")
    members = _members_of(definition) - {"__init__"}
    methods = [function.method(name) for name in ("__init__", *_STEPS)]
    for method in methods:
        if method is None:
            continue
        if method.decorator_list or not method.args.args:
            return Refusal(f"{method.name} is no plain method")
        for load in _loads_of_receiver(unit, method):
            parent = unit.parent[load]
            if is_super_call(parent) and method.name == "__init__":
                continue
            if not isinstance(parent, ast.Attribute) or parent.attr in members:
                return Refusal(
                    f"{method.name} needs the instance itself, which .apply does not make"
                )
            is_indexed = isinstance(unit.parent[parent], ast.Subscript)
            if parent.attr == "needs_input_grad" and not is_indexed and state_of(function):
                return Refusal("needs_input_grad would get longer")
    if constructor := function.method("__init__"):
        return _obstacle_in_state(function, constructor)
    return None


def _obstacle_in_state(function: Class, constructor: Function) -> Refusal | None:
    """Return why the constructor's parameters and statements cannot move into `forward`."""
    unit = function.unit
    forward = function.method("forward")
    if forward is None or not _has_plain_parameters(constructor):
        return Refusal("the constructor's parameters cannot be passed by position")
    state = state_of(function)
    if state and not _has_plain_parameters(forward):
        return Refusal("forward takes any number of inputs")
    moving = {*state, *_variables_stored_in(constructor)}
    clashes = moving & {*inputs_of(forward), *_variables_from_outside(unit, forward)}
    staying = {*inputs_of(forward), *_variables_stored_in(forward)}
    clashes |= staying & _variables_from_outside(unit, constructor)
    if clashes:
        return Refusal(f"the constructor and forward both have a variable {min(clashes)}")
    for node in ast.walk(constructor):
        is_long_text = isinstance(node, ast.Constant) and node.lineno != node.end_lineno
        if is_long_text or isinstance(node, ast.Return):
            return Refusal("the constructor's body cannot move into forward")
    for call in _calls_of_base_constructor(constructor):
        allowed = 0 if is_super_call(_owner_of(call)) else 1  # `Base.__init__(self)` has one
        if len(call.args) + len(call.keywords) > allowed:
            return Refusal("the constructor passes arguments to its base")
    if backward := function.method("backward"):
        for result in _results_of(unit, backward):
            is_countable = isinstance(result, ast.Tuple) or len(inputs_of(forward)) == 1
            if state and not is_countable:
                return Refusal("backward does not spell out its gradients")
    return None


def convert_class(plan: Plan, function: Class) -> None:
    """Make `forward` and `backward` static, and move the constructor into `forward`."""
    unit = function.unit
    forward = function.method("forward")
    constructor = function.method("__init__")
    assert forward is not None
    methods = []
    for name in ("__init__", *_STEPS):
        if method := function.method(name):
            methods.append(method)
    context = forward.args.args[0].arg
    if not any(_CONTEXT in _words_of(method) for method in methods):
        context = _CONTEXT
    for method in methods:
        if method is constructor:
            continue
        plan.decorate(method, "staticmethod")
        if context == _CONTEXT:
            plan.rename(method.args.args[0], context)
            for load in _loads_of_receiver(unit, method):
                plan.rename(load, context)
    if constructor:
        _move_constructor(plan, unit, constructor, forward, context)
    backward = function.method("backward")
    state = state_of(function)
    if backward and state:
        for result in _results_of(unit, backward):
            plan.append_items(result, ["None"] * len(state))


def _move_constructor(
    plan: Plan, unit: PyUnit, constructor: Function, forward: Function, context: str
) -> None:
    """Add the steps that move a constructor's parameters and statements into `forward`."""
    defaults = defaults_of(constructor)
    parameters = []
    for parameter in constructor.args.args[1:]:
        if default := defaults.get(parameter.arg):
            parameters.append(f"{parameter.arg}={unit.source(default).decode()}")
        elif forward.args.defaults:
            parameters.append(f"{parameter.arg}=None")
        else:
            parameters.append(parameter.arg)
    if parameters:
        plan.add_parameters(forward, parameters)

    plan.cut(constructor)
    first = constructor.body[0]
    if not unit.lines.is_first(unit.span(first).start):
        plan.refuse(Refusal("the constructor stands on one line"))
    elif code := _statements_of_constructor(plan, unit, constructor, context):
        has_docstring = ast.get_docstring(forward) is not None and len(forward.body) > 1
        first_statement = forward.body[1] if has_docstring else forward.body[0]
        plan.insert_before(first_statement, code)


def _statements_of_constructor(
    plan: Plan, unit: PyUnit, constructor: Function, context: str
) -> str:
    """Return the body's text at the margin, about `context`, and without the base's constructor."""
    lines = unit.lines
    first = unit.span(constructor.body[0]).start
    start = lines.start(first)
    for comment in reversed(comments_within(unit, unit.span(constructor)._replace(end=first))):
        if not lines.is_first(comment.start):
            plan.refuse(Refusal("a comment stands beside the constructor's parameters"))
        start = lines.start(comment.start)

    edits = []
    dropped = [statement for statement in constructor.body if _is_needless(statement)]
    for statement in dropped:
        span = unit.span(statement)
        edits.append(Edit.delete(span.start - start, span.end - start))
    for load in _loads_of_receiver(unit, constructor):
        if unit.statement_of(load) not in dropped:
            span = unit.span(load)
            edits.append(Edit(span.start - start, span.end - start, context.encode()))
    text = splice(unit.text[start : end_of(unit, constructor)], edits)
    margin = lines.indent(first)
    rows = [row.removeprefix(margin) for row in text.splitlines() if row.strip()]
    return b"\n".join(rows).decode()


def _has_plain_parameters(method: Function) -> bool:
    parameters = method.args
    return not (parameters.vararg or parameters.kwarg or parameters.kwonlyargs)


def _members_of(definition: ast.ClassDef) -> set[str]:
    """Return the names of a class's own methods and attributes."""
    members = set()
    for statement in definition.body:
        if isinstance(statement, Function):
            members.add(statement.name)
        else:
            members |= _variables_stored_in(statement)
    return members


def _words_of(method: Function) -> set[str]:
    return identifiers(method) | {parameter.arg for parameter in method.args.args}


def _loads_of_receiver(unit: PyUnit, method: Function) -> list[ast.Name]:
    receiver = method.args.args[0]
    return unit.names.loads_of(receiver.arg, receiver)


def _variables_stored_in(tree: ast.AST) -> set[str]:
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _variables_from_outside(unit: PyUnit, method: Function) -> set[str]:
    """Return the variables that a method reads and that are not its own, such as globals."""
    variables = set()
    for node in ast.walk(method):
        if isinstance(node, ast.Name):
            owner = unit.names.owner(node.id, node)
            if owner is None or not unit.is_within(owner, method):
                variables.add(node.id)
    return variables


def _results_of(unit: PyUnit, method: Function) -> list[ast.expr]:
    results = []
    for node in ast.walk(method):
        if isinstance(node, ast.Return) and node.value and unit.function_around(node) is method:
            results.append(node.value)
    return results


def _calls_of_base_constructor(constructor: Function) -> list[ast.Call]:
    calls = [node for node in ast.walk(constructor) if isinstance(node, ast.Call)]
    return [call for call in calls if last_name(call.func) == "__init__"]


def _owner_of(call: ast.Call) -> ast.expr:
    assert isinstance(call.func, ast.Attribute)
    return call.func.value


def _is_needless(statement: ast.stmt) -> bool:
    """Tell whether a statement is `pass`, or calls the base's constructor."""
    match statement:
        case ast.Pass() | ast.Expr(ast.Call(ast.Attribute(attr="__init__"))):
            return True
    return False

"""Following an evaluation into variables, helper functions and the project's other modules.

The interpreter does not go through a module from its top. When a test reads a variable, it
evaluates only the statements that bind that variable.
"""

import ast
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from migrate.project.unit import per_unit
from migrate.py.model.binding import bind_values, defaults_of, signature_of
from migrate.py.model.reach import exceptions
from migrate.py.model.reach.expressions import ExpressionEvaluator, Frame, ProjectFunction
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import reaching_bindings
from migrate.py.syntax.tree import Import, dotted
from migrate.releases.parameters import Signature
from migrate.releases.sets import Releases
from migrate.releases.simulation.values import Named, Unknown, blurred, by_its_name, either, truth

# These are never modules of the project, so they are not looked for in it.
_LIBRARIES = frozenset({*sys.stdlib_module_names, "torch", "packaging", "pytest"})
_RESULT = "return"  # the name under which a block's variables hold the value that it returns
_UNFINISHED: Any = object()  # the value of an evaluation that ran out of steps

_Variables = dict[str, Any]


class _Branches(NamedTuple):
    """The blocks of an `if`, a `try` or a `with`, of which one runs on this release."""

    blocks: list[list[ast.stmt]]
    choice: Unknown = Unknown()  # what chooses among them, if there are several


class _Evaluation(NamedTuple):
    """A value, and what working it out did to the interpreter's attributes of the same names."""

    value: Any
    steps: int
    is_exact: bool
    questions: int
    probed: frozenset[str]
    alike: Releases


class _SharedEvaluations:
    """What the interpreters of all tests and releases have worked out about one file.

    An evaluation that asked torch no question serves every release. Any other serves only an
    interpreter in the same state. Which kind it is shows only once it is done.
    """

    def __init__(self) -> None:
        self._evaluations: dict[object, _Evaluation] = {}

    def find(self, subject: object, state: object) -> _Evaluation | None:
        """Return an evaluation that serves an interpreter in that state, if there is one."""
        return self._evaluations.get((subject, state)) or self._evaluations.get((subject, None))

    def add(self, subject: object, state: object, evaluation: _Evaluation) -> None:
        if not evaluation.questions:
            state = None
        self._evaluations[subject, state] = evaluation


@per_unit
def _shared_evaluations(unit: PyUnit) -> _SharedEvaluations:
    return _SharedEvaluations()


class Interpreter(ExpressionEvaluator):
    """One evaluation of one test, on one release."""

    is_exact = True  # False once it has passed over an effect, or assumed that a `try` succeeds
    wants_proof = False  # if set, nor is it exact to read a global that some module may patch

    def look_up(self, unit: PyUnit, node: ast.Name | ast.Attribute) -> Any:
        if isinstance(node, ast.Name):
            return self._once(unit, node, lambda: self._variable(unit, node.id, node))
        return self._once(unit, node, lambda: self._attribute(unit, node))

    def resolve(self, value: Any) -> Any:
        if not isinstance(value, Named):
            return value
        return self._once(value.origin, value.name, lambda: self._resolve_name(value))

    def call_function(
        self, function: ProjectFunction, arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        takes_only_text = not keywords and all(isinstance(value, str) for value in arguments)
        if function.frame.variables or not takes_only_text:
            return self._run_function(function, arguments, keywords)
        # The type counts, as torch's version is a string that compares in its own way.
        call = (function.node, tuple((type(text), str(text)) for text in arguments))
        unit = function.frame.unit
        return self._once(unit, call, lambda: self._run_function(function, arguments, keywords))

    def _once(self, unit: PyUnit, subject: object, work_out: Callable[[], Any]) -> Any:
        """Return `work_out()`, or what an earlier interpreter got for the same subject."""
        shared = _shared_evaluations(unit)
        # What cannot be read may be a guard after a probe.
        subject = (subject, bool(self.probed), self.wants_proof)
        state = (self.build, frozenset(self.probed), self.alike)
        if earlier := shared.find(subject, state):
            if self.can_afford(earlier.steps):
                if earlier.value is not _UNFINISHED:
                    return self._replay(earlier)
            elif not earlier.questions:
                self.step(earlier.steps)  # raises at once, as doing the work again would in the end

        steps_before = self.steps
        questions_before = self.questions
        was_exact = self.is_exact
        self.is_exact = True
        value = _UNFINISHED
        try:
            value = work_out()
        finally:
            steps = self.steps - steps_before
            questions = self.questions - questions_before
            probed = frozenset(self.probed)
            evaluation = _Evaluation(value, steps, self.is_exact, questions, probed, self.alike)
            shared.add(subject, state, evaluation)
            self.is_exact &= was_exact
        return value

    def _replay(self, earlier: _Evaluation) -> Any:
        """Return an earlier value, and leave the interpreter as if it had worked that out.

        The steps count again, or a result would depend on what had been evaluated before it.
        """
        self.step(earlier.steps)
        self.is_exact &= earlier.is_exact
        if earlier.questions:
            self.questions += earlier.questions
            self.probed = set(earlier.probed)
            self.alike = earlier.alike
        return earlier.value

    def _variable(self, unit: PyUnit, name: str, use: ast.Name | None = None) -> Any:
        """Return a variable's value at `use`, or without one, the value of the module's global."""
        if self.wants_proof and _may_be_patched(unit, name, use):
            self.is_exact = False
        statements = _statements_binding(unit, name, use)
        if statements is None:
            return by_its_name(Unknown(), name)
        if not statements:
            return self._unbound_variable(unit, name)
        variables = self._once(unit, statements, lambda: self._run(Frame(unit, {}), statements))
        if variables is None or name not in variables:
            return by_its_name(Unknown(), name)
        return by_its_name(variables[name], name)

    def _unbound_variable(self, unit: PyUnit, name: str) -> Any:
        """Return what an `import *` gives a variable that nothing here binds, or just its name."""
        if self.from_library(name) is not None:  # a builtin, such as `int`
            return Named(name, unit)
        for star in unit.names.star_imports:
            self.step()
            if module := unit.module(unit.names.module_of(star)):
                value = self._variable(module, name)
                if value != Named(name, module):
                    return value
        return Named(name, unit)

    def _attribute(self, unit: PyUnit, node: ast.Attribute) -> Any:
        """Return the value of `self.name`, if the file assigns that once. Any other is unknown."""
        occurrences = unit.attributes_named(node.attr)
        stores = [other for other in occurrences if isinstance(other.ctx, ast.Store)]
        value = Unknown()
        if len(stores) == 1 and dotted(node.value) == "self":
            assigned = unit.names.assigned_value(stores[0])
            if assigned:
                value = self.evaluate(Frame(unit, {}), assigned)
        return by_its_name(value, node.attr)

    def _resolve_name(self, named: Named) -> Any:
        """Return the value of a dotted name: from a library, from the project, or by a guess."""
        from_library = self.from_library(named.name)
        # The project's own `parse_version` need not do what its namesake in a library does.
        is_a_guess = self.wants_proof and named.origin.modules.is_of_the_project(named.name)
        if from_library is not None and not (is_a_guess and callable(from_library)):
            return from_library
        for module_name, (variable, *members) in _splits(named.name):
            self.step()
            module = named.origin.module(module_name)
            if module is None:
                continue
            owner = self._variable(module, variable)
            if owner == Named(variable, module):  # the module does not bind it
                break
            value = self.resolve(self.member(owner, *members))
            if isinstance(value, Unknown):
                return blurred([value, named])
            return value
        guess = self.by_convention(named.name)
        return named if guess is None else guess

    def _run_function(
        self, function: ProjectFunction, arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        """Bind the arguments, run the function's body, and return its result."""
        frame = function.frame.copy()
        for name, default in defaults_of(function.node).items():
            frame.variables[name] = self.evaluate(function.frame, default)
        binding = bind_values(_signature(frame.unit, function.node), arguments, keywords.items())
        frame.variables.update(binding.given)
        if star_parameter := function.node.args.vararg:
            frame.variables[star_parameter.arg] = tuple(binding.surplus)
        variables = self._run(frame, function.node.body)
        if variables is None:
            return Unknown()
        return variables.get(_RESULT, Unknown())

    def _run(self, frame: Frame, block: Sequence[ast.stmt]) -> _Variables | None:
        """Return the variables after a block: only the result if it returns, None if it raises."""
        for index, statement in enumerate(block):
            self.step()
            match statement:
                case ast.Return(result):
                    return {_RESULT: self.evaluate(frame, result)}
                case ast.Raise():
                    return None
                case ast.Assign(targets, source):
                    value = self.evaluate(frame, source)
                    for target in targets:
                        self.assign(frame, target, value)
                case ast.AnnAssign(target, value=ast.expr() as source):
                    self.assign(frame, target, self.evaluate(frame, source))
                case ast.Import() | ast.ImportFrom():
                    frame.variables.update(_imported_by(frame.unit, statement))
                case ast.FunctionDef(name):
                    frame.variables[name] = ProjectFunction(statement, frame.copy())
                case ast.If():
                    branches = self._branches_of_if(frame, statement)
                    return self._run_branches(frame, branches, rest=block[index + 1 :])
                case ast.Try() | ast.With():
                    branches = self._branches_of_try(frame.unit, statement)
                    return self._run_branches(frame, branches, rest=block[index + 1 :])
                case _:
                    may_return = self._pass_over(frame, statement)
                    if may_return:
                        return {_RESULT: self.unreadable}
        return frame.variables

    def _pass_over(self, frame: Frame, statement: ast.stmt) -> bool:
        """Forget what a statement such as a loop may change, and tell whether it may return."""
        for node in ast.walk(statement):
            if isinstance(node, ast.Return):
                return True
            if isinstance(node, ast.Call | ast.Assert | ast.Global):
                self.is_exact = False
            elif isinstance(node, ast.Name):
                old_value = frame.variables.get(node.id)
                may_change_in_place = isinstance(old_value, list | dict)
                if isinstance(node.ctx, ast.Store) or may_change_in_place:
                    frame.variables[node.id] = blurred([old_value])
        return False

    def _run_branches(
        self, frame: Frame, branches: _Branches, rest: Sequence[ast.stmt]
    ) -> _Variables:
        """Run each branch and then `rest`. A variable stays known if they all agree on it."""
        endings = []
        names: set[str] = set()
        for block in branches.blocks:
            variables = self._run(frame.copy(), [*block, *rest])
            if variables is not None:
                endings.append(variables)
                names.update(variables)
        merged = {}
        for name in names:
            values = [variables.get(name, branches.choice) for variables in endings]
            merged[name] = either(values, branches.choice)
        return merged

    def _branches_of_if(self, frame: Frame, statement: ast.If) -> _Branches:
        """Return the block that an `if` takes on this release, or both if that is not known."""
        test = truth(self.evaluate(frame, statement.test))
        if isinstance(test, Unknown):
            return _Branches([statement.body, statement.orelse], choice=test)
        if test:
            return _Branches([statement.body])
        return _Branches([statement.orelse])

    def _branches_of_try(self, unit: PyUnit, statement: ast.Try | ast.With) -> _Branches:
        """Return what may run of a `try` or a `with suppress(...)`: the body, or the handler."""
        on_success = statement.body
        on_failure = []
        if isinstance(statement, ast.Try):
            on_success = [*statement.body, *statement.orelse]
            if statement.handlers:
                on_failure = statement.handlers[0].body
        elif not any(exceptions.catchers_around(unit, statement.body[0])):
            return _Branches([on_success])

        self.probed.update(exceptions.names_that_may_be_missing(unit, statement.body))
        if exceptions.treats_torch_as_optional(unit, statement) or _has_call(statement.body):
            self.is_exact = False
        succeeding = exceptions.reach_without_failure(unit, statement.body)
        if self.is_among(succeeding.certain):
            if exceptions.imports_optional_package(unit, statement):
                return _Branches([on_success, on_failure])
            return _Branches([on_success])
        if self.is_among(succeeding.possible):
            return _Branches([on_success, on_failure], choice=self.unreadable)
        return _Branches([on_failure], choice=self.unreadable)


def _splits(name: str) -> list[tuple[str, list[str]]]:
    """Return each way to read a dotted name as a module of the project and the names in it.

    For `a.b.c` that is `("a.b", ["c"])` and then `("a", ["b", "c"])`.
    """
    rest = name.lstrip(".")
    dots = name.removesuffix(rest)
    parts = rest.split(".")
    if not dots and parts[0] in _LIBRARIES:
        return []
    fewest_parts = 0 if dots else 1  # dots alone name a package
    lengths = reversed(range(fewest_parts, len(parts)))
    return [(dots + ".".join(parts[:length]), parts[length:]) for length in lengths]


@per_unit
def _may_be_patched(unit: PyUnit, name: str, use: ast.Name | None) -> bool:
    """Tell whether a variable is a global that another module replaces."""
    if use is not None and unit.names.owner(name, use) is not unit.root:
        return False
    return bool(unit.modules.patchers(name))


def _has_call(block: list[ast.stmt]) -> bool:
    return any(isinstance(node, ast.Call) for statement in block for node in ast.walk(statement))


@per_unit
def _statements_binding(
    unit: PyUnit, name: str, use: ast.Name | None
) -> tuple[ast.stmt, ...] | None:
    """Return the statements to run for a variable's value at `use`, or else for a global's.

    Return None if its value comes from elsewhere: a caller, an exception or another scope.
    """
    bindings = reaching_bindings(unit, use) if use else unit.names.global_bindings(name)
    if not bindings:
        return ()
    scope = unit.names.owner(name, bindings[0])
    for binding in bindings:
        if isinstance(binding, ast.arg | ast.ExceptHandler):
            return None
        if unit.names.scope_of(binding) is not scope:
            return None
    if len(bindings) == 1:
        return (unit.statement_of(bindings[0]),)

    # An `if` or a `try` around a binding chooses among them, unless it is around the use too.
    blocks_around_use = set()
    if use:
        blocks_around_use = {id(unit.block_of(ancestor)) for ancestor in unit.around(use)}
    statements = []
    for binding in bindings:
        statement = unit.statement_of(binding)
        while unit.parent[statement] is not scope:
            if id(unit.block_of(statement)) in blocks_around_use:
                break
            statement = unit.statement_of(unit.parent[statement])
        statements.append(statement)
    return tuple(dict.fromkeys(statements))


@per_unit
def _signature(unit: PyUnit, function: ast.FunctionDef) -> Signature:
    return signature_of(function)


@per_unit
def _imported_by(unit: PyUnit, statement: Import) -> _Variables:
    """Return the variables that an import sets."""
    return {bound_name(alias): Named(unit.names.imported(alias), unit) for alias in statement.names}

"""The functions of a file that TorchScript compiles, at its own request or another module's.

Compiling a function compiles whatever it calls, in any module. Compiling a module's instance
compiles its `forward` and its submodules.
"""

import ast
from collections.abc import Iterator

from migrate.project.unit import per_unit
from migrate.py.model.compat_modules import SCRIPT, compat_function
from migrate.py.model.contributions import contributing_nodes
from migrate.py.model.effects import is_literal
from migrate.py.model.graph.summary import OWN, Summary
from migrate.py.model.reach.control_flow import reach
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.model.values import functions_named, possible_values
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Function, dotted, last_name, root_of
from migrate.releases.sets import NONE, Releases

_SCRIPTERS = frozenset(
    f"torch.jit.{name}"
    for name in ("export", "script", "script_if_tracing", "_script_if_tracing", "script_method")
)
_OPT_OUTS = frozenset({"torch.jit.ignore", "torch.jit.unused"})

Compiled = dict[ast.AST, Releases]  # functions and classes, with the releases that compile each


def is_scripted(unit: PyUnit, node: ast.AST) -> bool:
    """Tell whether TorchScript compiles `node`, on a release that also reaches it."""
    functions = [ancestor for ancestor in unit.around(node) if isinstance(ancestor, Function)]
    if not functions or _is_hidden_from_compiler(unit, node):
        return False
    releases = NONE
    for function in functions:
        releases |= _compiled_here(unit).get(function, NONE)
        releases |= _compiled_for_others(unit, function)
    return bool(releases) and bool(releases & reach(unit, node).possible)


def may_be_scripted(unit: PyUnit, node: ast.AST) -> bool:
    """Tell whether TorchScript compiles `node`, or is given an unknown module that may run it."""
    if is_scripted(unit, node):
        return True
    if _is_hidden_from_compiler(unit, node) or not _is_given_unknown_modules(unit):
        return False
    for function in unit.around(node):
        if isinstance(function, Function) and _is_part_of_a_model(unit, function):
            return True
    return False


@per_unit
def _is_given_unknown_modules(unit: PyUnit) -> bool:
    """Tell whether the project has the like of `script(model)`, where `model` may be any."""
    if is_under(unit.context.module_name, "torch"):
        return False
    if b"jit" in unit.text and _scripts_an_unknown(unit):
        return True
    for path, summary in unit.modules.summaries_with("jit"):
        if summary and _may_script(summary) and not unit.modules.is_out_of_reach_of(path):
            scripter = unit.modules.parsed(path)
            if scripter and _scripts_an_unknown(scripter):
                return True
    return False


@per_unit
def _scripts_an_unknown(unit: PyUnit) -> bool:
    for argument, _ in _scripted_arguments(unit):
        if functions_named(unit, argument):  # as in `step = script(step)`
            continue
        for value in possible_values(unit, argument, anywhere=True):
            if not _names_what_it_is(unit, value):
                return True
    return False


def _names_what_it_is(unit: PyUnit, value: ast.expr) -> bool:
    """Tell whether a value is a function or a class by its name, or is like `Net(2, bias=True)`."""
    if isinstance(value, ast.Call):
        arguments = [*value.args, *(keyword.value for keyword in value.keywords)]
        if not all(is_literal(argument) for argument in arguments):
            return False
        value = value.func
        if not last_name(value).lstrip("_")[:1].isupper():  # a function, which may make any
            return False
    if isinstance(value, ast.Name):
        bindings = unit.names.bindings(value.id, value)
        if any(isinstance(binding, Function | ast.ClassDef) for binding in bindings):
            return True
    return isinstance(value, ast.Constant) or unit.names.qualified(value) is not None


@per_unit
def _is_part_of_a_model(unit: PyUnit, function: Function) -> bool:
    """Tell whether compiling some class that has a `forward` would compile `function`."""
    if function in _compiled_with_models(unit):
        return True
    for variable in _globals_leading_to(unit).get(function, []):
        for reader in unit.modules.readers_at_any_depth(variable):
            summary = unit.modules.summary_of(reader.path)
            if summary and reader.inside in summary.classes and "forward" in summary.methods:
                return True
    return False


@per_unit
def _compiled_with_models(unit: PyUnit) -> set[ast.AST]:
    compiled: set[ast.AST] = set()
    for binding in unit.names.every_binding("forward"):
        if _is_method(unit, binding) and binding not in compiled:
            compiled |= _compiled_with(unit, binding)
    return compiled


@per_unit
def _compiled_here(unit: PyUnit) -> Compiled:
    """Return what the file's own uses of TorchScript compile of it."""
    compiled: Compiled = {}
    for definition, cause in _handed_to_torchscript(unit):
        releases = reach(unit, cause).possible
        for reached in _compiled_with(unit, definition):
            compiled[reached] = compiled.get(reached, NONE) | releases
    return compiled


@per_unit
def _compiled_for_others(unit: PyUnit, function: Function) -> Releases:
    """Return the releases on which another module has `function` compiled."""
    releases = NONE
    for variable in _globals_leading_to(unit).get(function, []):
        releases |= _scripted_from_afar(unit, variable)
    return releases


@per_unit
def _globals_leading_to(unit: PyUnit) -> dict[ast.AST, list[str]]:
    """Return, for each function, the globals that another module could script to compile it."""
    if is_under(unit.context.module_name, "torch"):
        return {}
    if b"jit" not in unit.text and not any(unit.modules.summaries_with("jit")):
        return {}
    by_function: dict[ast.AST, list[str]] = {}
    for definition in unit.root.body:
        if isinstance(definition, Function | ast.ClassDef):
            for compiled in _compiled_with(unit, definition):
                by_function.setdefault(compiled, []).append(definition.name)
    return by_function


@per_unit
def _scripted_from_afar(unit: PyUnit, variable: str) -> Releases:
    """Return the releases on which other modules compile a global, through any chain of callers."""
    releases = NONE
    for reader in unit.modules.readers_at_any_depth(variable):
        summary = unit.modules.summary_of(reader.path)
        scripter = unit.modules.parsed(reader.path) if summary and _may_script(summary) else None
        if scripter:
            releases |= _names_compiled(scripter).get(reader.name, NONE)
    return releases


def _may_script(summary: Summary) -> bool:
    for mention in summary.mentions:
        if "script" in mention.name.rpartition(".")[2] or mention.name.endswith("jit.export"):
            return True
    return False


@per_unit
def _names_compiled(unit: PyUnit) -> dict[str, Releases]:
    """Return the dotted names in a file's compiled code, spelled as its summary spells them."""
    trees: list[tuple[ast.AST, Releases]] = []
    for argument, call in _scripted_arguments(unit):
        trees.append((argument, reach(unit, call).possible))
    for definition, releases in _compiled_here(unit).items():
        if isinstance(definition, ast.ClassDef):  # its other methods are listed if compiled
            trees.extend((part, releases) for part in _construction_of(definition))
        else:
            trees.append((definition, releases))
    found: dict[str, Releases] = {}
    for tree, releases in trees:
        for node in _compiled_nodes(unit, tree):
            for name in _names_from_outside(unit, node):
                found[name] = found.get(name, NONE) | releases
    return found


def _names_from_outside(unit: PyUnit, node: ast.AST) -> list[str]:
    """Return the dotted names that `node` may stand for, if the file does not define it."""
    if not isinstance(node, ast.Name | ast.Attribute):
        return []
    root = root_of(node)
    if isinstance(root, ast.Name) and unit.names.owner(root.id, root) is None:
        return [OWN + dotted(node)]
    return [name for name in unit.names.meanings(node) if name]


def _construction_of(definition: ast.ClassDef) -> list[ast.AST]:
    """Return a class's bases and its `__init__`, which name the submodules of an instance."""
    parts: list[ast.AST] = list(definition.bases)
    for member in definition.body:
        if isinstance(member, Function) and member.name == "__init__":
            parts.append(member)
    return parts


def _handed_to_torchscript(unit: PyUnit) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Yield each function or class that the file scripts, with the node that does so."""
    if b"jit" not in unit.text and b"script" not in unit.text:
        return
    for definition in (*unit.nodes(ast.FunctionDef), *unit.nodes(ast.ClassDef)):
        if _is_decorated(unit, definition, _SCRIPTERS):
            yield definition, definition
    for argument, call in _scripted_arguments(unit):
        for named in _definitions_named_in(unit, argument):
            yield named, call
        if dotted(argument) == "self":
            for ancestor in unit.around(call):
                if isinstance(ancestor, ast.ClassDef):
                    yield ancestor, call


def _scripted_arguments(unit: PyUnit) -> Iterator[tuple[ast.expr, ast.Call]]:
    """Yield the `x` of each `torch.jit.script(x)`, with the call."""
    for call in unit.nodes(ast.Call):
        if _may_be(unit, call.func, _SCRIPTERS):
            if call.args:
                yield call.args[0], call
            for keyword in call.keywords:
                yield keyword.value, call


@per_unit
def _compiled_with(unit: PyUnit, root: ast.AST) -> set[ast.AST]:
    """Return the file's functions and classes that are compiled if `root` is, with `root` too."""
    compiled = set()
    pending = [root]
    while pending:
        definition = pending.pop()
        if definition not in compiled and not _is_decorated(unit, definition, _OPT_OUTS):
            compiled.add(definition)
            pending.extend(_compiled_next(unit, definition))
    return compiled


@per_unit
def _compiled_next(unit: PyUnit, definition: ast.AST) -> list[ast.AST]:
    """Return the definitions that compiling `definition` leads to directly."""
    if not isinstance(definition, ast.ClassDef):
        return list(_definitions_named_in(unit, definition))
    # Of a module, TorchScript compiles `forward` and the submodules; of a plain class, all.
    found: list[ast.AST] = []
    for member in definition.body:
        if isinstance(member, Function) and (member.name == "forward" or not definition.bases):
            found.append(member)
    for part in _construction_of(definition):
        for named in _definitions_named_in(unit, part):
            if not _is_method(unit, named):
                found.append(named)
    return found


def _definitions_named_in(unit: PyUnit, tree: ast.AST) -> Iterator[ast.AST]:
    """Yield the functions and classes that `tree` names. `self.name` may be any class's method."""
    names = unit.names
    for node in _compiled_nodes(unit, tree):
        match node:
            case ast.Name(variable):
                for binding in names.bindings(variable, node):
                    if isinstance(binding, Function | ast.ClassDef):
                        yield binding
            case ast.Attribute(ast.Name() as owner, method) if not names.qualified(owner):
                for binding in names.every_binding(method):
                    if _is_method(unit, binding):
                        yield binding


def _compiled_nodes(unit: PyUnit, tree: ast.AST) -> list[ast.AST]:
    """Return the nodes that go into `tree`, without those that the compiler never sees."""

    def is_hidden(node: ast.AST) -> bool:
        return _is_hidden_from_compiler(unit, node)

    return [node for node in contributing_nodes(unit, [tree], is_hidden) if not is_hidden(node)]


def _is_method(unit: PyUnit, node: ast.AST) -> bool:
    return isinstance(node, Function) and isinstance(unit.parent[node], ast.ClassDef)


def _is_decorated(unit: PyUnit, definition: ast.AST, decorators: frozenset[str]) -> bool:
    if not isinstance(definition, Function | ast.ClassDef):
        return False
    for decorator in definition.decorator_list:
        callee = decorator.func if isinstance(decorator, ast.Call) else decorator
        if _may_be(unit, callee, decorators):
            return True
    return False


def _may_be(unit: PyUnit, node: ast.expr, functions: frozenset[str]) -> bool:
    """Tell whether `node` may be one of the functions.

    Any of its meanings counts: torch 2.16 has no `jit.script`, so it is often bound in two ways.
    """
    meanings = {*unit.names.meanings(node), resolved_name(unit, node)}
    if not functions.isdisjoint(meanings):
        return True
    if functions is not _SCRIPTERS:
        return False
    for name in meanings:
        if not name or SCRIPT not in name or is_under(name, "torch"):
            continue
        if compat_function(unit, name) == SCRIPT or unit.modules.may_be(name, functions):
            return True
    return False


def _is_hidden_from_compiler(unit: PyUnit, node: ast.AST) -> bool:
    """Tell whether a test of `torch.jit.is_scripting()` keeps the compiler away from `node`."""
    if not _tests_for_scripting(unit):
        return False
    for parent, child in unit.ancestors(node):
        if isinstance(parent, ast.If) and child is not parent.test:
            is_in_else = unit.block_of(child) is not parent.body
            if _value_when_scripting(unit, parent.test) is is_in_else:
                return True
    return False


@per_unit
def _tests_for_scripting(unit: PyUnit) -> bool:
    return b"is_scripting" in unit.text


def _value_when_scripting(unit: PyUnit, test: ast.expr) -> bool | None:
    """Return what `test` is in compiled code, or None if that depends on more than being so."""
    match test:
        case ast.Call(callee) if unit.names.qualified(callee) == "torch.jit.is_scripting":
            return True
        case ast.UnaryOp(ast.Not(), operand):
            value = _value_when_scripting(unit, operand)
            return None if value is None else not value
        case ast.BoolOp(joint, operands):
            deciding = isinstance(joint, ast.Or)
            if any(_value_when_scripting(unit, operand) is deciding for operand in operands):
                return deciding
    return None

"""The functions of a file that TorchScript compiles, at its own request or a neighbour's."""

import ast
from collections.abc import Iterator

from migrate.core.words import UP_TO_A_NAME, words_in
from migrate.project.unit import per_unit
from migrate.py.model.reach import reach
from migrate.py.model.stand_ins import SCRIPT, stand_in
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import ingredients
from migrate.py.syntax.tree import Function, dotted, is_under
from migrate.releases.sets import Releases

_SCRIPTERS = frozenset(
    f"torch.jit.{name}"
    for name in ("export", "script", "script_if_tracing", "_script_if_tracing", "script_method")
)
_OPT_OUTS = frozenset({"torch.jit.ignore", "torch.jit.unused"})
_MAY_SCRIPT = rb"(?:jit|compat|foreach)(?:\.script|\s+as\s|\s+%sscript)" % UP_TO_A_NAME


def is_scripted(unit: PyUnit, node: ast.AST) -> bool:
    """Whether it is compiled on a release that also runs it."""
    compiled = _compiled(unit, True)
    around = (
        compiled[up] for up in unit.around(node) if isinstance(up, Function) and up in compiled
    )
    return any(releases & reach(unit, node).possible for releases in around) and not _is_excluded(
        unit, node
    )


@per_unit
def _compiled(unit: PyUnit, asks_others: bool) -> dict[ast.AST, Releases]:
    compiled: dict[ast.AST, Releases] = {}
    roots = _roots(unit) if b"jit" in unit.text or b"script" in unit.text else ()
    pending = [(definition, reach(unit, cause).possible) for definition, cause in roots]
    pending += _scripted_by_others(unit) if asks_others else ()
    for definition, releases in pending:
        known = compiled.get(definition, frozenset())
        if releases - known and not _is_decorated(unit, definition, _OPT_OUTS):
            compiled[definition] = known | releases
            pending += ((callee, releases) for callee in _reached_from(unit, definition))
    return compiled


def _roots(unit: PyUnit) -> Iterator[tuple[ast.AST, ast.AST]]:
    """What is handed to TorchScript, each with the node that does so."""
    for definition in (*unit.nodes(ast.FunctionDef), *unit.nodes(ast.ClassDef)):
        if _is_decorated(unit, definition, _SCRIPTERS):
            yield definition, definition
    for argument, call in _handed_over(unit):
        yield from ((definition, call) for definition in _mentioned_in(unit, argument))
        if dotted(argument) == "self":
            yield from ((up, call) for up in unit.around(call) if isinstance(up, ast.ClassDef))


def _handed_over(unit: PyUnit) -> Iterator[tuple[ast.expr, ast.Call]]:
    for call in (call for call in unit.nodes(ast.Call) if _may_be(unit, call.func, _SCRIPTERS)):
        for argument in (*call.args[:1], *(keyword.value for keyword in call.keywords)):
            yield argument, call


def _scripted_by_others(unit: PyUnit) -> Iterator[tuple[ast.AST, Releases]]:
    """The definitions that another module imports, by their name, and has compiled."""
    own = {line.name: line for line in unit.root.body if isinstance(line, Function | ast.ClassDef)}
    modules = unit.modules
    if not own or is_under(modules.name, "torch"):
        return
    names = [set(words_in(name.encode())) for name in own]
    scripters = modules.others_with("script", _MAY_SCRIPT)
    paths = (path for path in scripters if any(map(modules.words(path).issuperset, names)))
    for imports in filter(None, (modules.ask(path, PyUnit, _compiled_imports) for path in paths)):
        yield from ((own[name], on) for name, on in imports if name in own)


def _compiled_imports(unit: PyUnit) -> set[tuple[str, Releases]]:
    """The last name of each import, other than torch's, that compiled code mentions."""
    trees: list[tuple[ast.AST, Releases]] = [
        (argument, reach(unit, call).possible) for argument, call in _handed_over(unit)
    ]
    for definition, releases in _compiled(unit, False).items():
        parts = [definition]
        if isinstance(definition, ast.ClassDef):  # its other methods are listed if compiled
            setups = (m for m in definition.body if getattr(m, "name", "") == "__init__")
            parts = [*definition.bases, *setups]
        trees += ((part, releases) for part in parts)
    found = set()
    for tree, releases in trees:
        for node in ingredients(unit, [tree], skip=lambda node: _is_excluded(unit, node)):
            is_imported = isinstance(node, ast.expr) and unit.names.imports_under(node)
            name = unit.names.qualified(node) if is_imported else None
            if name and not is_under(name, "torch"):
                found.add((name.rpartition(".")[2], releases))
    return found


def _reached_from(unit: PyUnit, definition: ast.AST) -> Iterator[ast.AST]:
    if not isinstance(definition, ast.ClassDef):
        yield from _mentioned_in(unit, definition)
        return
    # Of a module, TorchScript compiles `forward` and the submodules; of a plain class, all.
    for base in definition.bases:
        yield from _mentioned_in(unit, base)
    for method in (member for member in definition.body if isinstance(member, Function)):
        if method.name == "forward" or not definition.bases:
            yield method
        elif method.name == "__init__":
            yield from (
                found for found in _mentioned_in(unit, method) if not _is_method(unit, found)
            )


def _mentioned_in(unit: PyUnit, tree: ast.AST) -> Iterator[ast.AST]:
    """The functions and classes that `tree` names. `self.name` may be any class's method."""
    names = unit.names
    for node in ingredients(unit, [tree], skip=lambda node: _is_excluded(unit, node)):
        match node:
            case ast.Name(variable) if not _is_excluded(unit, node):
                bindings = names.bindings(variable, node)
                yield from (
                    found for found in bindings if isinstance(found, Function | ast.ClassDef)
                )
            case ast.Attribute(ast.Name() as owner, method) if not names.qualified(owner):
                methods = (
                    found for found in names.every_binding(method) if _is_method(unit, found)
                )
                yield from () if _is_excluded(unit, node) else methods


def _is_method(unit: PyUnit, node: ast.AST) -> bool:
    return isinstance(node, Function) and isinstance(unit.parent[node], ast.ClassDef)


def _is_decorated(unit: PyUnit, node: ast.AST, decorators: frozenset[str]) -> bool:
    """By any of its meanings: torch 2.16 has no `jit.script`, so it is often bound in two ways."""
    marks = (getattr(mark, "func", mark) for mark in getattr(node, "decorator_list", ()))
    return any(_may_be(unit, mark, decorators) for mark in marks)


def _may_be(unit: PyUnit, node: ast.expr, functions: frozenset[str]) -> bool:
    meanings = unit.names.meanings(node)
    is_script = "torch.jit.script" in functions and any(
        stand_in(unit, name) == SCRIPT for name in meanings
    )
    return is_script or bool(meanings & functions)


def _is_excluded(unit: PyUnit, node: ast.AST) -> bool:
    """Whether `torch.jit.is_scripting()` keeps the branch of `node` from the compiler."""
    return b"is_scripting" in unit.text and any(
        _when_scripting(unit, parent.test) == (unit.block_of(child) is not parent.body)
        for parent, child in unit.ancestors(node)
        if isinstance(parent, ast.If) and child is not parent.test
    )


def _when_scripting(unit: PyUnit, test: ast.expr) -> bool | None:
    match test:
        case ast.Call() if unit.names.qualified(test.func) == "torch.jit.is_scripting":
            return True
        case ast.UnaryOp(op=ast.Not()):
            value = _when_scripting(unit, test.operand)
            return None if value is None else not value
        case ast.BoolOp():
            deciding = isinstance(test.op, ast.Or)
            return (
                deciding
                if deciding in (_when_scripting(unit, side) for side in test.values)
                else None
            )
    return None

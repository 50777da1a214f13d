"""An autograd function of the old style, which is used by calling an instance of it."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.core.version import TorchVersion
from migrate.project.unit import per_unit
from migrate.py.model.reach import level_of
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import likely
from migrate.py.model.values import attributes
from migrate.py.syntax.tree import dotted, is_under, last_name, root_of
from migrate.releases.sets import since

_REFUSED = TorchVersion(1, 5)
_FUNCTION = "torch.autograd.Function"
_BASES = {_FUNCTION, *(f"torch.autograd.function.{name}Function" for name in ("", "Inplace"))}
_DEEPEST = 8  # base classes and re-exports
_ADVICE = "make forward and backward static methods that take ctx, and call .apply"
_CALLED = f"an instance of an autograd.Function raises when called, since torch {_REFUSED}"


def find(unit: PyUnit) -> Iterator[Finding]:
    reported = set()
    classes = _may_hold_classes(unit)
    for call in (call for call in unit.nodes(ast.Call) if dotted(root_of(call.func)) in classes):
        if _is_called(unit, call) and (lineage := _lineage(unit, call.func, _DEEPEST)):
            reported.update(lineage)
            if not _method(lineage, "__call__") and not _method(lineage, "__new__"):
                yield from _finding(unit, call.func, f"{_CALLED}; {_ADVICE}", "call")
    for definition in unit.nodes(ast.ClassDef):
        forward = _method([definition], "forward")
        if not forward or forward.decorator_list or definition in reported:
            continue
        lineage = _lineage_of(unit, definition, _DEEPEST)
        if not lineage or _method(lineage, "__call__") or _is_used_without_a_call(unit, definition):
            continue
        message = f"this autograd.Function is of the style that torch {_REFUSED} dropped; {_ADVICE}"
        if _needs_an_instance(lineage, forward):
            yield from _finding(unit, definition.bases[0], message, "class")
        elif [parameter.arg for parameter in forward.args.args[:1]] == ["self"]:
            yield Finding.note(unit.span(definition.bases[0]), message, "class")


def _may_hold_classes(unit: PyUnit) -> set[str]:
    """The variables through which a class of the project's can be named."""
    imports = unit.nodes(ast.alias)
    own = (alias for alias in imports if not is_under(unit.names.loaded(alias), "torch"))
    return {*map(bound_name, own), *(definition.name for definition in unit.nodes(ast.ClassDef))}


def _finding(unit: PyUnit, node: ast.expr, message: str, subject: str) -> Iterator[Finding]:
    if (level := level_of(unit, node, _FUNCTION, since(_REFUSED), "RuntimeError")) is not None:
        yield Finding(unit.span(node), message, None, level, subject)


def _is_called(unit: PyUnit, value: ast.Call) -> bool:
    """At once, or through the variable or attribute that it is assigned to."""
    holders: list[ast.AST] = [value]
    match unit.parent[value]:
        case ast.Assign([ast.Name(name) as target]) if len(unit.names.bindings(name, target)) == 1:
            holders += unit.names.loads_of(name, target)
        case ast.Assign([ast.Attribute(attr=name) as target]):
            holders += (use for use in attributes(unit)[name] if dotted(use) == dotted(target))
    return any(map(unit.call_of, holders))


def _lineage(unit: PyUnit, name: ast.expr, depth: int) -> list[ast.ClassDef]:
    """The project's classes from the one named up to torch's Function; none if it is no such."""
    if not isinstance(name, ast.Name | ast.Attribute):
        return []
    bindings = unit.names.bindings(name.id, name) if isinstance(name, ast.Name) else []
    if len(bindings) == 1 and isinstance(bindings[0], ast.ClassDef):
        return _lineage_of(unit, bindings[0], depth)
    return _imported_lineage(unit, unit.names.qualified(name) or "", depth)


def _imported_lineage(unit: PyUnit, name: str, depth: int) -> list[ast.ClassDef]:
    module, _, last = name.rpartition(".")
    module += "." * (bool(name) and not module.strip("."))  # as in `from . import last`
    if not depth or not module or not (other := unit.module(module)):
        return []
    match other.names.global_bindings(last):
        case [ast.ClassDef() as definition]:
            return _lineage_of(other, definition, depth)
        case [ast.alias() as alias]:
            return _imported_lineage(other, other.names.imported(alias), depth - 1)
    return []


@per_unit
def _lineage_of(unit: PyUnit, definition: ast.ClassDef, depth: int) -> list[ast.ClassDef]:
    for base in definition.bases if depth and not definition.keywords else ():
        above = _lineage(unit, base, depth - 1)
        if above or likely(unit, base) in _BASES:
            return [definition, *above]
    return []


def _method(lineage: list[ast.ClassDef], name: str) -> ast.FunctionDef | None:
    members = (member for definition in lineage for member in definition.body)
    return next((m for m in members if isinstance(m, ast.FunctionDef) and m.name == name), None)


def _is_used_without_a_call(unit: PyUnit, definition: ast.ClassDef) -> bool:
    """Through `.apply`, or called directly, a `forward` that is not static still runs."""
    owners = (use.value for use in attributes(unit).get("apply", []))
    is_applied = any(last_name(owner) == definition.name for owner in owners)
    return is_applied or any(map(unit.call_of, attributes(unit).get("forward", [])))


def _needs_an_instance(lineage: list[ast.ClassDef], forward: ast.FunctionDef) -> bool:
    """Whether `forward` reads what only `__init__` sets, which `.apply` never runs."""

    def own(method: ast.FunctionDef | None, context: type) -> set[str]:
        uses = (n for n in ast.walk(method) if isinstance(n, ast.Attribute)) if method else ()
        return {n.attr for n in uses if dotted(n.value) == "self" and isinstance(n.ctx, context)}

    read = own(forward, ast.Load) - own(forward, ast.Store)
    return bool(read & own(_method(lineage, "__init__"), ast.Store))

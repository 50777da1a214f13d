"""An autograd function of the old style, which is used by calling an instance of it."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.core.version import TorchVersion
from migrate.py.model.classes import Ancestry, Class, ancestry_of, class_named
from migrate.py.model.flow import readers_of
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, dotted, last_name
from migrate.releases.sets import since

_REFUSED = TorchVersion(1, 5)
_FUNCTION = "torch.autograd.Function"
_BASES = {_FUNCTION, "torch.autograd.function.Function", "torch.autograd.function.InplaceFunction"}
_ADVICE = "make forward and backward static methods that take ctx, and call .apply"
_CALLED = f"an instance of an autograd.Function raises when called, since torch {_REFUSED}"
_OLD_STYLE = f"this autograd.Function is of the style that torch {_REFUSED} dropped"


def find(unit: PyUnit) -> Iterator[Finding]:
    instantiated: set[Class] = set()
    for call in unit.nodes(ast.Call):
        if not _may_name_a_class(unit, call.func) or not _is_result_called(unit, call):
            continue
        ancestry = _as_autograd_function(class_named(unit, call.func))
        if ancestry is None:
            continue
        instantiated.update(ancestry.classes)
        if not ancestry.method("__call__") and not ancestry.method("__new__"):
            yield from _failure(unit, call.func, f"{_CALLED}; {_ADVICE}", "call")
    for definition in unit.nodes(ast.ClassDef):
        if Class(unit, definition) not in instantiated:
            yield from _check_class(Class(unit, definition))


def _may_name_a_class(unit: PyUnit, callee: ast.expr) -> bool:
    """Tell quickly whether a callee starts with a class, or an import from the project."""
    variable = dotted(callee).partition(".")[0]
    for binding in unit.names.every_binding(variable):
        if isinstance(binding, ast.ClassDef):
            return True
        if isinstance(binding, ast.alias):
            return unit.modules.is_of_the_project(unit.names.imported(binding))
    return bool(variable) and unit.names.is_open


def _check_class(function: Class) -> Iterator[Finding]:
    """Yield a finding for a class of the old style whose instances are not seen to be called."""
    unit, definition = function
    forward = function.method("forward")
    if forward is None or forward.decorator_list:
        return
    ancestry = _as_autograd_function(function)
    if ancestry is None or ancestry.method("__call__") or _runs_without_an_instance(function):
        return
    message = f"{_OLD_STYLE}; {_ADVICE}"
    if _needs_an_instance(ancestry, forward):
        yield from _failure(unit, definition.bases[0], message, "class")
    elif forward.args.args and forward.args.args[0].arg == "self":
        yield Finding.note(unit.span(definition.bases[0]), message, "class")


def _failure(unit: PyUnit, node: ast.expr, message: str, subject: str) -> Iterator[Finding]:
    """Yield a finding at `node`, if a release that refuses the old style reaches it."""
    level = level_of(unit, node, _FUNCTION, since(_REFUSED), "RuntimeError")
    if level is not None:
        yield Finding(unit.span(node), message, None, level, subject)


def _as_autograd_function(candidate: Class | None) -> Ancestry | None:
    """Return the class's ancestry if it derives from torch's Function, and has no metaclass."""
    if candidate is None:
        return None
    ancestry = ancestry_of(candidate)
    has_metaclass = any(ancestor.node.keywords for ancestor in ancestry.classes)
    if has_metaclass or _BASES.isdisjoint(ancestry.foreign_bases):
        return None
    return ancestry


def _is_result_called(unit: PyUnit, call: ast.Call) -> bool:
    """Tell whether what `call` returns is called, at once or through a variable or attribute."""
    holders: list[ast.expr] = [call]
    match unit.parent[call]:
        case ast.Assign([ast.Name(name) as target]) if len(unit.names.bindings(name, target)) == 1:
            holders.extend(unit.names.loads_of(name, target))
        case ast.Assign([ast.Attribute() as target]):
            readers = readers_of(unit, target).nodes
            holders.extend(reader for reader in readers if dotted(reader) == dotted(target))
    return any(unit.call_of(holder) for holder in holders)


def _runs_without_an_instance(function: Class) -> bool:
    """Tell whether `forward` is run through `.apply`, or directly. It then need not be static."""
    unit, definition = function
    for attribute in unit.attributes_named("apply"):
        if last_name(attribute.value) == definition.name:
            return True
    return any(unit.call_of(attribute) for attribute in unit.attributes_named("forward"))


def _needs_an_instance(ancestry: Ancestry, forward: Function) -> bool:
    """Tell whether `forward` reads what only `__init__` sets, which `.apply` never runs."""
    constructor = ancestry.method("__init__")
    if constructor is None:
        return False
    read = _attributes_of_self(forward, ast.Load) - _attributes_of_self(forward, ast.Store)
    return bool(read & _attributes_of_self(constructor, ast.Store))


def _attributes_of_self(method: Function, context: type[ast.expr_context]) -> set[str]:
    """Return the names in each `self.name` that the method loads, or that it stores."""
    names = set()
    for node in ast.walk(method):
        is_of_self = isinstance(node, ast.Attribute) and dotted(node.value) == "self"
        if isinstance(node, ast.Attribute) and is_of_self and isinstance(node.ctx, context):
            names.add(node.attr)
    return names

"""An autograd function of the old style, which is used by calling an instance of it."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.core.version import TorchVersion
from migrate.project.unit import per_unit
from migrate.py.api.autograd.definitions import convert_class, obstacle_to_converting
from migrate.py.api.autograd.instances import convert_instance, holders_of_instance
from migrate.py.editing.plans.invariant import PlannedTree
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.model.classes import Ancestry, Class, ancestry_of, class_named, references_to
from migrate.py.model.observed import failed_with
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, dotted, last_name, root_of
from migrate.releases.sets import since

_REFUSED = TorchVersion(1, 5)
_FUNCTION = "torch.autograd.Function"
_BASES = {_FUNCTION, "torch.autograd.function.Function", "torch.autograd.function.InplaceFunction"}
_ADVICE = "make forward and backward static methods that take ctx, and call .apply"
_CALLED = f"an instance of an autograd.Function raises when called, since torch {_REFUSED}"
_OLD_STYLE = f"this autograd.Function is of the style that torch {_REFUSED} dropped"
_CONDITION = "nothing keeps or pickles an instance, and no code outside the project makes one"


def find(unit: PyUnit) -> Iterator[Finding]:
    instantiated: set[Class] = set()
    for call in unit.nodes(ast.Call):
        if not _may_name_a_class(unit, call.func) or not _is_result_called(unit, call):
            continue
        if not _may_derive_from_function(unit, call.func):
            continue
        ancestry = _as_autograd_function(class_named(unit, call.func))
        if ancestry is None:
            continue
        instantiated.update(ancestry.classes)
        if ancestry.method("__call__") or ancestry.method("__new__"):
            continue
        level = _level_at(unit, call.func)
        if level is not None:
            fix = _fix_of_instance(unit, call, ancestry)
            yield finding_with(unit, call.func, f"{_CALLED}; {_ADVICE}", fix, level)
    if not instantiated and unit.context.observations.failures:
        yield from _seen_to_fail(unit)
    for definition in unit.nodes(ast.ClassDef):
        if Class(unit, definition) not in instantiated:
            yield from _check_class(Class(unit, definition))


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the fixes of `find` change the tree."""
    return PlannedTree(unit, find(unit))


def _seen_to_fail(unit: PyUnit) -> Iterator[Finding]:
    """Yield an error for each call that a run saw refused, though its class is not in sight."""
    for call in unit.nodes(ast.Call):
        if failed_with(unit, call, "Legacy autograd function"):
            yield finding_with(unit, call.func, f"{_CALLED}; {_ADVICE}", None, Level.ERROR)


def _fix_of_instance(unit: PyUnit, creation: ast.Call, ancestry: Ancestry) -> Fix | Refusal:
    """Return the fix of one instance. That of a class in the same file covers all its instances."""
    function = ancestry.classes[0]
    conversion = _conversion(function.unit, function.node)
    if isinstance(conversion, Fix) and function.unit is unit:
        return conversion
    # Without a constructor, `.apply` works on the class as it is.
    if isinstance(conversion, Refusal) and ancestry.method("__init__"):
        return conversion
    plan = Plan(unit)
    convert_instance(plan, unit, creation, function)
    return plan.finish(_CONDITION)


@per_unit
def _conversion(unit: PyUnit, definition: ast.ClassDef) -> Fix | Refusal:
    """Return the fix that converts a class, and its instances in the same file."""
    function = Class(unit, definition)
    if function.method("forward") is None:
        return Refusal("the class inherits its forward")
    if refusal := obstacle_to_converting(function):
        return refusal
    plan = Plan(unit)
    convert_class(plan, function)
    for other, reference in references_to(function):
        if other is not unit:
            continue
        if creation := unit.call_of(reference):
            convert_instance(plan, unit, creation, function)
    return plan.finish(_CONDITION)


def _may_name_a_class(unit: PyUnit, callee: ast.expr) -> bool:
    """Tell quickly whether a callee starts with a class, or an import from the project."""
    root = root_of(callee)
    return isinstance(root, ast.Name) and _may_hold_a_class(unit, root.id)


@per_unit
def _may_hold_a_class(unit: PyUnit, variable: str) -> bool:
    for binding in unit.names.every_binding(variable):
        if isinstance(binding, ast.ClassDef):
            return True
        if isinstance(binding, ast.alias):
            return unit.modules.is_of_the_project(unit.names.imported(binding))
    return unit.names.is_open


def _may_derive_from_function(unit: PyUnit, callee: ast.expr) -> bool:
    """Tell whether a class may be an autograd function, without parsing the module that has it."""
    imported = unit.names.qualified(callee)
    return imported is None or not _BASES.isdisjoint(unit.modules.torch_bases(imported))


def _check_class(function: Class) -> Iterator[Finding]:
    """Yield a finding for a class of the old style whose instances are not seen to be called."""
    unit, definition = function
    forward = function.method("forward")
    if forward is None or forward.decorator_list:
        return
    ancestry = _as_autograd_function(function)
    if ancestry is None or ancestry.method("__call__"):
        return
    if _runs_without_an_instance(function) and not _is_used_elsewhere_with_state(function):
        return
    base = definition.bases[0]
    if _needs_an_instance(ancestry):
        level = _level_at(unit, base)
    elif ancestry.method("__init__") or _takes_self(forward):
        level = Level.NOTE
    else:
        return
    if level is not None:
        fix = _conversion(unit, definition)
        yield finding_with(unit, base, f"{_OLD_STYLE}; {_ADVICE}", fix, level, "class")


def _level_at(unit: PyUnit, node: ast.expr) -> Level | None:
    """Return the level of a finding, or None if no release that refuses the old style gets here."""
    return level_of(unit, node, _FUNCTION, since(_REFUSED), "RuntimeError")


def _takes_self(method: Function) -> bool:
    return bool(method.args.args) and method.args.args[0].arg == "self"


def _is_used_elsewhere_with_state(function: Class) -> bool:
    """Tell whether another module's fix counts on the constructor's moving into `forward`."""
    if function.method("__init__") is None or obstacle_to_converting(function):
        return False
    return any(unit is not function.unit for unit, _ in references_to(function))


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
    return any(unit.call_of(holder) for holder in holders_of_instance(unit, call))


def _runs_without_an_instance(function: Class) -> bool:
    """Tell whether `forward` is run through `.apply`, or directly. It then need not be static."""
    unit, definition = function
    for attribute in unit.attributes_named("apply"):
        if last_name(attribute.value) == definition.name:
            return True
    return any(unit.call_of(attribute) for attribute in unit.attributes_named("forward"))


def _needs_an_instance(ancestry: Ancestry) -> bool:
    """Tell whether a step reads what only `__init__` sets, which `.apply` never runs."""
    constructor = ancestry.method("__init__")
    if constructor is None:
        return False
    read: set[str] = set()
    stored: set[str] = set()
    for name in ("forward", "backward"):
        if step := ancestry.method(name):
            read |= _attributes_of_self(step, ast.Load)
            stored |= _attributes_of_self(step, ast.Store)
    return bool((read - stored) & _attributes_of_self(constructor, ast.Store))


def _attributes_of_self(method: Function, context: type[ast.expr_context]) -> set[str]:
    """Return the names in each `self.name` that the method loads, or that it stores."""
    names = set()
    for node in ast.walk(method):
        is_of_self = isinstance(node, ast.Attribute) and dotted(node.value) == "self"
        if isinstance(node, ast.Attribute) and is_of_self and isinstance(node.ctx, context):
            names.add(node.attr)
    return names

"""Whether the `x` of `x.method` is a tensor, and on what evidence."""

import ast
from collections.abc import Callable
from enum import Enum, auto

from migrate.core.finding import Refusal
from migrate.core.types import TENSOR, Type
from migrate.py.editing.recipes.new_code import Rewrite
from migrate.py.model.graph.summary import Role
from migrate.py.model.observed import observed_types
from migrate.py.model.types.classes import is_subclass
from migrate.py.model.types.questions import is_class_proved, is_instance, is_tensor, types_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.model.values import possible_values
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import dotted, root_of


class Receiver(Enum):
    """What is known of the object that a method is called on."""

    TENSOR = auto()  # the source proves it
    SEEN_AS_TENSOR = auto()  # a run saw a tensor there, and no other class is known to come there
    MIXED = auto()  # a tensor comes there, and an object of another class does or may
    BY_NAME = auto()  # nothing but torch is known to have a method of that name
    UNKNOWN = auto()  # it may be a tensor, but nothing says so
    OTHER = auto()  # it is no tensor


def receiver_of(unit: PyUnit, member: ast.Attribute, *, is_name_telling: bool) -> Receiver:
    """Classify the object before the dot.

    `is_name_telling` says that the objects of Python, NumPy and their kin have no such member.
    """
    owner = member.value
    answer = is_tensor(unit, owner)
    if answer is False or _is_a_module_or_class(unit, owner) or dotted(owner) == "self":
        return Receiver.OTHER
    types = types_of(unit, owner)
    if not any(is_subclass(type_, TENSOR) for type_ in types):
        is_plausible = is_name_telling and not _comes_from_another_package(unit, owner)
        if is_plausible and not is_the_projects_too(unit, member.attr):
            return Receiver.BY_NAME
        return Receiver.UNKNOWN
    if answer is None or _may_be_the_projects(unit, member):
        return Receiver.MIXED
    if _is_supplied(unit, member.attr) or _may_be_overridden(unit, member):
        return Receiver.UNKNOWN
    if not observed_types(unit, owner):
        return Receiver.TENSOR
    return Receiver.MIXED if is_the_projects_too(unit, member.attr) else Receiver.SEEN_AS_TENSOR


def is_the_projects_too(unit: PyUnit, name: str) -> bool:
    """Tell whether the project has a method or an attribute of its own by that name."""
    return unit.modules.defines_method(name) or unit.modules.stores_attribute(name)


def _is_supplied(unit: PyUnit, name: str) -> bool:
    """Tell whether the project puts a member of that name on torch's Tensor."""
    sightings = unit.modules.replacements(f"{TENSOR}.{name}")
    return any(sighting.role is Role.STORE for sighting in sightings)


def _may_be_overridden(unit: PyUnit, member: ast.Attribute) -> bool:
    """Tell whether the tensor is of a subclass that is not torch's, which may have the member."""
    for type_ in types_of(unit, member.value):
        if not is_under(type_.name, "torch") and is_the_projects_too(unit, member.attr):
            return True
    return False


def _may_be_the_projects(unit: PyUnit, member: ast.Attribute) -> bool:
    """Tell whether an object of the project's, with such a member, may come for the tensor."""
    return not is_class_proved(unit, member.value) and is_the_projects_too(unit, member.attr)


def _is_a_module_or_class(unit: PyUnit, owner: ast.expr) -> bool:
    """Tell whether the owner is imported or defined by name, as in `scipy.linalg.eig(a)`."""
    root = root_of(owner)
    if isinstance(root, ast.Call):
        return dotted(root.func) == "super"
    if not isinstance(root, ast.Name):
        return False
    bindings = unit.names.bindings(root.id, root)
    if not bindings:  # a builtin, or from `import *`
        return not observed_types(unit, owner)
    is_named = any(isinstance(binding, ast.alias | ast.ClassDef) for binding in bindings)
    return (is_named or resolved_name(unit, owner) is not None) and not is_instance(
        unit, owner, TENSOR
    )


def _comes_from_another_package(unit: PyUnit, owner: ast.expr) -> bool:
    """Tell whether the value may be what a function or class of some other library gave."""
    for value in possible_values(unit, owner):
        name = resolved_name(unit, value.func) if isinstance(value, ast.Call) else None
        if name and not is_under(name, "torch") and not unit.modules.is_of_the_project(name):
            return True
    return False


def unless_others_come(
    unit: PyUnit, rewrite: Rewrite, operand: ast.expr, suits: Callable[[Type], bool | None]
) -> Rewrite | Refusal:
    """Return a rewrite, unless a run saw its operand be what the new code does not suit."""
    if all(suits(seen) for seen in observed_types(unit, operand)):
        return rewrite
    return Refusal("a run saw values of another kind here too, which the new code would break")

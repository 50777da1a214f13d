"""Whether a call on `self` or `super()` is sure to reach torch's method, and no other class's."""

import ast

from migrate.py.model.classes import (
    Class,
    ancestry_of,
    descendants_of,
    is_super_call,
    references_to,
)
from migrate.py.model.graph.roles import role_of
from migrate.py.model.graph.summary import Role
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import dotted, last_name

# These add no member that could hide one of torch's.
EMPTY_BASES = ("abc.ABC", "builtins.object", "typing.Generic", "typing_extensions.Generic")
_PLAIN_ROLES = (Role.CALL, Role.BASE, Role.ANNOTATION, Role.CLASS_TEST)


def doubt_about_receiver(unit: PyUnit, callee: ast.expr) -> str | None:
    """Return what must hold for a call on `self` or `super()` to reach torch's own method.

    Return None if the project shows that: nothing assigns the method, and the class is in a plain
    line of inheritance, each member of which is only called, derived from or tested for.
    """
    user = _class_calling_itself(unit, callee)
    if user is None or not isinstance(callee, ast.Attribute):
        return f"this call reaches torch's own {last_name(callee)}"
    if unit.modules.stores_attribute(callee.attr):
        return f"the {callee.attr} that the project assigns is not the one that is called here"
    for relative in [*ancestry_of(user).classes, *descendants_of(user)]:
        if not _is_in_a_plain_line(relative):
            name = relative.node.name
            return f"no class that is combined with {name} takes this call of {callee.attr}"
    return None


def _class_calling_itself(unit: PyUnit, callee: ast.expr) -> Class | None:
    """Return the class in which `callee` is `self.x`, `super().x` or that of `Base.x(self)`."""
    method = unit.function_around(callee)
    call = unit.call_of(callee)
    if not (method and method.args.args and call and isinstance(callee, ast.Attribute)):
        return None
    definition = unit.parent[method]
    if not isinstance(definition, ast.ClassDef):
        return None
    receivers = [dotted(node) for node in [callee.value, *call.args[:1]]]
    if is_super_call(callee.value) or method.args.args[0].arg in receivers:
        return Class(unit, definition)
    return None


def _is_in_a_plain_line(relative: Class) -> bool:
    """Tell whether a class has one base, and gets to no code that could give it others."""
    unit, definition = relative
    bases = [base for base in definition.bases if not _is_an_empty_base(unit, base)]
    if len(bases) > 1 or definition.decorator_list or definition.keywords:
        return False
    for other, reference in references_to(relative):
        is_for_super = is_super_call(other.parent[reference])
        if not is_for_super and role_of(other, reference) not in _PLAIN_ROLES:
            return False
    return True


def _is_an_empty_base(unit: PyUnit, base: ast.expr) -> bool:
    generic = base.value if isinstance(base, ast.Subscript) else base
    return unit.names.qualified(generic) in EMPTY_BASES

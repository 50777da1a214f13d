"""The types that are taken *on trust*, as code that is out of sight may belie them.

Among them are that of an annotated parameter, of an attribute that other code sets too, and of an
operator that a class may take over. Such a type will do for a finding, but for no safe fix.
"""

import ast

from migrate.core.types import UNKNOWN
from migrate.project.unit import per_unit
from migrate.py.model.binding import bind, signature_of
from migrate.py.model.flow import calls_of
from migrate.py.model.types.calls import TypesOf
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import (
    arguments_for,
    class_around,
    functions_named,
    holds_parameters,
    reaching_bindings,
    stores_in_class,
)

_TAKE_OPERATORS_OVER = ("__radd__", "__rmatmul__", "__rmul__", "__rsub__", "__torch_function__")
_SET_BY_NAME = ("exec", "globals", "locals", "setattr", "vars")


def is_taken_on_trust(unit: PyUnit, node: ast.expr, types_of: TypesOf) -> bool:
    """Tell whether code that is out of sight may give `node` another type than it seems to have."""
    match node:
        case ast.Name(name) if _sets_by_name(unit) and unit.names.owner(name, node) is unit.root:
            return True
        case ast.Name():
            bindings = reaching_bindings(unit, node)
            return any(_is_set_by_others(unit, binding, types_of) for binding in bindings)
        case ast.Attribute(ast.Name("self"), name):
            return _is_set_outside_class(unit, class_around(unit, node), name)
        case ast.Call(ast.Name(name) as callee) if functions_named(unit, callee):
            return bool(unit.modules.patchers(name))
        case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
            has_unknown_side = UNKNOWN in types_of(left) | types_of(right)
            return has_unknown_side and _may_take_operators_over(unit)
    return False


def _is_set_by_others(unit: PyUnit, binding: ast.AST, types_of: TypesOf) -> bool:
    """Tell whether a parameter may get what it does not declare, or a weight be a subclass's."""
    parent = unit.parent[binding]
    if isinstance(parent, ast.For | ast.comprehension) and holds_parameters(unit, parent.iter):
        return unit.modules.defines_method("__torch_function__")
    if not isinstance(binding, ast.arg):
        return False
    if not _are_all_arguments_in_sight(unit, unit.parent[parent]):
        return True
    return any(UNKNOWN in types_of(argument) for argument in arguments_for(unit, binding))


@per_unit
def _are_all_arguments_in_sight(unit: PyUnit, function: ast.AST) -> bool:
    """Tell whether only this file calls a function, and never with `*args` or `**kwargs`."""
    if not isinstance(function, ast.FunctionDef) or function.decorator_list:
        return False
    calls = calls_of(unit, function)
    for call in calls.nodes:
        if isinstance(call, ast.Call) and not bind(call, signature_of(function)).is_whole:
            return False
    return calls.is_all


def _is_set_outside_class(unit: PyUnit, owner: ast.ClassDef | None, name: str) -> bool:
    """Tell whether any code but the methods of a class may decide what its `self.name` is."""
    own_stores = stores_in_class(unit, owner, name)
    for attribute in unit.attributes_named(name):
        if not isinstance(attribute.ctx, ast.Load) and attribute not in own_stores:
            return True
    if _sets_by_name(unit) or name in unit.summary.strings or unit.modules.defines_method(name):
        return True
    return unit.modules.others_store_attribute(name)


@per_unit
def _sets_by_name(unit: PyUnit) -> bool:
    """Tell whether the file has a way to set a global or an attribute that it does not spell."""
    has_a_builtin = any(unit.names.loads(function) for function in _SET_BY_NAME)
    return has_a_builtin or bool(unit.attributes_named("__dict__"))


@per_unit
def _may_take_operators_over(unit: PyUnit) -> bool:
    return any(unit.modules.defines_method(method) for method in _TAKE_OPERATORS_OVER)

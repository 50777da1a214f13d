"""Where a flag goes. Taking it out of a list is safe only if nothing but builders reads that.

A "builder" is a function of torch such as `CUDAExtension` or `load`, and a "build" a call of one.
A "holder" is an expression whose value is the flag, or a list or dict with the flag in it.
"""

import ast
from collections import deque

from migrate.project.unit import per_unit
from migrate.py.build.flags import flag_arguments
from migrate.py.model.flow import Readers, next_readers, readers_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import ADDING_METHODS

_COPYING = ("builtins.list", "builtins.tuple", "builtins.dict", "copy.copy", "copy.deepcopy")

Holders = list[ast.expr] | None  # the expressions that hold a flag next; None if that is not known


@per_unit
def builds_that_alone_read(unit: PyUnit, holder: ast.expr) -> list[ast.Call | None] | None:
    """Return the builds that the value of `holder` reaches, or None if other code may look at it.

    In the list, None stands for a build whose call is not in sight.
    """
    # An extension keeps its flags, where other code can get them back.
    taken_back = unit.attributes_named("extra_compile_args")
    arguments = flag_arguments(unit)
    holders = dict.fromkeys([holder, *taken_back])
    pending = deque(holders)
    while pending:
        node = pending.popleft()
        if node in arguments and node not in taken_back:
            continue  # it has arrived at a builder
        following = _next_holders(unit, node)
        if following is None:
            return None
        for later in following:
            if later not in holders:
                holders[later] = None
                pending.append(later)
    return [arguments[node] for node in holders if node in arguments]


def _next_holders(unit: PyUnit, node: ast.expr) -> Holders:
    """Return the expressions that get the value of `node`, or a container that holds it."""
    if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
        return []
    parent = unit.parent[node]
    match parent:
        case ast.List() | ast.Tuple() | ast.Dict() | ast.Starred() | ast.BinOp(op=ast.Add()):
            return [parent]
        case ast.Subscript(value, ast.Constant(str())) if value is node:
            return [parent]
        case ast.Attribute(attr=method) if unit.call_of(parent):
            return _after_method(unit, parent, method)
        case ast.Assign([target]) | ast.AugAssign(target) | ast.AnnAssign(target):
            return _readers_of_container(unit, target)
        case ast.Call(callee) if unit.names.qualified(callee) == "builtins.print":
            return []
        case ast.Call() | ast.keyword():
            return _after_passing(unit, node)
        case ast.BoolOp():  # an empty list would go the other way
            return None
    return _if_all_known(next_readers(unit, node))


def _after_passing(unit: PyUnit, argument: ast.expr) -> Holders:
    """Return the holders that come of passing a holder to a call, such as `dict(cxx=flags)`."""
    call = unit.parent[argument]
    if isinstance(call, ast.keyword):
        call = unit.parent[call]
    match call:
        case ast.Call(callee) if unit.names.qualified(callee) in _COPYING:
            return [call]
        case ast.Call(ast.Attribute(container, method)) if method in ADDING_METHODS:
            return _readers_of_container(unit, container)
    return _if_all_known(next_readers(unit, argument))


def _after_method(unit: PyUnit, callee: ast.Attribute, method: str) -> Holders:
    """Return the holders that come of calling a method of a holder, such as `flags.copy()`."""
    call = unit.call_of(callee)
    if method in ADDING_METHODS:
        return []
    if call and method in ("copy", "get"):
        return [call]
    return None


def _readers_of_container(unit: PyUnit, target: ast.expr) -> Holders:
    """Return what reads the variable or attribute that a flag is put into, as by `x["cxx"] =`."""
    while isinstance(target, ast.Subscript):
        target = target.value
    readers = readers_of(unit, target)
    if target in flag_arguments(unit):  # an extension's own `extra_compile_args`
        return readers.nodes
    if isinstance(target, ast.Name):
        bindings = unit.names.bindings(target.id, target)
        if any(isinstance(binding, ast.arg) for binding in bindings):
            return None  # the container is the caller's
    return _if_all_known([readers])


def _if_all_known(groups: list[Readers] | None) -> Holders:
    """Return the nodes of all the groups, or None if any reader may be out of sight."""
    if groups is None or not all(readers.is_all for readers in groups):
        return None
    return [node for readers in groups for node in readers.nodes]

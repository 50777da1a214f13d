"""Where a number is used as an index, and whether a fraction would be refused there."""

import ast

from migrate.core.types import TENSOR
from migrate.py.behaviour.calls import (
    call_given,
    name_called,
)
from migrate.py.behaviour.receivers import Receiver, receiver_of
from migrate.py.model.observed import failed_with
from migrate.py.model.types.classes import LIST, TUPLE
from migrate.py.model.types.questions import (
    is_class_proved,
    is_instance,
)
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.dotted import is_under

_TAKE_INDICES = (
    "embedding", "gather", "index_add", "index_add_", "index_copy", "index_copy_", "index_fill",
    "index_fill_", "index_select", "take",
)  # fmt: skip
_REFUSES_FLOATS = (
    r"indices must be long|dtype int\w+.* for index|'indices' to have|only integer tensors"
)


def has_failed(unit: PyUnit, user: ast.expr) -> bool:
    """Tell whether a run saw a subscript or a call refuse floats as indices."""
    return bool(failed_with(unit, user, _REFUSES_FLOATS))


def refuses_fractions(unit: PyUnit, user: ast.expr) -> bool:
    """Tell whether a subscript or a call is torch's, or that of a list, a tuple or an array."""
    match user:
        case ast.Subscript(ast.Name() as owner, key, ast.Load()) if _is_unknown_to_index(
            unit, owner, key
        ):
            return not unit.modules.defines_method("__getitem__")
        case ast.Subscript(owner):
            is_a_sequence = is_instance(unit, owner, TENSOR, LIST.name, TUPLE.name)
            return bool(is_a_sequence) and is_class_proved(unit, owner)
        case ast.Call(callee) if is_under(resolved_name(unit, callee) or "", "torch"):
            return True
        case ast.Call(ast.Attribute(_, method) as member):
            receiver = receiver_of(unit, member, is_name_telling=method.startswith("index_"))
            return receiver in (Receiver.TENSOR, Receiver.BY_NAME)
    return False


def _is_unknown_to_index(unit: PyUnit, owner: ast.Name, key: ast.expr) -> bool:
    """Tell whether a variable of any class gets an index without bounds, which `np.r_` takes."""
    has_a_slice = any(
        isinstance(node, ast.Slice) and any(ast.iter_child_nodes(node)) for node in ast.walk(key)
    )
    return not has_a_slice and not is_class_proved(unit, owner)


def indexing_with(unit: PyUnit, node: ast.expr) -> ast.expr | None:
    """Return the subscript or the call in which `node` is an index, if it is one."""
    parent = unit.parent[node]
    if isinstance(parent, ast.Tuple | ast.Slice):
        node = parent
        parent = unit.parent[parent]
    if isinstance(parent, ast.Subscript) and parent.slice is node:
        return parent
    call = call_given(unit, node)
    if call is None or name_called(call) not in _TAKE_INDICES:
        return None
    if isinstance(parent, ast.keyword):
        return call if parent.arg == "index" else None
    # An index comes after the dimension. `embedding` and `take` have none.
    place = call.args.index(node)
    if unit.names.qualified(call.func):  # a function, which takes the tensor first
        place_of_index = {"embedding": 0, "take": 1}.get(name_called(call), 2)
    else:
        place_of_index = {"embedding": 0, "take": 0}.get(name_called(call), 1)
    return call if place == place_of_index else None


def takes_only_integers(unit: PyUnit, user: ast.expr) -> bool:
    """Tell whether a float is certainly no index there, as it may be for a dict."""
    if isinstance(user, ast.Subscript):
        return not is_instance(unit, user.value, "builtins.dict")
    return True

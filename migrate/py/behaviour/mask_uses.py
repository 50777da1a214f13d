"""How a mask is made and used: whether code could tell a bool tensor from zeros and ones."""

import ast

from migrate.core.types import FLOATING
from migrate.project.unit import per_unit
from migrate.py.behaviour.calls import method_called_on, name_called, operator_calls
from migrate.py.model.flow import every_use_of
from migrate.py.model.types.classes import INT
from migrate.py.model.types.questions import (
    has_dtype,
    is_class_proved,
    is_instance,
    is_tensor,
    is_type_proved,
)
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import is_changed_in_place, possible_values

MASKED_OPERATORS = (
    "masked_fill", "masked_fill_", "masked_scatter", "masked_scatter_", "masked_select",
)  # fmt: skip
_RESHAPE_A_MASK = (
    "contiguous", "cpu", "cuda", "detach", "expand", "expand_as", "repeat", "reshape", "squeeze",
    "t", "transpose", "unsqueeze", "view",
)  # fmt: skip
# These give the same for a bool tensor as for its zeros and ones.
_READ_A_MASK = (
    "bool",
    "byte",
    "double",
    "float",
    "half",
    "int",
    "long",
    "nonzero",
    "sum",
    "type_as",
)
_COMPARISONS = ("eq", "ge", "gt", "isfinite", "isinf", "isnan", "le", "lt", "ne")
_SHOW_NUMBERS = ("all", "any", "item", "numpy", "tolist")


def is_a_comparison(unit: PyUnit, mask: ast.expr) -> bool:
    """Tell whether a mask comes of comparisons, by steps that are the same for bools and bytes."""
    pending = [mask]
    seen = set()
    while pending:
        node = pending.pop()
        if _is_written_to(unit, node):
            return False
        for value in possible_values(unit, node):
            if value in seen:
                continue
            seen.add(value)
            match value:
                case ast.BinOp(left, ast.BitAnd() | ast.BitOr() | ast.Mult(), right):
                    pending += [left, right]
                case ast.Call(ast.Attribute(owner, method)) if method in _RESHAPE_A_MASK:
                    pending.append(owner)
                case ast.Call() if name_called(value) in _COMPARISONS:
                    pass
                case _ if not isinstance(value, ast.Compare):
                    return False
    return True


def suits_bools(unit: PyUnit, mask: ast.expr) -> bool:
    """Tell whether each use of a mask is in sight, and picks elements or converts it."""
    uses = _last_uses(unit, mask, through_arithmetic=False)
    return uses is not None and all(_is_read_as_a_mask(unit, use) for use in uses)


def suits_bytes(unit: PyUnit, mask: ast.expr) -> bool:
    """Tell whether each use of a mask is in sight, and means for uint8 what it once did.

    `~` and `/` do not. An operator that refuses such a mask is repaired in its turn.
    """
    uses = _last_uses(unit, mask, through_arithmetic=True)
    if uses is None:
        return False
    for use in uses:
        is_shown = name_called(method_called_on(unit, use)) in _SHOW_NUMBERS
        if not is_shown and not _is_read_as_a_mask(unit, use):
            return False
    return True


def _last_uses(unit: PyUnit, mask: ast.expr, *, through_arithmetic: bool) -> list[ast.expr] | None:
    """Follow a mask through all that keeps its dtype. Return None if it gets out of sight."""
    last_uses = []
    pending = [mask]
    seen = {mask}
    while pending:
        uses = every_use_of(unit, pending.pop())
        if uses is None:
            return None
        for use in uses:
            result = _reshaped(unit, use)
            if result is None and through_arithmetic and not _is_read_as_a_mask(unit, use):
                result = _arithmetic_on(unit, use)
            if result is None:
                last_uses.append(use)
            elif result not in seen:
                seen.add(result)
                pending.append(result)
    return last_uses


def _reshaped(unit: PyUnit, node: ast.expr) -> ast.expr | None:
    method = method_called_on(unit, node)
    return method if name_called(method) in _RESHAPE_A_MASK else None


def _arithmetic_on(unit: PyUnit, node: ast.expr) -> ast.expr | None:
    """Return the sum or product around `node`, unless a float may make it floats, as it did not."""
    match unit.parent[node]:
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult(), right) as operation:
            other = right if node is left else left
            if is_tensor(unit, other) or is_instance(unit, other, INT.name):
                return operation
    return None


def _is_written_to(unit: PyUnit, node: ast.expr) -> bool:
    """Tell whether a variable has an item set, or gets a method that works in place."""
    if not isinstance(node, ast.Name):
        return False
    methods = [method_called_on(unit, load) for load in unit.names.loads_of(node.id, node)]
    return is_changed_in_place(unit, node) or any(
        name_called(call).endswith("_") for call in methods
    )


def indexed_by(unit: PyUnit, node: ast.expr) -> ast.expr | None:
    """Return the `x` of `x[node]` or `x[:, node]`, or None if `node` is no index."""
    key: ast.AST = node
    if isinstance(unit.parent[node], ast.Tuple):
        key = unit.parent[node]
    subscript = unit.parent[key]
    if isinstance(subscript, ast.Subscript) and subscript.slice is key:
        return subscript.value
    return None


def _is_read_as_a_mask(unit: PyUnit, node: ast.expr) -> bool:
    """Tell whether the code around `node` gives the same for bools as for zeros and ones."""
    if method := method_called_on(unit, node):
        return name_called(method) in _READ_A_MASK
    if indexed := indexed_by(unit, node):  # to NumPy, bytes were positions
        return bool(is_tensor(unit, indexed)) and is_class_proved(unit, indexed)
    match unit.parent[node]:
        case ast.BinOp(left, ast.Mult(), right):  # then the other side decides the dtype
            other = right if node is left else left
            return bool(has_dtype(unit, other, FLOATING)) and is_type_proved(unit, other)
    return node in _arguments_for_masks(unit)


@per_unit
def _arguments_for_masks(unit: PyUnit) -> set[ast.expr | None]:
    """Return each expression that one of torch's operators takes as its mask."""
    masks = set()
    for call in operator_calls(unit, *MASKED_OPERATORS, is_name_telling=True):
        masks.add(call.argument("mask"))
    for call in operator_calls(unit, "where", is_name_telling=False):
        masks.add(call.argument("condition"))
    return masks

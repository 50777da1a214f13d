"""Masks. A comparison gave a uint8 tensor until torch 1.1, and gives a bool tensor since."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Refusal
from migrate.project.unit import per_unit
from migrate.py.behaviour.calls import (
    function_calls,
    operator_calls,
)
from migrate.py.behaviour.changes import Certainty, Change, Effect, is_written_before
from migrate.py.behaviour.mask_uses import (
    MASKED_OPERATORS,
    indexed_by,
    is_a_comparison,
    suits_bools,
    suits_bytes,
)
from migrate.py.behaviour.receivers import unless_others_come
from migrate.py.editing.recipes.new_code import Rewrite, code
from migrate.py.model.flow import holders_of
from migrate.py.model.observed import failed_with, observed_types
from migrate.py.model.types.questions import (
    has_dtype,
    is_class_proved,
    is_number,
    is_tensor,
    is_type_proved,
    types_of,
)
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.py.model.values import possible_values
from migrate.py.syntax.tree import dotted

_REFUSES_BYTES = "only supports boolean masks|expected BoolTensor for mask"
_WARNS_OF_BYTES = "indexing with dtype torch.uint8|uint8 condition tensor"
_REFUSES_BOOLS = "Subtraction, the `-` operator"
_IS_A_MASK = "only bool tensors are subtracted, and the result is only used as a mask"
_USE_BOOL = "convert it with .bool() here"


def refused_byte_masks(unit: PyUnit) -> Iterator[Change]:
    """Yield each uint8 mask that an operator refuses, as in `x.masked_fill(mask, 0)`."""
    problem = "a mask must be a bool tensor since torch 2.1, and this one is uint8"
    masks: list[tuple[ast.expr, ast.expr]] = []  # each with the operation that it is for
    for call in operator_calls(unit, *MASKED_OPERATORS, is_name_telling=True):
        mask = call.argument("mask")
        if mask and (_seems_bytes(unit, mask) or failed_with(unit, call.node, _REFUSES_BYTES)):
            masks.append((mask, call.node))
    for index, subscript in _byte_indices(unit):
        if _fills(unit, subscript):
            masks.append((index, subscript))
    for mask, operation in masks:
        certainty = Certainty.LIKELY  # a branch that converts it may always be taken
        was_seen = observed_types(unit, mask) or failed_with(unit, operation, _REFUSES_BYTES)
        if was_seen or has_dtype(unit, mask, "uint8"):
            certainty = Certainty.CERTAIN
        rewrite = _as_bools(unit, mask)
        yield Change(mask, Effect.RAISES, "2.1", problem, _USE_BOOL, rewrite, certainty)


def deprecated_byte_masks(unit: PyUnit) -> Iterator[Change]:
    """Yield each uint8 mask that still works, and warns, as in `x[mask]`."""
    masks = [mask for mask, subscript in _byte_indices(unit) if not _fills(unit, subscript)]
    for call in function_calls(unit, "where"):
        mask = call.argument("condition") if len(call.node.args) > 1 else None
        if mask and (_seems_bytes(unit, mask) or failed_with(unit, call.node, _WARNS_OF_BYTES)):
            masks.append(mask)
    for mask in masks:
        problem = "a uint8 mask is deprecated"
        yield Change(mask, Effect.WARNS, "1.2", problem, _USE_BOOL, _as_bools(unit, mask))


def _byte_indices(unit: PyUnit) -> Iterator[tuple[ast.expr, ast.Subscript]]:
    """Yield each uint8 index of a tensor, with its subscript.

    To a NumPy array such an index means positions, so the indexed object must be a tensor.
    """
    if not _can_have_bytes(unit):
        return
    for subscript in unit.nodes(ast.Subscript):
        indices = _possible_tensors_in(subscript.slice)
        if not indices:
            continue
        was_seen = failed_with(unit, subscript, f"{_REFUSES_BYTES}|{_WARNS_OF_BYTES}")
        for part in indices:
            is_bytes = _may_be_bytes(unit, part) or (was_seen and len(indices) == 1)
            if not is_bytes or is_tensor(unit, part) is False:
                continue
            if was_seen or is_tensor(unit, subscript.value):
                yield part, subscript


def _possible_tensors_in(key: ast.expr) -> list[ast.expr]:
    """Return the parts of an index that are neither literals nor slices."""
    parts = key.elts if isinstance(key, ast.Tuple) else [key]
    return [part for part in parts if not isinstance(part, ast.Constant | ast.Slice)]


def _fills(unit: PyUnit, subscript: ast.Subscript) -> bool:
    """Tell whether it is the target of `x[mask] = 0`, which torch does with `masked_fill_`."""
    if failed_with(unit, subscript, _REFUSES_BYTES):
        return True
    assignment = unit.parent[subscript]
    if not isinstance(assignment, ast.Assign) or subscript not in assignment.targets:
        return False
    # Beside a second tensor, a mask is turned into positions.
    others = [part for part in _possible_tensors_in(subscript.slice) if not is_number(unit, part)]
    return len(others) == 1 and is_tensor(unit, assignment.value) is False


@per_unit
def _can_have_bytes(unit: PyUnit) -> bool:
    """Tell quickly whether any tensor of the file can be known to be uint8."""
    if b"ByteTensor" in unit.text or unit.attributes_named("byte"):
        return True
    if not unit.context.observations.is_empty:
        return True
    borrowed = [use.name for use in uses_of(unit) if use.is_borrowed]  # other modules name these
    if any(name.endswith((".uint8", ".ByteTensor")) for name in borrowed):
        return True
    looked_for = [node for node in unit.attributes_named("uint8") if _is_looked_for(unit, node)]
    return unit.text.count(b"uint8") > len(looked_for)


def _is_looked_for(unit: PyUnit, dtype: ast.expr) -> bool:
    """Tell whether a dtype is only compared with, or is the key of a table, and makes no tensor."""
    parent = unit.parent[dtype]
    if isinstance(parent, ast.Tuple | ast.List | ast.Set):
        parent = unit.parent[parent]
    if isinstance(parent, ast.Dict):
        return dtype in parent.keys
    return isinstance(parent, ast.Compare)


def _may_be_bytes(unit: PyUnit, node: ast.expr) -> bool:
    return _can_have_bytes(unit) and any(type_.dtype == "uint8" for type_ in types_of(unit, node))


def _seems_bytes(unit: PyUnit, mask: ast.expr) -> bool:
    """Tell whether a mask may be uint8, or is cut from a `self.name` that is stored as that."""
    if _may_be_bytes(unit, mask):
        return True
    if not _can_have_bytes(unit) or observed_types(unit, mask):
        return False
    for value in possible_values(unit, mask):
        while isinstance(value, ast.Subscript):
            value = value.value
        if isinstance(value, ast.Attribute) and dotted(value.value) == "self":
            stored = _values_stored_in(unit, value)
            if stored and all(source and has_dtype(unit, source, "uint8") for source in stored):
                return True
    return False


def _values_stored_in(unit: PyUnit, attribute: ast.Attribute) -> list[ast.expr | None]:
    """Return what the file assigns to an attribute of that name, or registers as such a buffer.

    None stands for a value that is not in sight.
    """
    values = []
    for other in unit.attributes_named(attribute.attr):
        if isinstance(other.ctx, ast.Store):
            values.append(unit.names.assigned_value(other))
    for method in unit.attributes_named("register_buffer"):
        match unit.call_of(method):
            case ast.Call(_, [ast.Constant(attribute.attr), buffer, *_]):
                values.append(buffer)
    return values


def _as_bools(unit: PyUnit, mask: ast.expr) -> Rewrite | Refusal:
    """Convert the mask where it is used. At its source, that would break a `1 - mask` elsewhere."""
    rewrite = Rewrite(mask, code("mask.bool()", mask=mask))
    match mask:
        case ast.Call(ast.Attribute(inner, "byte"), []) if has_dtype(unit, inner, "bool"):
            rewrite = Rewrite(mask, code("inner.bool()", inner=inner))
    is_sure = has_dtype(unit, mask, "uint8", "bool") and is_type_proved(unit, mask)
    indexed = indexed_by(unit, mask)
    if indexed and (
        observed_types(unit, mask) or not is_sure or not is_class_proved(unit, indexed)
    ):
        rewrite = rewrite.assuming("this index is always a mask, and never holds positions")
    return unless_others_come(unit, rewrite, mask, lambda seen: seen.dtype in ("uint8", "bool"))


def subtracted_bools(unit: PyUnit) -> Iterator[Change]:
    """Yield each subtraction that has a bool tensor on either side, such as `1 - (a > b)`."""
    problem = "a comparison gives a bool tensor since torch 1.2, which cannot be subtracted"
    for node in unit.nodes(ast.BinOp):
        if not isinstance(node.op, ast.Sub):
            continue
        sides = [side for side in (node.left, node.right) if not isinstance(side, ast.Constant)]
        bools = [side for side in sides if has_dtype(unit, side, "bool")]
        was_seen = failed_with(unit, node, _REFUSES_BOOLS)
        if not bools and not was_seen:
            continue
        is_proved = not was_seen and all(_is_proved_a_comparison(unit, side) for side in bools)
        if _is_an_inversion(unit, node, was_seen=was_seen):
            rewrite = Rewrite(node, code("~mask", mask=node.right))
            if not is_proved:
                rewrite = rewrite.assuming(_IS_A_MASK)
            advice = "invert it with ~"
        else:
            rewrite = _with_numbers(node, bools or sides, is_sure=is_proved)
            if not is_proved or not suits_bytes(unit, node):
                rewrite = rewrite.assuming("the result is used as numbers, and never as a mask")
            advice = "convert it to numbers first"
        yield Change(node, Effect.RAISES, "1.2", problem, advice, rewrite)


def _is_proved_a_comparison(unit: PyUnit, mask: ast.expr) -> bool:
    return is_type_proved(unit, mask) and is_a_comparison(unit, mask)


def _is_an_inversion(unit: PyUnit, subtraction: ast.BinOp, *, was_seen: bool) -> bool:
    """Tell whether it is `1 - mask`, and a bool result will do for each use of it.

    What a run saw fail gets an unsafe fix anyway, so only a sum in sight speaks against that.
    """
    if ast.unparse(subtraction.left) != "1":
        return False
    if any(type_.dtype not in (None, "bool") for type_ in types_of(unit, subtraction.right)):
        return False
    if any(seen.dtype != "bool" for seen in observed_types(unit, subtraction.right)):
        return False  # `~` on a number is no error, and gives another one
    if was_seen:
        return not any(_is_in_a_sum(unit, holder) for holder in holders_of(unit, subtraction))
    return suits_bools(unit, subtraction)


def _is_in_a_sum(unit: PyUnit, node: ast.expr) -> bool:
    parent = unit.parent[node]
    if not isinstance(parent, ast.BinOp | ast.AugAssign | ast.UnaryOp):
        return False
    return isinstance(parent.op, ast.Add | ast.Sub | ast.USub)


def _with_numbers(operation: ast.BinOp, bools: list[ast.expr], *, is_sure: bool) -> Rewrite:
    """Return the operation with some operands as numbers.

    One that is sure to be bool gets its old dtype. `1 * x` suits any tensor, and any number.
    """
    template = "side.byte()" if is_sure else "1 * side"
    left = operation.left
    right = operation.right
    if left in bools:
        left = code(template, side=left)
    if right in bools:
        right = code(template, side=right)
    return Rewrite(operation, ast.BinOp(left, operation.op, right))


def changed_mask_arithmetic(unit: PyUnit) -> Iterator[Change]:
    """Yield each `~bytes`, which was a logical not, and each `bools + bools`, which counted."""
    if not is_written_before(unit, "1.2"):
        return
    for inversion in unit.nodes(ast.UnaryOp):
        if isinstance(inversion.op, ast.Invert) and has_dtype(unit, inversion.operand, "uint8"):
            problem = (
                "~ on a uint8 tensor flips every bit since torch 1.2, so 0 and 1 are both true"
            )
            rewrite = Rewrite(inversion, code("mask == 0", mask=inversion.operand))
            advice = "compare it with 0"
            yield Change(
                inversion, Effect.DIFFERS, "1.2", problem, advice, rewrite, Certainty.LIKELY
            )
    for total in unit.nodes(ast.BinOp):
        sides = [total.left, total.right]
        if isinstance(total.op, ast.Add) and all(has_dtype(unit, side, "bool") for side in sides):
            problem = "+ on two comparisons is a logical or since torch 1.2, and no longer counts"
            rewrite = _with_numbers(total, sides, is_sure=True)
            advice = "call .byte() on each"
            yield Change(total, Effect.DIFFERS, "1.2", problem, advice, rewrite, Certainty.POSSIBLE)

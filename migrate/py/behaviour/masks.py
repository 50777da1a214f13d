"""Masks. A comparison gave a uint8 tensor until torch 1.1, and gives a bool tensor since."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Refusal
from migrate.core.types import FLOATING
from migrate.project.unit import per_unit
from migrate.py.behaviour.calls import (
    call_given,
    function_calls,
    method_called_on,
    name_called,
    operator_calls,
)
from migrate.py.behaviour.changes import Certainty, Change, Effect, is_written_before
from migrate.py.behaviour.receivers import unless_others_come
from migrate.py.editing.recipes.new_code import Rewrite, code
from migrate.py.model.contributions import contributing_nodes
from migrate.py.model.flow import every_use_of, holders_of
from migrate.py.model.observed import failed_with, observed_types
from migrate.py.model.types.questions import has_dtype, is_number, is_tensor, types_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.py.model.values import possible_values
from migrate.py.syntax.tree import dotted

_MASKED_OPERATORS = (
    "masked_fill", "masked_fill_", "masked_scatter", "masked_scatter_", "masked_select",
)  # fmt: skip
_RESHAPE_A_MASK = (
    "contiguous", "cpu", "cuda", "detach", "expand", "expand_as", "repeat", "reshape", "squeeze",
    "t", "transpose", "unsqueeze", "view",
)  # fmt: skip
# These give the same for a bool tensor as for its zeros and ones.
_READ_A_MASK = (
    "bool", "byte", "double", "float", "half", "int", "long", "nonzero", "sum", "type", "type_as",
)  # fmt: skip
_REFUSES_BYTES = "only supports boolean masks|expected BoolTensor for mask"
_WARNS_OF_BYTES = "indexing with dtype torch.uint8|uint8 condition tensor"
_REFUSES_BOOLS = "Subtraction, the `-` operator"
_USE_BOOL = "convert it with .bool() here"


def refused_byte_masks(unit: PyUnit) -> Iterator[Change]:
    """Yield each uint8 mask that an operator refuses, as in `x.masked_fill(mask, 0)`."""
    problem = "a mask must be a bool tensor since torch 2.1, and this one is uint8"
    masks: list[tuple[ast.expr, ast.expr]] = []  # each with the operation that it is for
    for call in operator_calls(unit, *_MASKED_OPERATORS, is_name_telling=True):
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
    match mask:
        case ast.Call(ast.Attribute(inner, "byte"), []) if has_dtype(unit, inner, "bool"):
            return Rewrite(mask, code("inner.bool()", inner=inner))
    rewrite = Rewrite(mask, code("mask.bool()", mask=mask))
    is_an_index = not isinstance(unit.parent[mask], ast.Call | ast.keyword)
    is_sure = has_dtype(unit, mask, "uint8", "bool") and not observed_types(unit, mask)
    if is_an_index and not is_sure:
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
        is_from_the_source = bool(bools) and not was_seen
        if _is_an_inversion(unit, node, is_sure=is_from_the_source):
            rewrite = Rewrite(node, code("~mask", mask=node.right))
            if not is_from_the_source:
                rewrite = rewrite.assuming(
                    "only bool tensors are subtracted, and the result is a mask"
                )
            elif _may_index_an_array(unit, node):
                rewrite = rewrite.assuming("what this indexes is a tensor, and no NumPy array")
            advice = "invert it with ~"
        else:
            is_sure = is_from_the_source and not _rests_on_an_annotation(unit, node)
            rewrite = _with_numbers(node, bools or sides, is_sure=is_sure)
            if is_from_the_source and not is_sure and ast.unparse(node.left) != "1":
                rewrite = rewrite.assuming("-1 is right where the old bytes gave 255")
            advice = "convert it to numbers first"
        yield Change(node, Effect.RAISES, "1.2", problem, advice, rewrite)


def _is_an_inversion(unit: PyUnit, subtraction: ast.BinOp, *, is_sure: bool) -> bool:
    """Tell whether it is `1 - mask`, and each use of it is one for which a bool result will do.

    Many are not: `+` on two of those means `or`, and `tolist` gives True. Unless `is_sure`,
    the fix has a condition anyway, and only a sum in sight speaks against it.
    """
    if ast.unparse(subtraction.left) != "1":
        return False
    if any(type_.dtype not in (None, "bool") for type_ in types_of(unit, subtraction.right)):
        return False
    if any(seen.dtype != "bool" for seen in observed_types(unit, subtraction.right)):
        return False  # `~` on a number is no error, and gives another one
    if not is_sure:
        return not any(_is_in_a_sum(unit, holder) for holder in holders_of(unit, subtraction))
    return _is_only_a_mask(unit, subtraction, _rests_on_an_annotation(unit, subtraction.right))


def _is_in_a_sum(unit: PyUnit, node: ast.expr) -> bool:
    parent = unit.parent[node]
    if not isinstance(parent, ast.BinOp | ast.AugAssign | ast.UnaryOp):
        return False
    return isinstance(parent.op, ast.Add | ast.Sub | ast.USub)


def _is_only_a_mask(unit: PyUnit, value: ast.expr, may_be_a_number: bool) -> bool:
    """Tell whether each use of a value picks elements, or makes it a number again."""
    uses = every_use_of(unit, value)
    if uses is None:
        return False
    for use in uses:
        method = method_called_on(unit, use)
        if method and name_called(method) in _RESHAPE_A_MASK:
            is_harmless = _is_only_a_mask(unit, method, may_be_a_number=False)
        else:
            is_a_factor = not may_be_a_number and _multiplies_floats(unit, use)
            is_harmless = is_a_factor or _is_read_as_a_mask(unit, use)
        if not is_harmless:
            return False
    return True


def _multiplies_floats(unit: PyUnit, factor: ast.expr) -> bool:
    """Tell whether a value is in a product whose dtype the other side decides."""
    match unit.parent[factor]:
        case ast.BinOp(left, ast.Mult(), right):
            other = right if factor is left else left
            return has_dtype(unit, other, FLOATING) is True
        case ast.AugAssign(target, ast.Mult()):
            return is_tensor(unit, target) is True
    return False


def _is_read_as_a_mask(unit: PyUnit, node: ast.expr) -> bool:
    if method := method_called_on(unit, node):
        return name_called(method) in _READ_A_MASK
    if call := call_given(unit, node):
        return name_called(call) in (*_MASKED_OPERATORS, "where", "nonzero", "sum")
    return _indexed_by(unit, node) is not None


def _indexed_by(unit: PyUnit, node: ast.expr) -> ast.expr | None:
    """Return the `x` of `x[node]` or `x[:, node]`, or None if `node` is no index."""
    key: ast.AST = node
    if isinstance(unit.parent[node], ast.Tuple):
        key = unit.parent[node]
    subscript = unit.parent[key]
    if isinstance(subscript, ast.Subscript) and subscript.slice is key:
        return subscript.value
    return None


def _may_index_an_array(unit: PyUnit, mask: ast.expr) -> bool:
    """Tell whether a mask indexes what is not proved a tensor. To NumPy, bytes were positions."""
    for use in every_use_of(unit, mask) or []:
        method = method_called_on(unit, use)
        if method and name_called(method) in _RESHAPE_A_MASK and _may_index_an_array(unit, method):
            return True
        indexed = _indexed_by(unit, use)
        if indexed and not is_tensor(unit, indexed):
            return True
    return False


def _rests_on_an_annotation(unit: PyUnit, node: ast.expr) -> bool:
    """Tell whether a parameter goes into a value. Whatever it declares, it may get a number."""
    for part in contributing_nodes(unit, [node]):
        if isinstance(part, ast.Attribute):  # which a number would not have
            return False
        if isinstance(part, ast.Name):
            bindings = unit.names.bindings(part.id, part)
            if any(isinstance(binding, ast.arg) for binding in bindings):
                return True
    return False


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

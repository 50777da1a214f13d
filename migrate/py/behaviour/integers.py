"""Integers that became floats, and floats that became integers."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.types import FLOATING, UNKNOWN
from migrate.py.behaviour.calls import (
    call_given,
    function_calls,
    method_called_on,
    name_called,
    operator_calls,
)
from migrate.py.behaviour.changes import Certainty, Change, Effect, is_written_before
from migrate.py.behaviour.indexing import (
    has_failed,
    indexing_with,
    refuses_fractions,
    takes_only_integers,
)
from migrate.py.editing.recipes.new_code import Rewrite, code, with_keywords
from migrate.py.model.flow import holders_of
from migrate.py.model.observed import failed_with
from migrate.py.model.types.classes import FLOAT, INT
from migrate.py.model.types.questions import (
    has_dtype,
    is_instance,
    is_tensor,
    is_type_proved,
    types_of,
)
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import possible_values

# torch 1.6 refused both of these, so code that is to run there has neither.
_TRUE_DIVISION_SINCE = "1.6"
_INTEGER_FILL_SINCE = "1.6"
_FLOOR_DIVISION_SINCE = "1.13"
_INTEGERS = ("uint8", "int8", "int16", "int32", "int64")
_TO_INTEGERS = ("int", "long", "short", "floor", "trunc")
_RESHAPING = (
    "clone",
    "contiguous",
    "cpu",
    "cuda",
    "expand",
    "reshape",
    "squeeze",
    "unsqueeze",
    "view",
)
_JUMPS = (ast.Break, ast.Continue, ast.Raise, ast.Return)
_TRUNCATE = 'divide with rounding_mode="trunc"'


class _Division(NamedTuple):
    node: ast.expr
    dividend: ast.expr
    divisor: ast.expr
    truncating: Rewrite  # the same division, as it was


def divided_indices(unit: PyUnit) -> Iterator[Change]:
    """Yield each division of a tensor whose result is used as an index, or stored in integers."""
    problem = "/ on integer tensors gives floats since torch 1.7"
    for division in _divisions(unit):
        user = _use_as_an_index(unit, division)
        if user is None:
            continue
        rewrite = division.truncating
        certainty = Certainty.CERTAIN
        if has_failed(unit, user):
            pass
        elif not refuses_fractions(unit, user):
            rewrite = rewrite.assuming("what is indexed here takes no fractions")
            certainty = Certainty.LIKELY
        elif not _is_of_integers(unit, division):
            rewrite = rewrite.assuming("both sides of the division are always integers")
        elif not _always_follows(unit, user, division.node):
            rewrite = rewrite.assuming("no other use of the result needs its fractions")
        whole = f"{problem}, and these are used as indices"
        yield Change(division.node, Effect.RAISES, "1.7", whole, _TRUNCATE, rewrite, certainty)
    for statement in unit.nodes(ast.AugAssign):
        target = statement.target
        if not isinstance(statement.op, ast.Div) or not isinstance(target, ast.Name):
            continue
        was_seen = failed_with(unit, statement, "can't be cast to the desired output type")
        if was_seen or _held_integers(unit, target):
            advice = f'write {target.id}.div_(..., rounding_mode="trunc")'
            yield Change(target, Effect.RAISES, "1.7", f"{problem}, so /= fails", advice)


def _held_integers(unit: PyUnit, target: ast.Name) -> bool:
    """Tell whether the variable of `x /= n` is otherwise given nothing but integer tensors."""
    others = [store for store in unit.names.bindings(target.id, target) if store is not target]
    values = [unit.names.assigned_value(binding) for binding in others]
    return bool(values) and all(value and has_dtype(unit, value, *_INTEGERS) for value in values)


def changed_divisions(unit: PyUnit) -> Iterator[Change]:
    """Yield each division of an integer tensor that gives another result than it did."""
    if is_written_before(unit, _TRUE_DIVISION_SINCE):
        yield from _true_divisions(unit)
    if is_written_before(unit, _FLOOR_DIVISION_SINCE):
        yield from _floor_divisions(unit)


def _true_divisions(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each `/` of an integer tensor that may count on being truncated."""
    problem = "/ on integer tensors gives floats since torch 1.7, where it truncated"
    for division in _divisions(unit):
        if not has_dtype(unit, division.dividend, *_INTEGERS):
            continue
        if _is_a_float(unit, division.divisor):
            continue
        if _is_truncated_anyway(unit, division.node) or _use_as_an_index(unit, division):
            continue
        divisor = division.divisor
        is_whole = is_instance(unit, divisor, INT.name) or has_dtype(unit, divisor, *_INTEGERS)
        certainty = Certainty.LIKELY if is_whole else Certainty.POSSIBLE
        rewrite = division.truncating.assuming("the divisor is whole, and so must the result be")
        release = _TRUE_DIVISION_SINCE
        yield Change(division.node, Effect.DIFFERS, release, problem, _TRUNCATE, rewrite, certainty)


def _floor_divisions(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each `//` of a tensor that may be negative."""
    problem = "// on a negative tensor rounds down since torch 1.13, where it truncated"
    for node in unit.nodes(ast.BinOp):
        if not isinstance(node.op, ast.FloorDiv):
            continue
        if is_tensor(unit, node.left) and _may_be_negative(unit, node.left):
            rewrite = _truncating(node)
            release = _FLOOR_DIVISION_SINCE
            certainty = Certainty.POSSIBLE
            yield Change(node, Effect.DIFFERS, release, problem, _TRUNCATE, rewrite, certainty)


def _divisions(unit: PyUnit) -> Iterator[_Division]:
    """Yield each `a / b`, `a.div(b)` and `torch.div(a, b)`."""
    for node in unit.nodes(ast.BinOp):
        if isinstance(node.op, ast.Div):
            yield _Division(node, node.left, node.right, _truncating(node))
    for call in operator_calls(unit, "div", is_name_telling=False):
        dividend = call.operand
        divisor = call.argument("other")
        if dividend and divisor and call.lacks("rounding_mode"):
            truncating = with_keywords(call.node, rounding_mode="'trunc'")
            yield _Division(call.node, dividend, divisor, truncating)


def _truncating(division: ast.BinOp) -> Rewrite:
    template = "torch.div(left, right, rounding_mode='trunc')"
    return Rewrite(division, code(template, left=division.left, right=division.right))


def _use_as_an_index(unit: PyUnit, division: _Division) -> ast.expr | None:
    """Return the subscript or call whose index is a quotient of tensors, still as floats."""
    for user in _indexings_with_result(unit, division):
        if has_dtype(unit, division.dividend, FLOATING):  # then it never worked
            return None
        if has_failed(unit, user):
            return user
        if is_tensor(unit, division.dividend) and takes_only_integers(unit, user):
            return user
    return None


def _indexings_with_result(unit: PyUnit, division: _Division) -> Iterator[ast.expr]:
    """Yield each subscript or call that gets the result of a division, still as floats."""
    pending = holders_of(unit, division.node)
    seen = set()
    while pending:
        holder = pending.pop()
        if user := indexing_with(unit, holder):
            yield user
        elif (derived := _still_floats(unit, holder)) and derived not in seen:
            seen.add(derived)
            pending.extend(holders_of(unit, derived))


def _is_of_integers(unit: PyUnit, division: _Division) -> bool:
    """Tell whether a tensor of integers is divided by another, by an int, or by a size."""
    dividend = division.dividend
    divisor = division.divisor
    if not has_dtype(unit, dividend, *_INTEGERS) or not is_type_proved(unit, dividend):
        return False
    if is_instance(unit, divisor, INT.name) or has_dtype(unit, divisor, *_INTEGERS):
        return is_type_proved(unit, divisor)
    if not isinstance(divisor, ast.Name):
        return _is_a_size(divisor)
    bindings = unit.names.bindings(divisor.id, divisor)
    statements = [unit.statement_of(binding) for binding in bindings]
    return bool(statements) and all(
        isinstance(statement, ast.Assign) and _is_a_size(statement.value)
        for statement in statements
    )


def _is_a_size(value: ast.expr) -> bool:
    """Tell whether an expression is like `x.size()`, `x.size(1)`, `x.shape` or `x.shape[1]`."""
    if isinstance(value, ast.Subscript):
        value = value.value
    match value:
        case ast.Call(ast.Attribute(attr="size")) | ast.Attribute(attr="shape"):
            return True
    return False


def _always_follows(unit: PyUnit, later: ast.expr, earlier: ast.expr) -> bool:
    """Tell whether a plain statement of the same block has `later`, and no jump lies between."""
    block, first = unit.place_of(unit.statement_of(earlier))
    other_block, last = unit.place_of(unit.statement_of(later))
    if other_block is not block or last < first:
        return False
    for statement in block[first:last]:
        if any(isinstance(node, _JUMPS) for node in ast.walk(statement)):
            return False
    return not any(isinstance(node, ast.IfExp | ast.BoolOp) for node in unit.around(later))


def _still_floats(unit: PyUnit, node: ast.expr) -> ast.expr | None:
    """Return the expression around `node`, if it offsets, picks from or reshapes its numbers."""
    parent = unit.parent[node]
    match parent:
        case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult()):
            return parent
        case ast.Subscript(whole) if whole is node:
            return parent
    call = method_called_on(unit, node)
    return call if name_called(call) in _RESHAPING else None


def _is_a_float(unit: PyUnit, node: ast.expr) -> bool:
    return bool(is_instance(unit, node, FLOAT.name) or has_dtype(unit, node, FLOATING))


def _is_truncated_anyway(unit: PyUnit, division: ast.expr) -> bool:
    callers = (method_called_on(unit, division), call_given(unit, division))
    return any(name_called(call) in _TO_INTEGERS for call in callers)


def _may_be_negative(unit: PyUnit, dividend: ast.expr) -> bool:
    """Tell whether a minus sign goes into the dividend."""
    for value in possible_values(unit, dividend):
        if isinstance(value, ast.BinOp | ast.UnaryOp) and isinstance(value.op, ast.Sub | ast.USub):
            return True
    return False


def integer_fills(unit: PyUnit) -> Iterator[Change]:
    """Yield each `torch.full(size, 1)`, which gave floats."""
    problem = "torch.full of an integer gives int64 since torch 1.7, where it gave floats"
    for call in function_calls(unit, "full"):
        fill = call.argument("fill_value")
        if not fill or not call.lacks("dtype") or not call.lacks("out"):
            continue
        is_harmful = _is_a_label_for_floats(unit, call.node)
        is_converted = name_called(method_called_on(unit, call.node)) not in (
            "",
            "cuda",
            *_RESHAPING,
        )
        if types_of(unit, fill) - {UNKNOWN} != {INT} or (is_converted and not is_harmful):
            continue
        new = code("float(fill)", fill=fill)
        if isinstance(fill, ast.Constant):
            new = code(f"{fill.value!r}.0")
        rewrite = Rewrite(fill, new).assuming("the tensor is meant to hold floats")
        certainty = Certainty.CERTAIN if is_harmful else Certainty.LIKELY
        advice = "pass a float, or a dtype"
        yield Change(fill, Effect.DIFFERS, _INTEGER_FILL_SINCE, problem, advice, rewrite, certainty)


def _is_a_label_for_floats(unit: PyUnit, tensor: ast.expr) -> bool:
    """Tell whether the tensor goes to a binary cross entropy, which refuses integers."""
    for holder in holders_of(unit, tensor):
        call = call_given(unit, holder)
        if call is None:
            continue
        if name_called(call).startswith("binary_cross_entropy"):
            return True
        if failed_with(unit, call, "Found dtype Long|desired output type Long"):
            return True
        if is_instance(unit, call.func, "torch.nn.BCELoss", "torch.nn.BCEWithLogitsLoss"):
            return True
    return False

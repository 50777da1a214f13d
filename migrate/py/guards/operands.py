"""Taking a dead check out of a conditional expression, an `and` or an `or`."""

import ast
import re
from collections.abc import Callable
from itertools import pairwise

from migrate.core.edit import Edit, Span
from migrate.core.finding import Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.py.editing.statements import comments_within
from migrate.py.guards.branches import reason_to_keep_dead_code
from migrate.py.model.unit import PyUnit

_OPENING_AT_END = re.compile(rb"\(\s*\Z")
_CLOSING = re.compile(rb"\s*\)")
_LINE_THAT_STARTS_WITH_DOT = re.compile(rb"[\r\n]\s*\.")
_Atom = ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.List | ast.Dict


def live_operands(
    unit: PyUnit, node: ast.BoolOp, fixed_truth: Callable[[ast.expr], bool | None]
) -> list[ast.expr]:
    """Return the operands of an `and` or an `or` that still matter.

    `fixed_truth` gives the truth that an operand always has, or None if it has no such one.
    """
    deciding = isinstance(node.op, ast.Or)  # the truth with which one operand decides the whole
    kept: list[ast.expr] = []
    for operand in node.values:
        truth = fixed_truth(operand)
        if truth is deciding:
            return [*kept, operand]
        if truth is None:
            kept.append(operand)
    # The last operand may be the value of the whole, so it goes only where truth alone counts.
    last = node.values[-1]
    if not kept or (kept[-1] is not last and not _only_truth_counts(unit, node)):
        kept.append(last)
    return kept


def _only_truth_counts(unit: PyUnit, node: ast.expr) -> bool:
    """Tell whether `node` is used as a test, and not for its value."""
    parent = unit.parent[node]
    match parent:
        case ast.BoolOp():
            return _only_truth_counts(unit, parent)
        case ast.UnaryOp(ast.Not()):
            return True
        case ast.If(test) | ast.While(test) | ast.IfExp(test) | ast.Assert(test):
            return node is test
        case ast.comprehension(ifs=tests):
            return node in tests
    return False


def keep_live_operands(
    unit: PyUnit, node: ast.BoolOp | ast.IfExp, live: list[ast.expr]
) -> Fix | Refusal:
    """Return the fix that leaves only the operands `live` of an expression."""
    whole = unit.span(node)
    if refusal := reason_to_keep_dead_code(unit, [node], live):
        return refusal
    if any(isinstance(ancestor, ast.JoinedStr) for ancestor in unit.around(node)):
        return Refusal("it is inside an f-string")
    kept_comments = sum(len(comments_within(unit, unit.span(operand))) for operand in live)
    if len(comments_within(unit, whole)) > kept_comments:
        return Refusal("a comment stands inside the expression")

    if len(live) == 1 and _needs_no_parentheses(unit, node, live[0]):
        whole = _with_own_parentheses(unit, node)
        first = last = unit.span(live[0])
    else:
        first = _with_parentheses(unit, live[0], whole)
        last = _with_parentheses(unit, live[-1], whole)
    follows_keyword = unit.text[whole.start - 1 : whole.start].isalpha()  # as in `return(a) if ...`
    space = b" " if follows_keyword else b""
    edits = [Edit(whole.start, first.start, space), Edit.delete(last.end, whole.end)]
    if isinstance(node, ast.BoolOp):
        edits += _remove_operands_between(unit, node, live)
    return Fix.of([edit for edit in edits if edit.start < edit.end], ANY_TORCH)


def _remove_operands_between(unit: PyUnit, node: ast.BoolOp, live: list[ast.expr]) -> list[Edit]:
    """Remove the dead operands that stand between live ones, each with the operator after it."""
    whole = unit.span(node)
    edits = []
    for operand, next_live in pairwise(live):
        following = node.values[node.values.index(operand) + 1]
        start = _with_parentheses(unit, following, whole).start
        end = _with_parentheses(unit, next_live, whole).start
        edits.append(Edit.delete(start, end))
    return edits


def _needs_no_parentheses(unit: PyUnit, node: ast.expr, operand: ast.expr) -> bool:
    """Tell whether `operand` can take the place of `node` with no parentheses around either.

    Those were there for the length or the precedence of the whole.
    """
    is_one_line = operand.lineno == operand.end_lineno
    if isinstance(operand, ast.Call) and not is_one_line:
        return not _LINE_THAT_STARTS_WITH_DOT.search(unit.source(operand))
    if isinstance(operand, _Atom):
        return is_one_line
    if isinstance(operand, ast.NamedExpr | ast.Yield | ast.YieldFrom):
        return False
    return is_one_line and isinstance(unit.parent[node], ast.stmt)


def _with_own_parentheses(unit: PyUnit, node: ast.expr) -> Span:
    """Return the span of `node`, with parentheses if it is a statement's whole value or test."""
    statement = unit.parent[node]
    if isinstance(statement, ast.If | ast.While | ast.Assign | ast.AnnAssign | ast.Return):
        span = _with_parentheses(unit, node, unit.span(statement))
        if unit.text.endswith((b" ", b"="), 0, span.start):  # but not in `return(a or b)`
            return span
    return unit.span(node)


def _with_parentheses(unit: PyUnit, node: ast.expr, limit: Span) -> Span:
    """Return the span of `node` with all the parentheses around it that lie within `limit`."""
    span = unit.span(node)
    while True:
        opening = _OPENING_AT_END.search(unit.text, limit.start, span.start)
        closing = _CLOSING.match(unit.text, span.end, limit.end)
        if not opening or not closing:
            return span
        span = Span(opening.start(), closing.end())

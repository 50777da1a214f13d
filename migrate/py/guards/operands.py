"""Taking a settled check out of a conditional expression, an `and` or an `or`."""

import ast
import re
from collections.abc import Callable

from migrate.core.edit import Edit, Span
from migrate.core.finding import Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.py.editing.statements import comments_within
from migrate.py.guards.branches import obstacle
from migrate.py.model.unit import PyUnit

_OPENING, _CLOSING = re.compile(rb"\(\s*\Z"), re.compile(rb"\s*\)")
_ATOM = ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.List | ast.Dict


def live_operands(
    unit: PyUnit, node: ast.BoolOp, verdict: Callable[[ast.expr], bool | None]
) -> list[ast.expr]:
    """The last one may be the value of the whole, so it goes only where truth alone counts."""
    deciding, kept = isinstance(node.op, ast.Or), list[ast.expr]()
    for operand in node.values:
        is_the_value = operand is node.values[-1] and not (kept and is_a_test(unit, node))
        if verdict(operand) is not (not deciding) or is_the_value:
            kept.append(operand)
        if verdict(operand) is deciding:
            break
    return kept


def is_a_test(unit: PyUnit, node: ast.expr) -> bool:
    """Whether only its truth counts."""
    match parent := unit.parent[node]:
        case ast.BoolOp():
            return is_a_test(unit, parent)
        case ast.UnaryOp(ast.Not()):
            return True
    return node is getattr(parent, "test", None) or node in getattr(parent, "ifs", ())


def reduced_to(unit: PyUnit, node: ast.BoolOp | ast.IfExp, live: list[ast.expr]) -> Fix | Refusal:
    whole = unit.span(node)
    if refusal := obstacle(unit, [node], live):
        return refusal
    if any(isinstance(parent, ast.JoinedStr) for parent in unit.around(node)):
        return Refusal("it is inside an f-string")
    if len(comments_within(unit, whole)) > sum(
        len(comments_within(unit, unit.span(part))) for part in live
    ):
        return Refusal("a comment stands inside the expression")
    spans = [_with_parentheses(unit, unit.span(part), whole) for part in live]
    if len(live) == 1 and _needs_no_parentheses(unit, node, live[0]):
        spans, whole = [unit.span(live[0])], _grouped(unit, node)
    is_glued = unit.text[whole.start - 1 : whole.start].isalpha()  # as in `return(a) if ...`
    edits = [
        Edit(whole.start, spans[0].start, b" " * is_glued),
        Edit.delete(spans[-1].end, whole.end),
    ]
    operands = getattr(node, "values", [])
    for part, span in zip(live[:-1], spans, strict=False):
        following = operands[operands.index(part) + 1]
        gap_end = _with_parentheses(unit, unit.span(following), whole).start
        edits.append(Edit.delete(gap_end, spans[spans.index(span) + 1].start))
    return Fix.of((edit for edit in edits if edit.start < edit.end), ANY_TORCH)


def _needs_no_parentheses(unit: PyUnit, node: ast.expr, live: ast.expr) -> bool:
    """Also those around the whole, which were there for its length or its precedence."""
    if isinstance(live, _ATOM):
        is_chain = re.search(rb"[\r\n]\s*\.", unit.source(live))
        return live.lineno == live.end_lineno or (isinstance(live, ast.Call) and not is_chain)
    is_loose = isinstance(live, ast.NamedExpr | ast.Yield | ast.YieldFrom)
    return (
        isinstance(unit.parent[node], ast.stmt) and live.lineno == live.end_lineno and not is_loose
    )


def _grouped(unit: PyUnit, node: ast.expr) -> Span:
    """With the parentheses that make it the whole value or test of a statement."""
    span, statement = unit.span(node), unit.parent[node]
    if not isinstance(statement, ast.If | ast.While | ast.Assign | ast.AnnAssign | ast.Return):
        return span
    grouped = _with_parentheses(unit, span, unit.span(statement))
    return grouped if unit.text[: grouped.start].endswith((b" ", b"=")) else span


def _with_parentheses(unit: PyUnit, span: Span, limit: Span) -> Span:
    while (opening := _OPENING.search(unit.text, limit.start, span.start)) and (
        closing := _CLOSING.match(unit.text, span.end, limit.end)
    ):
        span = Span(opening.start(), closing.end())
    return span

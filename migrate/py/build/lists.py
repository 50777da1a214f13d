"""The items of a list of flags, be they written in brackets or appended one by one."""

import ast
import re
from collections.abc import Callable, Sequence

from migrate.core.edit import Edit, Span
from migrate.py.editing.flattening import Reduce, flattened
from migrate.py.editing.statements import comments_within, remove_statement
from migrate.py.model.unit import PyUnit

_COMMA = re.compile(rb"[ \t]*,[ \t]*")
_PASSES_THE_NEXT_ON = re.compile(r"-X\w+|--\w+-options")


def added_by(statement: ast.AST) -> list[ast.expr]:
    """The items, if all that the statement does is to add them to a list."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(attr="append"), [item])):
            return [item]
        case (
            ast.Expr(ast.Call(ast.Attribute(attr="extend"), [ast.List(items)]))
            | ast.AugAssign(op=ast.Add(), value=ast.List(items))
        ):
            return items
    return []


def neighbour(unit: PyUnit, item: ast.expr, step: int) -> ast.expr | None:
    """The item before or after."""
    row: Sequence[ast.expr] = getattr(unit.parent[item], "elts", [item])
    if 0 <= (at := row.index(item) + step) < len(row):
        return row[at]
    if item not in added_by(statement := unit.statement_of(item)):
        return None
    block, at = unit.place_of(statement)
    items = added_by(block[at + step]) if 0 <= at + step < len(block) else []
    return items[0 if step > 0 else -1] if items else None


def text_of(node: ast.AST | None) -> str:
    return str(node.value) if isinstance(node, ast.Constant) else ""


def removal(unit: PyUnit, first: ast.expr, last: ast.expr) -> Edit | None:
    """Take out one item, or two neighbours. Removals that touch collide, and so take turns."""
    if _PASSES_THE_NEXT_ON.fullmatch(text_of(neighbour(unit, first, -1))):
        return None
    top, bottom = unit.statement_of(first), unit.statement_of(last)
    if {*added_by(top), *added_by(bottom)} == {first, last}:
        edit = remove_statement(unit, top, bottom)
        return edit if isinstance(edit, Edit) else None
    row = unit.parent[first]
    start, end = span = Span(unit.span(first).start, unit.span(last).end)
    if not isinstance(row, ast.List) or last not in row.elts or comments_within(unit, span):
        return None
    inside = Span(unit.span(row).start + 1, unit.span(row).end - 1)
    if {*row.elts} == {first, last} and not comments_within(unit, inside):
        return Edit.delete(*inside)
    lines, before = unit.lines, row.elts[: row.elts.index(first)][-1:]
    if comma := _COMMA.match(unit.text, end):
        is_line_end = comma.end() == lines.end(end) or unit.text.startswith(b"#", comma.end())
        if is_line_end and not lines.is_first(start):
            return _from_the_end_of_a_line(unit, start, comma, is_first=not before)
        return lines.removal(Span(start, comma.end()))
    if unit.text[end : unit.span(row).end].partition(b"#")[0].strip() not in (b"]", b""):
        return None  # in parentheses
    if before and unit.text[(previous := unit.span(before[0]).end) : start].strip() == b",":
        return Edit.delete(previous, end)
    return lines.removal(span)


def without(unit: PyUnit, is_dropped: Callable[[ast.expr], bool], reduce: Reduce) -> object:
    """The module for a self-check, less some items and the statements that only add those."""

    def reduced(node: ast.AST) -> list[object] | None:
        items = added_by(node)
        is_item = isinstance(node, ast.Constant) and isinstance(unit.parent[node], ast.List)
        if isinstance(node, ast.Pass) or (items and all(map(is_dropped, items))):
            return []
        return [] if is_item and isinstance(node, ast.expr) and is_dropped(node) else reduce(node)

    return flattened(unit, reduced)


def _from_the_end_of_a_line(
    unit: PyUnit, start: int, comma: re.Match[bytes], is_first: bool
) -> Edit:
    below = unit.lines.next_start(comma.end())
    if is_first and comma.end() == unit.lines.end(start):  # the list still starts at its bracket
        return Edit.delete(start, below + len(unit.lines.indent(below)))
    kept = unit.lines.start(start) + len(unit.lines.before(start).rstrip())
    return Edit.delete(kept, comma.start() + len(comma[0].rstrip()))

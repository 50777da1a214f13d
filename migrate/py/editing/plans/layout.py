"""Where new code goes in the text, and how it is indented and set apart."""

import ast

from migrate.core.edit import Span
from migrate.project.unit import per_unit
from migrate.py.editing.statements import comments_within, start_of
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function


def blank_lines_around(unit: PyUnit, statement: ast.stmt) -> int:
    """Return how many blank lines set a function apart in the statement's block."""
    return 2 if unit.parent[statement] is unit.root else 1


def start_with_comments(unit: PyUnit, statement: ast.stmt) -> int:
    """Return the start of a statement's line, or of the comment lines right above it."""
    start = unit.lines.start(start_of(unit, statement))
    while start > unit.lines.starts[0]:
        above = unit.lines.start(start - 1)
        comments = comments_within(unit, Span(above, start))
        if not comments or not unit.lines.is_first(comments[0].start):
            break
        start = above
    return start


def laid_out(unit: PyUnit, code: str, like: ast.stmt) -> bytes:
    """Return `code` with the indentation and the line breaks of the statement `like`."""
    start = unit.span(like).start
    rows = []
    for line in code.encode().split(b"\n"):
        text = line.lstrip(b"\t")
        depth = len(line) - len(text)
        indent = unit.lines.indent(start) + _indent_step(unit) * depth
        row = indent + text if text else b""
        rows.append(row)
    return unit.lines.newline(start).join(rows)


@per_unit
def _indent_step(unit: PyUnit) -> bytes:
    """Return what the file indents a block with."""
    for statement in unit.root.body:
        if isinstance(statement, Function | ast.ClassDef):
            start = unit.span(statement.body[0]).start
            if unit.lines.is_first(start):
                return unit.lines.indent(start)
    return b"    "


def end_of_last_item(unit: PyUnit, node: ast.expr) -> int:
    """Return where a tuple's last item ends, past its own brackets. Or else where `node` does."""
    if not isinstance(node, ast.Tuple):
        return unit.span(node).end
    start, end = unit.span(node.elts[-1])
    if len(node.elts) == 1:
        return unit.text.index(b",", end)
    for _ in range(unit.text.count(b"(", unit.span(node.elts[-2]).end, start)):
        end = unit.text.index(b")", end) + 1
    return end

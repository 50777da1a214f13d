"""Removing statements, or moving a block out of its statement, so that every block stays valid."""

import ast
import io
import tokenize
from bisect import bisect_left
from collections.abc import Sequence

from migrate.core.edit import Edit, Span
from migrate.core.finding import Refusal
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.parsing import as_string


def remove_statement(
    unit: PyUnit, statement: ast.stmt, last: ast.stmt | None = None
) -> Edit | Refusal:
    """Remove it, or all from it to `last`. A comment after it stays, on a line of its own."""
    last = last or statement
    span = Span(start_of(unit, statement), unit.span(last).end)
    if comments_within(unit, span):
        return Refusal("a comment stands inside the statement")
    return remove_span(unit, statement, last, span)


def remove_span(unit: PyUnit, first: ast.stmt, last: ast.stmt, span: Span) -> Edit:
    """Remove `span`, which holds the statements from `first` to `last`, with its comments.

    Such edits can be made in one pass: those that would together empty a block collide.
    """
    lines, text, (start, end) = unit.lines, unit.text, span
    block, at = unit.place_of(first)
    following = block[unit.place_of(last)[1] + 1 :][:1]
    is_nested = block is not unit.root.body
    if at == 0 and (_is_text(following[0]) if following else is_nested):
        return Edit(start, end, b"pass")
    if following and not lines.is_first(start_of(unit, following[0])):
        return Edit.delete(start, start_of(unit, following[0]))
    if not lines.is_first(start):
        return Edit.delete(unit.span(block[at - 1]).end, end)
    rest = text[end : lines.end(end)]
    if comment := rest.lstrip(b"; \t"):
        end += len(rest) - len(comment)
    else:
        start, end = lines.start(start), lines.next_start(end)
        above, below = _blank_lines(unit, start, -1), _blank_lines(unit, end, 1)
        if following and (at == 0 or len(above) >= len(below)):
            end = lines.next_start(below[-1]) if below else end
        elif above and (below or not following):
            start = above[-1]
    stop = lines.end(start_of(unit, following[0])) if at == 0 and is_nested else end
    return Edit(start, stop, text[end:stop])


def unwrap(
    unit: PyUnit, statement: ast.stmt, blocks: Sequence[list[ast.stmt]]
) -> list[Edit] | Refusal:
    """Put some of its blocks in the statement's place, with their comments. The rest of it goes."""
    lines, (start, end) = unit.lines, unit.span(statement)
    if any(start < span.end and span.start < end for span, _ in unit.hidden):
        return Refusal("it holds text that is not plain Python")
    if _is_text(blocks[0][0]) and unit.place_of(statement)[1] == 0:
        return Refusal("a string would become the docstring")
    indent, position, edits = lines.indent(start), lines.start(start), []
    for block in blocks:
        first, stop = start_of(unit, block[0]), end_of(unit, statement, block[-1])
        if lines.is_first(first):
            top = lines.number(first) - 1
            while lines.line_text(lines.starts[top - 1]).strip()[:1] in ("", "#"):
                top -= 1
            while not lines.line_text(lines.starts[top]).strip():
                top += 1
            edits.append(Edit.delete(position, lines.starts[top]))
            edits += _moved(unit, Span(lines.starts[top], stop), lines.indent(first), indent)
        else:
            edits.append(Edit(position, first, indent))
        position = lines.next_start(stop)
    return [*edits, Edit.delete(stop, end_of(unit, statement))] if stop < end else edits


def start_of(unit: PyUnit, statement: ast.stmt) -> int:
    """Where it starts, counting its decorators."""
    for decorator in getattr(statement, "decorator_list", ()):
        return unit.text.rindex(b"@", 0, unit.span(decorator).start)
    return unit.span(statement).start


def end_of(unit: PyUnit, statement: ast.stmt, last: ast.stmt | None = None) -> int:
    """The end of its last line, or that of `last`, with the comments that are indented under it."""
    lines = unit.lines
    depth = len(lines.indent(unit.span(statement).start))
    end = lines.end(unit.span(last or statement).end)
    for number in range(lines.number(end), len(lines.starts)):
        start = lines.starts[number]
        if line := lines.line_text(start).strip():
            if line[0] != "#" or len(lines.indent(start)) <= depth:
                break
            end = lines.end(start)
    return end


def comments_within(unit: PyUnit, span: Span) -> list[Span]:
    comments = unit.comments
    return comments[bisect_left(comments, (span.start,)) : bisect_left(comments, (span.end,))]


def _moved(unit: PyUnit, span: Span, old: bytes, new: bytes) -> list[Edit]:
    """Change the indentation of whole lines, except of those inside a string."""
    starts = unit.lines.starts[unit.lines.number(span.start) - 1 : unit.lines.number(span.end)]
    tokens = tokenize.generate_tokens(io.StringIO(as_string(unit.text[slice(*span)])).readline)
    in_strings = {row for token in tokens for row in range(token.start[0], token.end[0])}
    return [
        Edit.smallest(start, old, new)
        for row, start in enumerate(starts)
        if row not in in_strings and unit.text.startswith(old, start)
    ]


def _blank_lines(unit: PyUnit, offset: int, step: int) -> list[int]:
    """The starts of the blank lines from the line at `offset` down, or above it, nearest first."""
    lines, found = unit.lines, list[int]()
    index = bisect_left(lines.starts, offset) + min(step, 0)
    # In a notebook, they may be what separates two cells.
    while not unit.is_notebook and 0 <= index < len(lines.starts):
        if lines.line_text(lines.starts[index]).strip(" \t"):
            break
        found.append(lines.starts[index])
        index += step
    return found


def _is_text(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant(str())):
            return True
    return False

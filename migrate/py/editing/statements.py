"""Removing statements, or moving a block out of its statement, so that every block stays valid."""

import ast
import io
import tokenize
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence

from migrate.core.edit import Edit, Span
from migrate.core.finding import Refusal
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.parsing import as_string
from migrate.py.syntax.tree import Function, position


def remove_statement(
    unit: PyUnit, statement: ast.stmt, last: ast.stmt | None = None
) -> Edit | Refusal:
    """Remove a statement, or all from it to `last`. A comment after it stays, on its own line."""
    last = last or statement
    span = Span(start_of(unit, statement), unit.span(last).end)
    if comments_within(unit, span):
        return Refusal("a comment stands inside the statement")
    return remove_span(unit, statement, last, span)


def remove_statements(unit: PyUnit, statements: Collection[ast.stmt]) -> list[Edit | Refusal]:
    """Remove several statements in one fix. Those that follow one another go as one."""
    runs: list[list[ast.stmt]] = []
    for statement in sorted(statements, key=position):
        if runs and _next_statement(unit, runs[-1][-1]) is statement:
            runs[-1].append(statement)
        else:
            runs.append([statement])
    return [remove_statement(unit, run[0], run[-1]) for run in runs]


def remove_span(unit: PyUnit, first: ast.stmt, last: ast.stmt, span: Span) -> Edit:
    """Remove `span`, which holds the statements from `first` to `last`, with its comments.

    Such edits can be made in one pass: those that would together empty a block collide.
    """
    lines = unit.lines
    block, index = unit.place_of(first)
    following = _next_statement(unit, last)
    opens_nested_block = index == 0 and block is not unit.root.body

    would_empty_block = opens_nested_block and following is None
    would_make_docstring = index == 0 and following is not None and _is_string(following)
    if would_empty_block or would_make_docstring:
        return Edit(span.start, span.end, b"pass")
    if following and not lines.is_first(start_of(unit, following)):  # as in `removed; following`
        return Edit.delete(span.start, start_of(unit, following))
    if not lines.is_first(span.start):  # as in `previous; removed`
        return Edit.delete(unit.span(block[index - 1]).end, span.end)

    rest_of_line = unit.text[span.end : lines.end(span.end)]
    if comment := rest_of_line.lstrip(b"; \t"):
        start = span.start
        end = lines.end(span.end) - len(comment)
    else:
        start, end = _with_blank_lines(unit, span, is_first=index == 0, is_last=following is None)
    if opens_nested_block and following:
        # Writing the next line anew makes this edit collide with the removal of that line.
        end_of_next_line = lines.end(start_of(unit, following))
        return Edit(start, end_of_next_line, unit.text[end:end_of_next_line])
    return Edit.delete(start, end)


def _with_blank_lines(unit: PyUnit, span: Span, *, is_first: bool, is_last: bool) -> Span:
    """Return the whole lines of `span`, with the blank lines on one side that would be too many.

    Between two statements the wider gap stays. `is_first` and `is_last` are its place in its block.
    """
    lines = unit.lines
    start = lines.start(span.start)
    end = lines.next_start(span.end)
    if unit.is_notebook:  # blank lines may be what separates two cells
        return Span(start, end)
    above = _leading_blank_lines(unit, reversed(range(bisect_left(lines.starts, start))))
    below = _leading_blank_lines(unit, range(bisect_left(lines.starts, end), len(lines.starts)))
    if not is_last and (is_first or len(above) >= len(below)):
        if below:
            end = lines.next_start(below[-1])
    elif above:
        start = above[-1]
    return Span(start, end)


def _leading_blank_lines(unit: PyUnit, line_indexes: Iterable[int]) -> list[int]:
    """Return the offsets of those lines, in that order, up to the first that is not blank."""
    offsets = []
    for index in line_indexes:
        offset = unit.lines.starts[index]
        if unit.lines.line_text(offset).strip(" \t"):
            break
        offsets.append(offset)
    return offsets


def unwrap(
    unit: PyUnit, statement: ast.stmt, blocks: Sequence[list[ast.stmt]]
) -> list[Edit] | Refusal:
    """Put some of a statement's blocks in its place, with their comments. The rest of it goes."""
    lines = unit.lines
    span = unit.span(statement)
    if has_hidden_text(unit, span):
        return Refusal("it holds text that is not plain Python")
    _, index = unit.place_of(statement)
    if index == 0 and _is_string(blocks[0][0]):
        return Refusal("a string would become the docstring")

    indent = lines.indent(span.start)
    edits = []
    unwanted_start = lines.start(span.start)  # of the text between the last kept block and the next
    for block in blocks:
        block_start = start_of(unit, block[0])
        block_end = end_of(unit, statement, block[-1])
        if lines.is_first(block_start):
            top = _start_of_comments_above(unit, block_start)
            edits.append(Edit.delete(unwanted_start, top))
            edits += _reindent(unit, Span(top, block_end), lines.indent(block_start), indent)
        else:  # as in `else: block`
            edits.append(Edit(unwanted_start, block_start, indent))
        unwanted_start = lines.next_start(block_end)
    if block_end < span.end:
        edits.append(Edit.delete(block_end, end_of(unit, statement)))
    return edits


def _start_of_comments_above(unit: PyUnit, offset: int) -> int:
    """Return the start of the first comment line between the line at `offset` and the code above.

    Without one, return the start of that line itself.
    """
    lines = unit.lines
    top = lines.start(offset)
    for index in reversed(range(lines.number(offset) - 1)):
        line = lines.line_text(lines.starts[index]).strip()
        if line.startswith("#"):
            top = lines.starts[index]
        elif line:
            break
    return top


def _reindent(unit: PyUnit, span: Span, old: bytes, new: bytes) -> list[Edit]:
    """Change the indentation of the lines of `span`, except of those that go on inside a string."""
    lines = unit.lines
    code = as_string(unit.text[span.start : span.end])
    rows_in_strings: set[int] = set()  # counted from 0, where `tokenize` counts from 1
    for token in tokenize.generate_tokens(io.StringIO(code).readline):
        rows_in_strings.update(range(token.start[0], token.end[0]))
    line_starts = lines.starts[lines.number(span.start) - 1 : lines.number(span.end)]
    edits = []
    for row, start in enumerate(line_starts):
        if row not in rows_in_strings and unit.text.startswith(old, start):
            edits.append(Edit.smallest(start, old, new))
    return edits


def start_of(unit: PyUnit, statement: ast.stmt) -> int:
    """Return the offset at which a statement starts, counting its decorators."""
    if isinstance(statement, Function | ast.ClassDef) and statement.decorator_list:
        return unit.text.rindex(b"@", 0, unit.span(statement.decorator_list[0]).start)
    return unit.span(statement).start


def end_of(unit: PyUnit, statement: ast.stmt, last: ast.stmt | None = None) -> int:
    """Return the end of a statement's last line, or of the line of `last`, which lies in it.

    The comments that follow count too, as long as they are indented deeper than the statement.
    """
    lines = unit.lines
    depth = len(lines.indent(unit.span(statement).start))
    end = lines.end(unit.span(last or statement).end)
    for index in range(lines.number(end), len(lines.starts)):
        start = lines.starts[index]
        line = lines.line_text(start).strip()
        if line.startswith("#") and len(lines.indent(start)) > depth:
            end = lines.end(start)
        elif line:
            break
    return end


def comments_within(unit: PyUnit, span: Span) -> list[Span]:
    """Return the comments that start in `span`."""
    first = bisect_left(unit.comments, (span.start,))
    stop = bisect_left(unit.comments, (span.end,))
    return unit.comments[first:stop]


def has_hidden_text(unit: PyUnit, span: Span) -> bool:
    """Tell whether `span` overlaps text that the tree does not cover, such as an IPython magic."""
    return any(span.start < hidden.end and hidden.start < span.end for hidden, _ in unit.hidden)


def _next_statement(unit: PyUnit, statement: ast.stmt) -> ast.stmt | None:
    block, index = unit.place_of(statement)
    return block[index + 1] if index + 1 < len(block) else None


def _is_string(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant(str())):
            return True
    return False

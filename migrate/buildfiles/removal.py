"""Taking one word or option out of a list, and leaving the list as someone would have typed it."""

import re

from migrate.buildfiles.unit import BuildUnit
from migrate.buildfiles.values import Value
from migrate.core.edit import Edit, Span
from migrate.core.lines import Lines

_GAP_TO_NEXT_WORD = re.compile(
    rb"""
    [ \t;]++
    (?= [^\s;)#\\"']   # a bare word on the same line
      | ["'][^\s)] )   # or a quote that opens one, and does not close the list
    """,
    re.VERBOSE,
)
_GAP_TO_CONTINUED_LINE = re.compile(rb"[ \t]*\\\r?\n[ \t]*(?=\S)")
_END_OF_WORD = re.compile(rb"""[\s;"')#>\\]|$""")
_SHELL_GROUP = b"SHELL:"  # CMake's way to keep two options together: "SHELL:-arch sm_50"


def removal(unit: BuildUnit, value: Value, span: Span) -> Edit | None:
    """Return the edit that takes `span` out of `value`, with the separator on one side of it.

    The edits for two neighbours may collide. The engine then asks for the second again. None means
    that the word does not stand alone: it runs on after its quotes, or follows a backslash.
    """
    if not _END_OF_WORD.match(unit.text, _with_own_quotes(unit.text, span).end):
        return None
    edit = _removal_with_separator(unit, value, span)
    if unit.text.endswith(b"\\", 0, edit.start):
        return None
    return edit


def _removal_with_separator(unit: BuildUnit, value: Value, span: Span) -> Edit:
    """Delete a word of a list with the gap beside it, or the statement if it adds only that."""
    text = unit.text
    lines = unit.lines
    if statement := _statement_that_only_adds(value, span):
        return lines.removal(statement)
    start, end = _with_own_quotes(text, span)
    if gap := _GAP_TO_NEXT_WORD.match(text, end):
        return Edit.delete(start, gap.end())
    is_first_word = span.start == value.words[0].start
    gap = _GAP_TO_CONTINUED_LINE.match(text, end)
    if is_first_word and gap:
        return Edit.delete(start, gap.end())  # so the list still starts beside its name
    if not lines.is_first(start):
        kept = lines.before(start).rstrip(b" \t;")
        return Edit.delete(lines.start(start) + len(kept), end)
    return _removal_at_line_start(lines, Span(start, end))


def _statement_that_only_adds(value: Value, span: Span) -> Span | None:
    """Return the value's statement if it adds nothing but `span` and has no comment, or None."""
    statement = value.adding_statement
    if statement is None:
        return None
    is_all_of_it = span.start <= value.words[0].start and value.words[-1].end <= span.end
    has_comment = b"#" in value.file_text[statement.start : statement.end]
    if is_all_of_it and not has_comment:
        return statement
    return None


def _with_own_quotes(text: bytes, span: Span) -> Span:
    """Widen `span` over the quotes, and a `SHELL:`, that enclose nothing else."""
    start, end = span
    if text.endswith(_SHELL_GROUP, 0, start) and text.startswith(b'"', end):
        start -= len(_SHELL_GROUP)
    for quote in (b'"', b"'"):
        if text.endswith(quote, 0, start) and text.startswith(quote, end):
            return Span(start - 1, end + 1)
    return Span(start, end)


def _removal_at_line_start(lines: Lines, span: Span) -> Edit:
    """Delete the only word of a list on its line, and keep the continuation marks right."""
    line_start = lines.start(span.start)
    rest_of_line = lines.text[span.end : lines.end(span.end)]
    if rest_of_line.lstrip(b" \t") == b"\\":
        return Edit.delete(line_start, lines.next_start(span.end))
    start_above = lines.start(max(line_start - 1, 0))
    line_above = lines.text[start_above : span.start].rstrip()
    is_continued = line_above.endswith(b"\\") and b"#" not in line_above
    if is_continued:  # it becomes the last line, and so must no longer continue
        kept = line_above.removesuffix(b"\\").rstrip()
        return Edit.delete(start_above + len(kept), span.end)
    return lines.removal(span)

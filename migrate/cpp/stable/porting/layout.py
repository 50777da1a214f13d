"""From a draft to edits, in the layout that the file's author would have kept.

The stable names are longer. So arguments that were aligned under a bracket move with it, a line
that no longer fits is broken, and a macro's backslashes stay in their column.
"""

import re

from migrate.core.edit import Edit
from migrate.core.lines import NEWLINE
from migrate.cpp.dispatch.editing.backslashes import with_aligned_backslashes
from migrate.cpp.dispatch.editing.layout import column_limit, one_level_deeper, width
from migrate.cpp.stable.porting.draft import Draft
from migrate.cpp.stable.reading.nesting import OUTSIDE
from migrate.cpp.stable.reading.source import Source
from migrate.cpp.syntax.directives import Directive
from migrate.cpp.syntax.lexer import SPLICE

_WIDEST_MACRO = 120  # columns
_LEAST_GAIN = 8  # columns that a line break must win
_AFTER_LOGICAL_OPERATOR = re.compile(rb"(?<=&&) |(?<=\|\|) ")


def edits_of(draft: Draft) -> list[Edit]:
    """Lay a draft out, and return its changes as sorted edits of the old text."""
    if not draft.texts and not draft.gaps:
        return []
    _Layout(draft).run()
    source = draft.source
    by_define: dict[Directive | None, list[Edit]] = {}
    for index in sorted(draft.texts.keys() | draft.gaps.keys()):
        start, end = draft.gap_span(index)
        text = draft.gap(index)
        if index < len(source.tokens):
            end = source.tokens.ends[index]
            text += draft.text(index)
        if text == source.text[start:end]:
            continue
        define = source.directives.containing(index)
        if define and (index == define.first or not draft.text(define.first)):
            define = None
        by_define.setdefault(define, []).append(Edit.smallest(start, source.text[start:end], text))
    edits = []
    for define, own_edits in by_define.items():
        edits += with_aligned_backslashes(source, define, _merged(own_edits))
    return sorted(edits)


def _merged(edits: list[Edit]) -> list[Edit]:
    """Join the edits that touch, so that two insertions at one offset keep their order."""
    merged: list[Edit] = []
    for edit in edits:
        if merged and merged[-1].end == edit.start:
            previous = merged.pop()
            edit = Edit(previous.start, edit.end, previous.text + edit.text)
        merged.append(edit)
    return merged


def _indent_of(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip())]


def _blanked(line: bytes) -> bytes:
    """Return the indent that is as wide as the start of a line, with that line's own tabs."""
    leading = _indent_of(line)
    return leading + b" " * (width(line) - width(leading))


class _Layout:
    """Walks through the new text, and changes the gaps that start or should start a line."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._source = draft.source
        self._limit = column_limit(draft.source)
        self._line = b""  # the current line of the new text, so far
        self._before: list[bytes] = []  # for each token so far, the part of its new line before it
        self._shift = 0  # by how many columns the current line has moved
        self._shifts: list[int] = []  # that, for each token so far

    def run(self) -> None:
        """Go through the tokens in order, as where a line breaks decides where the next starts."""
        draft = self._draft
        for index in range(len(self._source.tokens)):
            gap = draft.gap(index)
            if b"\n" in gap or b"\r" in gap:
                self._realign(index)
            elif gap == b" " and self._line.endswith(b","):
                self._break_if_too_long(index)
            elif gap == b" " and self._line.endswith((b" =", b" &&", b" ||")):
                self._break_after_operator(index)
            self._append(draft.gap(index))
            self._before.append(self._line)
            self._shifts.append(self._shift)
            if index in draft.moved_before:
                self._break_after_moved(index)
            self._append(draft.text(index))

    def _append(self, text: bytes) -> None:
        self._line = NEWLINE.split(self._line + text)[-1]

    def _old_column(self, index: int) -> int:
        return width(self._source.lines.before(self._source.tokens.starts[index]))

    def _realign(self, index: int) -> None:
        """Move a line as far as the token has moved under which it was aligned."""
        source = self._source
        gap = self._draft.gap(index)
        indent = NEWLINE.split(gap)[-1]
        self._shift = 0
        if indent.strip() or b"/*" in gap:
            return
        self._shift = self._shift_for(index)
        if self._shift > 0:
            new_indent = indent + b" " * self._shift
        elif self._shift < 0 and indent.endswith(b" " * -self._shift):
            new_indent = indent[: self._shift]
        else:
            return
        newline = source.lines.newline(source.tokens.starts[index - 1])
        lines = gap.split(newline)
        for number, line in enumerate(lines[1:], start=1):
            is_line_of_token = line == indent and number == len(lines) - 1
            if is_line_of_token or line.startswith(indent + b"//"):
                lines[number] = new_indent + line.removeprefix(indent)
        self._draft.gaps[index] = newline.join(lines)

    def _shift_for(self, index: int) -> int:
        """Return how far the line that starts at a token must move."""
        source = self._source
        starts = source.tokens.starts
        column = self._old_column(index)
        around = list(source.nesting.all_around(index))
        for opening in around:
            if source.word(opening) == b"{" and source.word(opening - 1) == b")":
                break  # statements are not aligned with anything outside
            first = opening + 1
            if first >= index or not source.lines.same_line(starts[opening], starts[first]):
                continue
            if self._old_column(first) == column:
                return width(self._before[first]) - column
        # What is in a bracket goes with the line that opens it, unless that heads a function.
        opening = around[0] if around else OUTSIDE
        if source.word(index) in (b"}", b")"):
            opening = source.nesting.opener(index)
        if opening == OUTSIDE or source.word(source.nesting.around(opening)) not in (b"(", b"{"):
            return 0
        if column < width(source.lines.indent(starts[opening])):
            return 0
        return self._shifts[opening]

    def _break_if_too_long(self, index: int) -> None:
        """Start a line at an argument, if the port has pushed its end over the limit."""
        source = self._source
        if not self._overflows(index, self._line + b" "):
            return
        indent = _blanked(self._before[source.nesting.around(index) + 1])
        if width(indent) + _LEAST_GAIN <= min(width(self._line), self._limit - _LEAST_GAIN):
            self._draft.gaps[index] = source.lines.newline(source.tokens.starts[index]) + indent

    def _break_after_operator(self, index: int) -> None:
        """Move the rest of a line to one of its own, if the port has pushed it over the limit."""
        source = self._source
        if not self._fitted(index) or source.directives.containing(index):
            return
        opening = source.nesting.around(index)
        is_condition = source.word(opening) == b"(" and not self._line.endswith(b"=")
        rest = self._rest_of_line(index)
        if is_condition:
            indent = _blanked(self._before[opening + 1])
            rest = _AFTER_LOGICAL_OPERATOR.split(rest)[0]
        elif source.word(opening) != b"(" and rest.endswith(b";"):
            indent = one_level_deeper(_indent_of(self._line))
        else:
            return
        if width(indent + rest) <= self._limit < width(self._line + b" " + rest):
            self._draft.gaps[index] = source.lines.newline(source.tokens.starts[index]) + indent

    def _rest_of_line(self, start: int) -> bytes:
        """Return the new text from a token to the last one on its line."""
        text = self._draft.text(start)
        for index in range(start + 1, len(self._source.tokens)):
            if NEWLINE.search(self._draft.gap(index)):
                break
            text += self._draft.gap(index) + self._draft.text(index)
        return NEWLINE.split(text)[0]

    def _fitted(self, index: int) -> bool:
        """Tell whether the old line of a token was within the limit."""
        lines = self._source.lines
        offset = self._source.tokens.starts[index]
        return width(self._source.text[lines.start(offset) : lines.end(offset)]) <= self._limit

    def _break_after_moved(self, index: int) -> None:
        """Start a line after an argument that was moved in front of a token, if both do not fit."""
        moved = self._draft.moved_before[index]
        text = self._draft.text(index)
        if text.startswith(moved) and self._overflows(index, self._line):
            newline = self._source.lines.newline(self._source.tokens.starts[index])
            line_break = newline + _blanked(self._line)
            self._draft.texts[index] = moved.rstrip() + line_break + text.removeprefix(moved)

    def _overflows(self, index: int, before: bytes) -> bool:
        """Tell whether the argument at a token, on a line that fitted, now ends over the limit."""
        source = self._source
        opening = source.nesting.around(index)
        if not self._is_list(opening) or source.directives.containing(index):
            return False
        if not self._fitted(index):
            return False
        argument = self._first_line_of_argument(index, opening)
        return argument is not None and width(before + argument) > self._limit

    def _is_list(self, opening: int) -> bool:
        """Tell whether a bracket holds arguments or items. A dispatch is laid out later."""
        source = self._source
        before = source.word(opening - 1)
        if source.word(opening) == b"{":
            return before != b")" and not source.nesting.scope_keyword(opening)
        return source.word(opening) == b"(" and not before.startswith(b"AT_DISPATCH_")

    def _first_line_of_argument(self, start: int, opening: int) -> bytes | None:
        """Return the new text from a token to the next comma or the line's end.

        Return None if the comma before it is one of a template's arguments.
        """
        source = self._source
        if not any(argument.start == start for argument in source.arguments(opening)):
            return None
        text = self._draft.text(start)
        for index in range(start + 1, len(source.tokens)):
            is_past_list = index > source.nesting.closer(opening)
            if is_past_list and source.word(index) not in (b")", b"}", b";", b",", b"{"):
                break
            if NEWLINE.search(self._draft.gap(index)):
                break
            text += self._draft.gap(index) + self._draft.text(index)
            is_outer_comma = source.word(index) == b"," and source.nesting.around(index) <= opening
            if is_outer_comma and text.count(b"<") <= text.count(b">"):
                break
        return NEWLINE.split(text)[0]


def widened_macros(old: Source, new: Source) -> list[Edit]:
    """Return the edits that realign each macro in which a line has outgrown the backslashes."""
    was_aligned = {define.name for define in old.directives if len(set(_columns(old, define))) == 1}
    edits = []
    for define in new.directives:
        columns = _columns(new, define)
        if define.name not in was_aligned or len(set(columns)) < 2 or max(columns) >= _WIDEST_MACRO:
            continue
        for backslash, column in zip(_backslashes(new, define), columns, strict=True):
            edits.append(Edit.insert(backslash, b" " * (max(columns) - column)))
    return edits


def _backslashes(source: Source, define: Directive) -> list[int]:
    """Return the offsets of the backslashes that end a macro's lines, and are mere layout."""
    splices = SPLICE.finditer(source.text, source.tokens.starts[define.first], define.end)
    offsets = [splice.start() for splice in splices]
    return [offset for offset in offsets if not source.tokens.is_in_token_or_comment(offset)]


def _columns(source: Source, define: Directive) -> list[int]:
    """Return the columns of a macro's backslashes. A single one is aligned with nothing."""
    columns = [width(source.lines.before(offset)) for offset in _backslashes(source, define)]
    return columns if len(columns) > 1 else []

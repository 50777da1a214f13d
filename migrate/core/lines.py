"""Lines and columns of a byte string, for any mix of LF, CRLF and CR."""

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Callable
from functools import cache, cached_property, partial
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from migrate.core.edit import Edit, Span

NEWLINE = re.compile(rb"\r\n|\r|\n")
# Up to 1000 bytes of a line, and the rest of any character that this would cut in two.
_PIECE_OF_LINE = re.compile(rb"[^\r\n]{1,1000}[\x80-\xbf]*")
_INDENT = re.compile(rb"[ \t]*")


class Position(NamedTuple):
    """A line and a column, both from 1. Columns count characters, but not a byte order mark."""

    line: int
    column: int


class Lines:
    """The lines of a text. Most methods take a byte offset, and are about the line that has it."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        first_start = len(BOM_UTF8) if text.startswith(BOM_UTF8) else 0
        line_lengths = map(len, text.splitlines(keepends=True))
        self.starts = [first_start, *accumulate(line_lengths)]  # the offset of each line
        if text and not text.endswith((b"\n", b"\r")):
            self.starts.pop()  # without a final line break, no line starts at the end

    def number(self, offset: int) -> int:
        """Return the line's number, counted from 1."""
        return max(bisect_right(self.starts, offset), 1)

    def start(self, offset: int) -> int:
        """Return the offset at which the line starts."""
        return self.starts[self.number(offset) - 1]

    def end(self, offset: int) -> int:
        """Return the offset at which the line's text ends, before its line break."""
        number = self.number(offset)
        if number == len(self.starts):
            return len(self.text)
        next_start = self.starts[number]
        break_length = 2 if self.text.endswith(b"\r\n", 0, next_start) else 1
        return max(next_start - break_length, offset)

    def next_start(self, offset: int) -> int:
        """Return the offset at which the next line starts, or else the end of the text."""
        number = self.number(offset)
        if number < len(self.starts):
            return self.starts[number]
        return len(self.text)

    def newline(self, offset: int) -> bytes:
        """Return the line's line break. The last line takes the one above it, or else LF."""
        if len(self.starts) == 1:
            return b"\n"
        after_break = self.starts[min(self.number(offset), len(self.starts) - 1)]
        if self.text.endswith(b"\r\n", 0, after_break):
            return b"\r\n"
        return self.text[after_break - 1 : after_break]

    def before(self, offset: int) -> bytes:
        """Return the part of the line that stands before `offset`."""
        return self.text[self.start(offset) : offset]

    def indent(self, offset: int) -> bytes:
        """Return the spaces and tabs with which the line starts."""
        match = _INDENT.match(self.text, self.start(offset))
        return match[0] if match else b""

    def is_first(self, offset: int) -> bool:
        """Tell whether only indentation stands before `offset` on its line."""
        return self.start(offset) + len(self.indent(offset)) >= offset

    def same_line(self, first: int, second: int) -> bool:
        """Tell whether two offsets are on the same line."""
        return self.number(first) == self.number(second)

    def removal(self, span: Span) -> Edit:
        """Return the edit that deletes `span`, and its line too if nothing else is on it."""
        if not self.is_first(span.start):
            return Edit.delete(span.start, span.end)
        rest_of_line = self.text[span.end : self.end(span.end)]
        if not rest_of_line.strip():
            return Edit.delete(self.start(span.start), self.next_start(span.end))
        # What follows moves up to the indentation.
        spaces = len(rest_of_line) - len(rest_of_line.lstrip())
        return Edit.delete(span.start, span.end + spaces)

    def paragraph_removal(self, span: Span) -> Edit:
        """Return the edit that deletes `span`, as `removal` does, and leaves no doubled gap.

        If whole lines go from between two blank lines, the blank line below goes too.
        """
        edit = self.removal(span)
        if edit.start != self.start(span.start) or edit.end != self.next_start(span.end):
            return edit
        is_blank_below = edit.end < len(self.text) and self._is_blank(edit.end)
        is_blank_above = edit.start == 0 or self._is_blank(edit.start - 1)
        if is_blank_above and is_blank_below:
            return Edit.delete(edit.start, self.next_start(edit.end))
        return edit

    def position(self, offset: int) -> Position:
        """Return the line and the column of an offset."""
        number = self.number(offset)
        start = self.starts[number - 1]
        if self.line_text(start).isascii():  # then a long line need not be decoded each time
            characters_before = max(offset - start, 0)
        else:
            characters_before = self._count_characters(start, offset)
        return Position(number, characters_before + 1)

    def _count_characters(self, line_start: int, offset: int) -> int:
        """Count the characters on a line before `offset`, from the nearest checkpoint on."""
        checkpoints = self._checkpoints(line_start)
        index = max(bisect_right(checkpoints, offset, key=itemgetter(0)) - 1, 0)
        start, characters = checkpoints[index]
        return characters + len(decode(self.text[start:offset]))

    @cached_property
    def _checkpoints(self) -> Callable[[int], list[tuple[int, int]]]:
        """Return a `_checkpoints_on_line` that remembers, and takes only the line's start."""
        return cache(partial(_checkpoints_on_line, self.text))

    def line_text(self, offset: int) -> str:
        """Return the line for people to read, without its line break."""
        start = self.start(offset)
        return self._decode_range(start, self.end(start))

    @cached_property
    def _decode_range(self) -> Callable[[int, int], str]:
        """Return a decoder that remembers, so that many findings on one long line share it."""
        text = self.text  # and not `self`, which would make a cycle that waits for the collector
        return cache(lambda start, end: decode(text[start:end]))

    def _is_blank(self, offset: int) -> bool:
        return not self.line_text(offset).strip()


def _checkpoints_on_line(text: bytes, start: int) -> list[tuple[int, int]]:
    """Return offsets along the line at `start`, each with the number of characters before it."""
    checkpoints = [(start, 0)]
    characters = 0
    while piece := _PIECE_OF_LINE.match(text, start):
        start = piece.end()
        characters += len(decode(piece[0]))
        checkpoints.append((start, characters))
    return checkpoints


def decode(text: bytes) -> str:
    """Decode text for people to read. This never raises, since C++ files need not be UTF-8."""
    return text.decode("utf-8", "replace")

"""The code in a document, which is all of its text or is embedded in it.

The "host" is the text that contains the code, such as the JSON of a notebook. Rules see only the
code. Their edits and positions are mapped to the host afterwards.
"""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from migrate.core.edit import Edit, Span
from migrate.core.errors import MigrateError
from migrate.core.lines import Lines, Position, decode
from migrate.core.results import Excerpt

_MOST_CHARACTERS_AROUND = 250  # in an excerpt, on each side of the finding


class UneditableStringError(MigrateError):
    """An edit cannot be written in the kind of string literal that contains the code."""


class Source:
    """Code that is its whole document, and so its own host. Subclasses are for embedded code."""

    cells: Sequence[Span] | None = None  # where each cell is in `code`, if the host is a notebook

    def __init__(self, host: bytes, code: bytes | None = None) -> None:
        self.host = host
        self.code = host if code is None else code

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.code)

    def host_edit(self, edit: Edit) -> Edit:
        """Translate an edit of the code into an edit of the host."""
        return edit

    def host_range(self, span: Span) -> tuple[Position, Position]:
        """Return where a span of the code starts and ends in the host."""
        return self.lines.position(span.start), self.lines.position(span.end)

    def excerpt(self, span: Span) -> Excerpt:
        """Return the first line of a span of the code, as reports show it."""
        end_on_first_line = min(span.end, self.lines.end(span.start))
        start = self.lines.position(span.start)
        width = len(decode(self.code[span.start : end_on_first_line]))
        line = self.lines.line_text(span.start)
        # Or each of many findings on one long line would store all of it.
        skipped = max(start.column - 1 - _MOST_CHARACTERS_AROUND, 0)
        text = line[skipped : start.column - 1 + width + _MOST_CHARACTERS_AROUND]
        return Excerpt(text, start, width, cell=None, skipped=skipped)

    def describe(self, offset: int) -> str:
        """Name a place in the code for a message, as in "line 3" or "cell 2, line 3"."""
        excerpt = self.excerpt(Span(offset, offset))
        if excerpt.cell:
            return f"cell {excerpt.cell}, line {excerpt.start.line}"
        return f"line {excerpt.start.line}"


class EmbeddedCode:
    """Code that is put together from pieces of a host, and knows where each piece came from."""

    def __init__(self) -> None:
        self.code = bytearray()
        self._code_starts: list[int] = []
        self._host_starts: list[int] = []

    def append(self, piece: bytes, host_offset: int) -> None:
        """Add a run of plain text, or what one escape stands for, that starts at `host_offset`."""
        self._code_starts.append(len(self.code))
        self._host_starts.append(host_offset)
        self.code += piece

    def host_offset(self, code_offset: int) -> int:
        """Return where the byte at this offset of the code stands in the host."""
        index = bisect_right(self._code_starts, code_offset) - 1
        return self._host_starts[index] + (code_offset - self._code_starts[index])

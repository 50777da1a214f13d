"""The code in a document: all of its text, or text embedded in it."""

from collections.abc import Sequence
from functools import cached_property

from migrate.core.edit import Edit, Span
from migrate.core.errors import MigrateError
from migrate.core.lines import Lines, Position, decode
from migrate.core.results import Excerpt


class UneditableStringError(MigrateError):
    """An edit cannot be written in this kind of literal."""


class Source:
    """Code that is the whole document. Subclasses map embedded code to its host."""

    cells: Sequence[Span] | None = None

    def __init__(self, host: bytes, code: bytes | None = None) -> None:
        self.host = host
        self.code = host if code is None else code

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.code)

    def host_edit(self, edit: Edit) -> Edit:
        return edit

    def host_range(self, span: Span) -> tuple[Position, Position]:
        return self.lines.position(span.start), self.lines.position(span.end)

    def excerpt(self, span: Span) -> Excerpt:
        shown = self.code[span.start : min(span.end, self.lines.end(span.start))]
        start = self.lines.position(span.start)
        return Excerpt(self.lines.line_text(span.start), start, len(decode(shown)), None)

    def describe(self, offset: int) -> str:
        excerpt = self.excerpt(Span(offset, offset))
        cell = f"cell {excerpt.cell}, " if excerpt.cell else ""
        return f"{cell}line {excerpt.start.line}"

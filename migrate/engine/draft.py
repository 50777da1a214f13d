"""A draft is one state of a file during its migration: decoded, with its code found and parsed."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter

from migrate.core.document import Document
from migrate.core.edit import Span
from migrate.core.errors import InvalidSourceError, MigrateError
from migrate.engine.languages import FileKind
from migrate.project.context import Context

_AT_LINE_START = rb"(?<![^\r\n])"
_CONFLICT_MARKERS = (rb"<{7} ", rb"={7}[\r\n]", rb">{7} ")


class Draft:
    """A `document` of bytes, the `source` code in it, and that code parsed as a `unit`."""

    def __init__(self, document: Document, kind: FileKind, context: Context) -> None:
        self.document = document
        self.language = kind.language
        self.source = kind.extract(document.text)
        try:
            self.unit = kind.language.parse(self.source.code, context, self.source.cells)
        except InvalidSourceError as error:
            raise MigrateError(f"{error} ({self.source.describe(error.offset)})") from None

    @classmethod
    def of(cls, data: bytes, kind: FileKind, context: Context) -> "Draft":
        """Make the first draft from a file's bytes. Raise MigrateError if it is unfit to edit."""
        if len(data) > kind.size_limit:
            raise kind.too_large()
        document = kind.decode(data)
        if b"\0" in document.text:
            raise MigrateError("holds NUL bytes, so it looks like a binary file")
        if _has_merge_conflict(document.text):
            raise MigrateError("has an unresolved merge conflict")
        return cls(document, kind, context)

    def close(self) -> None:
        """Free the parsed code, which takes many times the memory of its text."""
        self.unit.release()

    def comments_starting_in(self, span: Span) -> Sequence[Span]:
        comments = self.unit.comments  # in the order of the text
        first = bisect_left(comments, span.start, key=attrgetter("start"))
        stop = bisect_left(comments, span.end, key=attrgetter("start"))
        return comments[first:stop]

    def comment_texts(self, outside: Sequence[Span] = ()) -> list[bytes]:
        """Return the text of each comment, except those that start in a span of `outside`."""
        left_out: set[Span] = set()
        for span in outside:
            left_out.update(self.comments_starting_in(span))
        kept = [comment for comment in self.unit.comments if comment not in left_out]
        return [self.source.code[start:end] for start, end in kept]


def _has_merge_conflict(text: bytes) -> bool:
    """Tell whether git's three conflict markers stand in `text`, in order, each starting a line."""
    position = text.find(b"<<<<<<< ")  # much quicker than the patterns, and nearly always enough
    if position < 0:
        return False
    for marker in _CONFLICT_MARKERS:
        match = re.compile(_AT_LINE_START + marker).search(text, position)
        if match is None:
            return False
        position = match.end()
    return True

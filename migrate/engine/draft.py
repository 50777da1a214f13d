"""One state of a file: decoded, with its code extracted and parsed."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from migrate.core.document import Document
from migrate.core.edit import Span
from migrate.core.errors import InvalidSourceError, MigrateError
from migrate.engine.languages import FileKind
from migrate.project.context import Context

_CONFLICT_MARKERS = (rb"<{7} ", rb"={7}[\r\n]", rb">{7} ")


class Draft:
    def __init__(self, document: Document, kind: FileKind, context: Context) -> None:
        self.document, self.language = document, kind.language
        self.source = kind.extract(document.text)
        try:
            self.unit = kind.language.parse(self.source.code, context, self.source.cells)
        except InvalidSourceError as error:
            raise MigrateError(f"{error} ({self.source.describe(error.offset)})") from None

    @classmethod
    def of(cls, data: bytes, kind: FileKind, context: Context) -> "Draft":
        if len(data) > kind.size_limit:
            raise kind.too_large()
        document = kind.decode(data)
        if b"\0" in document.text:
            raise MigrateError("holds NUL bytes, so it looks like a binary file")
        if _has_conflict(document.text):
            raise MigrateError("has an unresolved merge conflict")
        return cls(document, kind, context)

    def close(self) -> None:
        self.unit.release()

    def comments(self, outside: Sequence[Span] = ()) -> list[bytes]:
        """The text of each comment, except those that start in one of the spans `outside`."""
        spans, dropped = self.unit.comments, set[Span]()
        for start, end in outside:
            dropped.update(spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))])
        return [self.source.code[slice(*span)] for span in spans if span not in dropped]


def _has_conflict(text: bytes) -> bool:
    at = text.find(b"<<<<<<< ")
    for marker in _CONFLICT_MARKERS if at >= 0 else ():
        found = re.compile(rb"(?<![^\r\n])" + marker).search(text, at)
        if found is None:
            return False
        at = found.end()
    return at >= 0

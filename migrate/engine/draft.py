"""One state of a file: decoded, with its code extracted and parsed."""

import re

from migrate.core.errors import InvalidSourceError, MigrateError
from migrate.core.settings import Context
from migrate.engine.document import Document
from migrate.engine.languages import MIB, FileKind

_CONFLICT = re.compile(rb"^<{7} .*^={7}\r?$.*^>{7} ", re.MULTILINE | re.DOTALL)


class Draft:
    def __init__(self, document: Document, kind: FileKind, context: Context) -> None:
        self.document, self.is_folded = document, context.may_fold
        self.source = kind.extract(document.text)
        try:
            self.unit = kind.parse(self.source, context)
        except InvalidSourceError as error:
            raise MigrateError(f"{error} ({self.source.describe(error.offset)})") from None

    @classmethod
    def of(cls, data: bytes, kind: FileKind, context: Context) -> "Draft":
        if len(data) > kind.size_limit:
            raise MigrateError(f"larger than the limit of {kind.size_limit // MIB} MiB")
        document = kind.decode(data)
        if b"\0" in document.text:
            raise MigrateError("holds NUL bytes, so it looks like a binary file")
        if b"\n>>>>>>> " in document.text and _CONFLICT.search(document.text):
            raise MigrateError("has an unresolved merge conflict")
        return cls(document, kind, context)

    def comments(self) -> list[bytes]:
        return [self.source.code[start:end] for start, end in self.unit.comments]

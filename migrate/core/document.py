"""A file's bytes, and the ASCII-compatible text that rules read."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass

from migrate.core.edit import Edit, splice
from migrate.core.errors import MigrateError
from migrate.core.lines import Lines

# UTF-32 first: its little-endian mark starts with UTF-16's.
_WIDE_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_UNMARKED_UTF16 = re.compile(rb"((?:[\t-~]\0){2})|(?:\0[\t-~]){2}")
# PEP 263: a comment on the first line, or on the second after a line without code.
_CODING_LINE = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n|\r|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)


@dataclass(frozen=True, eq=False)
class Document:
    data: bytes
    text: bytes
    encoding: str | None = None  # None if `text` is `data`; otherwise `text` is UTF-8

    @classmethod
    def from_cpp(cls, data: bytes) -> "Document":
        """C++ declares no encoding, and its lexer needs none."""
        encoding = _wide_encoding(data)
        return cls(data, _to_utf8(data, encoding), encoding) if encoding else cls(data, data)

    @classmethod
    def from_python(cls, data: bytes) -> "Document":
        encoding = _wide_encoding(data) or declared_encoding(data)
        return cls(data, _to_utf8(data, encoding or "utf-8"), encoding)

    def edited(self, edits: Sequence[Edit]) -> "Document":
        """Apply sorted edits of `text`. Bytes outside them are copied, never re-encoded."""
        text = splice(self.text, edits)
        if self.encoding is None:
            return Document(text, text)
        in_file = []
        position = end = 0
        for edit in edits:
            start = end + len(self._encode(self.text[position : edit.start]))
            end = start + len(self._encode(self.text[edit.start : edit.end]))
            in_file.append(Edit(start, end, self._encode(edit.text)))
            position = edit.end
        data = splice(self.data, in_file)
        if data.decode(self.encoding, "replace").encode() != text:
            raise MigrateError(f"cannot edit {self.encoding} text exactly; save the file as UTF-8")
        return Document(data, text, self.encoding)

    def _encode(self, text: bytes) -> bytes:
        return text.decode().encode(self.encoding or "utf-8", "replace")


def searchable(data: bytes) -> bytes:
    """`data` in a form where ASCII words can be found. Never raises."""
    encoding = _wide_encoding(data)
    return data.decode(encoding, "replace").encode() if encoding else data


def _wide_encoding(data: bytes) -> str | None:
    if data[:1] not in b"\0\xfe\xff" and data[1:2] != b"\0":
        return None
    if unmarked := _UNMARKED_UTF16.match(data):
        return "utf-16-le" if unmarked[1] else "utf-16-be"
    return next((name for mark, name in _WIDE_ENCODINGS if data.startswith(mark)), None)


def declared_encoding(data: bytes) -> str | None:
    match = _CODING_LINE.match(data)
    if not match:
        return None
    # Python accepts Emacs names such as utf-8-unix.
    name = re.sub(r"-(unix|dos|mac)$", "", match[1].decode())
    return None if name.lower().replace("_", "-").startswith(("utf-8", "utf8")) else name


def _to_utf8(data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except LookupError:
        raise MigrateError(f"its coding line names an unknown encoding, {encoding}") from None
    except UnicodeDecodeError as error:
        line = Lines(data).number(error.start)
        advice = "; save it as UTF-8 or add a coding line" if encoding == "utf-8" else ""
        byte = f"byte 0x{data[error.start]:02x} on line {line}"
        raise MigrateError(f"not valid {encoding} ({byte}){advice}") from None

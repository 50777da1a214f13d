"""A file's bytes in whatever encoding it has, and the text that rules read.

The text is bytes too, but always in an encoding that extends ASCII. A "wide" encoding is one that
does not: UTF-16 or UTF-32.
"""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass

from migrate.core.edit import Edit, splice
from migrate.core.errors import MigrateError
from migrate.core.lines import Lines

# UTF-32 comes first, because its little-endian byte order mark starts with UTF-16's.
_WIDE_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Two ASCII characters in UTF-16, each with a NUL after it or each with a NUL before it.
_UTF16_WITHOUT_MARK = re.compile(rb"(?P<little_endian>(?:[\t-~]\0){2})|(?:\0[\t-~]){2}")
_CODING_LINE = re.compile(
    rb"""
    (?: [ \t\f]* (?:\#[^\r\n]*)? (?:\r\n|\r|\n) )??  # PEP 263 allows one line without code first
    [ \t\f]* \# [^\r\n]*? coding[:=] [ \t]* (?P<encoding>[-\w.]+)
    """,
    re.VERBOSE,
)


@dataclass(frozen=True, eq=False)
class Document:
    """The bytes of a file, together with its text."""

    data: bytes  # as on disk
    text: bytes
    encoding: str | None = None  # of `data`, and then `text` is UTF-8. None if the two are equal

    @classmethod
    def from_cpp(cls, data: bytes) -> "Document":
        """Decode a file that, like C++, declares no encoding. Only a wide one is converted."""
        if encoding := _wide_encoding(data):
            return cls(data, _to_utf8(data, encoding), encoding)
        return cls(data, data)

    @classmethod
    def from_python(cls, data: bytes) -> "Document":
        """Decode a Python file, which is UTF-8 unless it is wide or has a coding line."""
        encoding = _wide_encoding(data) or declared_encoding(data)
        return cls(data, _to_utf8(data, encoding or "utf-8"), encoding)

    def edited(self, edits: Sequence[Edit]) -> "Document":
        """Apply sorted edits of `text`. The bytes outside them are copied, never encoded again."""
        text = splice(self.text, edits)
        if self.encoding is None:
            return Document(text, text)
        data = splice(self.data, self._as_edits_of_data(edits))
        if data.decode(self.encoding, "replace").encode() != text:
            raise MigrateError(f"cannot edit {self.encoding} text exactly; save the file as UTF-8")
        return Document(data, text, self.encoding)

    def _as_edits_of_data(self, text_edits: Sequence[Edit]) -> list[Edit]:
        """Translate sorted edits of `text` to the offsets and the encoding of `data`."""
        data_edits = []
        text_offset = 0
        data_offset = 0
        for edit in text_edits:
            unchanged = self._encode(self.text[text_offset : edit.start])
            replaced = self._encode(self.text[edit.start : edit.end])
            start = data_offset + len(unchanged)
            end = start + len(replaced)
            data_edits.append(Edit(start, end, self._encode(edit.text)))
            text_offset = edit.end
            data_offset = end
        return data_edits

    def _encode(self, text: bytes) -> bytes:
        return text.decode().encode(self.encoding or "utf-8", "replace")


def searchable(data: bytes) -> bytes:
    """Return a file's bytes in a form in which ASCII words can be found. This never raises."""
    if encoding := _wide_encoding(data):
        return data.decode(encoding, "replace").encode()
    return data


def declared_encoding(data: bytes) -> str | None:
    """Return the encoding in a Python file's coding line, or None if it is UTF-8 or missing."""
    coding_line = _CODING_LINE.match(data)
    if not coding_line:
        return None
    # Python accepts Emacs names such as utf-8-unix.
    name = re.sub(r"-(unix|dos|mac)$", "", coding_line["encoding"].decode())
    if name.lower().replace("_", "-").startswith(("utf-8", "utf8")):
        return None
    return name


def _wide_encoding(data: bytes) -> str | None:
    """Return the form of UTF-16 or UTF-32 that `data` is in, or None if it is in neither."""
    may_be_wide = data.startswith((b"\0", b"\xfe", b"\xff")) or data.startswith(b"\0", 1)
    if not may_be_wide:  # nearly every file, so this is kept quick
        return None
    if start := _UTF16_WITHOUT_MARK.match(data):
        return "utf-16-le" if start["little_endian"] else "utf-16-be"
    for byte_order_mark, encoding in _WIDE_ENCODINGS:
        if data.startswith(byte_order_mark):
            return encoding
    return None


def _to_utf8(data: bytes, encoding: str) -> bytes:
    """Convert `data` from `encoding`, or raise a MigrateError that says why that fails."""
    try:
        return data.decode(encoding).encode()
    except LookupError:
        raise MigrateError(f"its coding line names an unknown encoding, {encoding}") from None
    except UnicodeDecodeError as error:
        line = Lines(data).number(error.start)
        message = f"not valid {encoding} (byte 0x{data[error.start]:02x} on line {line})"
        if encoding == "utf-8":
            message += "; save it as UTF-8 or add a coding line"
        raise MigrateError(message) from None

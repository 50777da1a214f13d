"""C++ tokens from libclang's raw lexer, which splits text as the preprocessor does."""

import ctypes
import os
import re
from bisect import bisect_left, bisect_right
from codecs import BOM_UTF8
from functools import cache
from itertools import count
from typing import Any

from migrate.core.edit import Span
from migrate.core.errors import MigrateError

SPLICE = re.compile(rb"\\[ \t]*(?:\r\n|\r|\n)")
_LEADING_SPLICES = re.compile(rb"(?:%s)+" % SPLICE.pattern)
_COMMENT = 4  # CXToken_Comment
_DOUBLE_BYTE_ENCODINGS = ("cp932", "gbk", "big5")


class Tokens:
    """Code tokens as parallel lists, which is much faster than an object for each."""

    def __init__(self, text: bytes) -> None:
        _check_token_layout()
        self.text = text
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.comments: list[Span] = []
        self.lexed = _for_the_lexer(text)
        for kind, start, end in _lex(self.lexed):
            # clang counts a backslash-newline directly before a token as part of it.
            if text[start] == 0x5C and (splices := _LEADING_SPLICES.match(self.lexed, start, end)):
                start = splices.end()
            if kind == _COMMENT:
                self.comments.append(Span(start, end))
            else:
                self.starts.append(start)
                self.ends.append(end)
        self.words = [text[start:end] for start, end in zip(self.starts, self.ends, strict=True)]
        for splice in SPLICE.finditer(self.lexed):
            index = self.index_at(splice.start())
            if index is not None and b'R"' not in self.words[index][:4]:
                self.words[index] = SPLICE.sub(b"", self.words[index])

    def __len__(self) -> int:
        return len(self.words)

    def word(self, index: int) -> bytes:
        """The spelling of a token, or nothing outside the file."""
        return self.words[index] if 0 <= index < len(self.words) else b""

    def span(self, index: int) -> Span:
        return Span(self.starts[index], self.ends[index])

    def index_at(self, offset: int) -> int | None:
        index = bisect_right(self.starts, offset) - 1
        return index if index >= 0 and offset < self.ends[index] else None

    def comments_in(self, start: int, end: int) -> list[Span]:
        first, last = (bisect_left(self.comments, (offset,)) for offset in (start, end))
        return self.comments[first:last]

    def is_inside(self, offset: int) -> bool:
        """Whether the byte at `offset` belongs to a token or a comment."""
        at = bisect_left(self.comments, (offset + 1,)) - 1
        return (at >= 0 and offset < self.comments[at].end) or self.index_at(offset) is not None


def _for_the_lexer(text: bytes) -> bytes:
    """A copy of the same length, without bytes that clang would misread."""
    if text.startswith(BOM_UTF8):
        return b"   " + text[3:]
    if text.isascii() or not re.search(rb"[\x81-\xfe]\\", text) or _decodes(text, "utf-8"):
        return text
    # In these encodings a character can end in the byte of a backslash.
    if any(_decodes(text, encoding) for encoding in _DOUBLE_BYTE_ENCODINGS):
        return re.sub(rb"[\x81-\xfe][\x40-\xfe]", b"\xff\xff", text)
    return text


def _decodes(text: bytes, encoding: str) -> bool:
    try:
        text.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True


def _lex(text: bytes) -> list[tuple[int, int, int]]:
    """The kind, start and end of each token."""
    from clang import cindex

    # clang's parser crashes on deep nesting, so it is shown one raw string and nothing else.
    # The lexer then starts inside that string.
    tag = next(tag for n in count() if (tag := b"migrate%d" % n) not in text)
    opening = b'auto s=R"%s(' % tag
    hidden = b'%s%s\n\n)%s";' % (opening, text, tag)
    unit = _index().parse("s.cpp", ["-std=c++20", "-nostdinc"], [("s.cpp", hidden)])
    file = unit.get_file("s.cpp")
    first, last = (
        cindex.SourceLocation.from_offset(unit, file, len(opening) + offset)
        for offset in (0, len(text))
    )
    array, size = ctypes.POINTER(cindex.Token)(), ctypes.c_uint()
    extent = cindex.SourceRange.from_locations(first, last)
    cindex.conf.lib.clang_tokenize(unit, extent, ctypes.byref(array), ctypes.byref(size))
    if not size.value:
        return []
    # Reading the array in bulk is ten times faster than a library call for each token.
    raw = ctypes.string_at(array, size.value * ctypes.sizeof(cindex.Token))
    cindex.conf.lib.clang_disposeTokens(unit, array, size)
    fields = memoryview(raw).cast("I")
    step, base, limit = ctypes.sizeof(cindex.Token) // fields.itemsize, first.int_data, len(text)
    tokens = [
        (kind, location - base, location - base + length)
        for kind, location, length in zip(
            fields[::step], fields[1::step], fields[2::step], strict=True
        )
        if location - base < limit
    ]
    if tokens and tokens[-1][2] > limit:
        tokens[-1] = (*tokens[-1][:2], limit)
    return tokens


@cache
def _index() -> Any:
    from clang import cindex

    os.environ.setdefault("LIBCLANG_NOTHREADS", "1")
    try:
        return cindex.Index.create()
    except cindex.LibclangError:
        raise MigrateError(
            "libclang does not load; uninstall `clang` and reinstall `libclang`, "
            "as the two overwrite each other"
        ) from None


@cache
def _check_token_layout() -> None:
    if _lex(b"ab /**/ (") != [(2, 0, 2), (_COMMENT, 3, 7), (0, 8, 9)]:
        raise MigrateError("this libclang stores tokens in an unknown layout; install 18.1.1")

"""C++ tokens from libclang's raw lexer, which splits text as the preprocessor does."""

import re
from array import array
from bisect import bisect_left, bisect_right
from codecs import BOM_UTF8
from collections.abc import Container, Iterator
from functools import cached_property
from itertools import compress, count

from migrate.core.edit import Span
from migrate.cpp.syntax.clang_lexer import COMMENT, lex

SPLICE = re.compile(rb"\\[ \t]*(?:\r\n|\r|\n)")
_SPLICES = re.compile(rb"%s(?:%s)*" % (SPLICE.pattern, SPLICE.pattern))
_COMMENT = re.compile(bytes([COMMENT]))
_DOUBLE_BYTE_ENCODINGS = ("cp932", "gbk", "big5")


class Tokens:
    """Code tokens as parallel arrays, which is much faster than an object for each."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.lexed = _for_the_lexer(text)
        kinds, starts, ends = lex(self.lexed)
        # clang counts a backslash-newline directly before a token as part of it.
        for splices in _SPLICES.finditer(self.lexed):
            at = bisect_left(starts, splices.start())
            if at < len(starts) and starts[at] < splices.end() < ends[at]:
                starts[at] = splices.end()
        self.starts, self.ends = array("I"), array("I")
        self.comments: list[Span] = []
        first = 0
        for at in (match.start() for match in _COMMENT.finditer(kinds)):
            self.comments.append(Span(starts[at], ends[at]))
            self.starts += starts[first:at]
            self.ends += ends[first:at]
            first = at + 1
        self.starts += starts[first:]
        self.ends += ends[first:]
        self._spliced: dict[int, bytes] = {}  # tokens that the text does not spell in one piece
        for splice in SPLICE.finditer(self.lexed):
            index = self.index_at(splice.start())
            if (
                index is not None
                and index not in self._spliced
                and b'R"' not in self.word(index)[:4]
            ):
                self._spliced[index] = SPLICE.sub(b"", self.word(index))

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def words(self) -> list[bytes]:
        return self.words_in(0, len(self))

    def words_in(self, first: int, stop: int) -> list[bytes]:
        text, spans = self.text, zip(self.starts[first:stop], self.ends[first:stop], strict=True)
        words = [text[start:end] for start, end in spans]
        for index in self._spliced.keys() & range(first, stop) if self._spliced else ():
            words[index - first] = self._spliced[index]
        return words

    def word(self, index: int) -> bytes:
        """The spelling of a token, or nothing outside the file."""
        if not 0 <= index < len(self.starts):
            return b""
        return self._spliced.get(index) or self.text[self.starts[index] : self.ends[index]]

    def among(self, wanted: Container[bytes]) -> Iterator[int]:
        """The indices of the tokens that are one of the `wanted` words."""
        return compress(count(), map(wanted.__contains__, self.words))

    def starting_with(self, start: bytes) -> list[int]:
        """The indices of the tokens that begin with `start`."""
        # Searching the text is much faster than looking at every token.
        found = {self.index_at(match.start()) for match in re.finditer(re.escape(start), self.text)}
        candidates = found | self._spliced.keys()
        return sorted(at for at in candidates if at is not None and self.word(at).startswith(start))

    def is_pasted(self, index: int) -> bool:
        """Whether `##` makes the token a part of another."""
        return b"##" in (self.word(index - 1), self.word(index + 1))

    def span(self, index: int) -> Span:
        return Span(self.starts[index], self.ends[index])

    def extent(self, indices: range) -> Span:
        return Span(self.starts[indices[0]], self.ends[indices[-1]])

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

"""The tokens and comments of a C++ text, split as the preprocessor splits them.

A *splice* is a backslash and the line break after it. It joins two lines, even within a token.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from codecs import BOM_UTF8
from collections.abc import Container
from functools import cached_property

from migrate.core.edit import Span
from migrate.core.lines import decode
from migrate.cpp.syntax.clang_lexer import COMMENT, RawTokens, lex

SPLICE = re.compile(rb"\\[ \t]*(?:\r\n|\r|\n)")
_RUN_OF_SPLICES = re.compile(rb"%s(?:%s)*" % (SPLICE.pattern, SPLICE.pattern))
_COMMENT_KIND = re.compile(bytes([COMMENT]))

# In these encodings, the second byte of a character can be that of a backslash.
_DOUBLE_BYTE_ENCODINGS = ("cp932", "gbk", "big5")
_DOUBLE_BYTE_CHARACTER = re.compile(rb"[\x81-\xfe][\x40-\xfe]")
_FALSE_BACKSLASH = re.compile(rb"[\x81-\xfe]\\")


class Tokens:
    """The tokens of a text, without its comments, which are kept apart.

    The offsets are in two parallel arrays, which is much faster than an object for each token.
    """

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.lexed = _safe_for_clang(text)  # as long as `text`, so the offsets hold for both
        self.starts = array("I")
        self.ends = array("I")
        self.comments: list[Span] = []
        # By index, the words of the tokens that have a splice inside them.
        self._spliced_words: dict[int, bytes] = {}

        raw = lex(self.lexed)
        _trim_leading_splices(raw, self.lexed)
        self._separate_comments(raw)
        self._join_spliced_words()

    def _separate_comments(self, raw: RawTokens) -> None:
        """Put the comments in `comments`, and every other token in `starts` and `ends`."""
        first = 0
        # `kinds` has a byte for each token, so a search of it finds the comments quickly.
        for match in _COMMENT_KIND.finditer(raw.kinds):
            comment = match.start()
            self.comments.append(Span(raw.starts[comment], raw.ends[comment]))
            self.starts += raw.starts[first:comment]
            self.ends += raw.ends[first:comment]
            first = comment + 1
        self.starts += raw.starts[first:]
        self.ends += raw.ends[first:]

    def _join_spliced_words(self) -> None:
        """Note the real spelling of each token that a splice cuts in two."""
        for splice in SPLICE.finditer(self.lexed):
            index = self.index_at(splice.start())
            if index is None or index in self._spliced_words:
                continue
            word = self.word(index)
            is_raw_string = b'R"' in word[: len(b'u8R"')]  # there, a backslash is content
            if not is_raw_string:
                self._spliced_words[index] = SPLICE.sub(b"", word)

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def words(self) -> list[bytes]:
        """The spelling of every token."""
        return self.words_in(0, len(self))

    def words_in(self, first: int, stop: int) -> list[bytes]:
        """Return the spelling of each token from the index `first` up to the index `stop`."""
        text = self.text
        spans = zip(self.starts[first:stop], self.ends[first:stop], strict=True)
        words = [text[start:end] for start, end in spans]
        if self._spliced_words:
            for index in self._spliced_words.keys() & range(first, stop):
                words[index - first] = self._spliced_words[index]
        return words

    def word(self, index: int) -> bytes:
        """Return the spelling of a token, or an empty word for an index outside the file."""
        if not 0 <= index < len(self.starts):
            return b""
        return self._spliced_words.get(index) or self.text[self.starts[index] : self.ends[index]]

    def name(self, index: int) -> str:
        """Return the spelling of a token as a string, to look it up in a table or to show it."""
        return decode(self.word(index))

    def indices_of_any(self, wanted: Container[bytes]) -> list[int]:
        """Return the indices of the tokens that are one of the `wanted` words."""
        return [index for index, word in enumerate(self.words) if word in wanted]

    def indices_of(self, word: bytes) -> list[int]:
        """Return the indices of the tokens that are spelled `word`."""
        return [index for index in self.starting_with(word) if self.word(index) == word]

    def starting_with(self, prefix: bytes) -> list[int]:
        """Return the indices of the tokens that begin with `prefix`, in order."""
        candidates = set(self._spliced_words)
        # Searching the text is much faster than looking at every token.
        for match in re.finditer(re.escape(prefix), self.text):
            index = self.index_at(match.start())
            if index is not None:
                candidates.add(index)
        return [index for index in sorted(candidates) if self.word(index).startswith(prefix)]

    def is_pasted(self, index: int) -> bool:
        """Tell whether `##` makes the token a part of another."""
        return b"##" in (self.word(index - 1), self.word(index + 1))

    def is_member(self, index: int) -> bool:
        """Tell whether the token follows `.` or `->`."""
        return self.word(index - 1) in (b".", b"->")

    def span(self, index: int) -> Span:
        """Return the bytes that one token covers."""
        return Span(self.starts[index], self.ends[index])

    def extent(self, indices: range) -> Span:
        """Return the bytes from the first of some tokens to the last. There must be one."""
        return Span(self.starts[indices[0]], self.ends[indices[-1]])

    def index_at(self, offset: int) -> int | None:
        """Return the index of the token that holds a byte, or None in white space or a comment."""
        index = bisect_right(self.starts, offset) - 1
        if index >= 0 and offset < self.ends[index]:
            return index
        return None

    def comments_in(self, start: int, end: int) -> list[Span]:
        """Return the comments that begin at or after the offset `start`, and before `end`."""
        first = bisect_left(self.comments, (start,))
        stop = bisect_left(self.comments, (end,))
        return self.comments[first:stop]

    def is_in_token_or_comment(self, offset: int) -> bool:
        """Tell whether a byte belongs to a token or a comment, and so is not mere layout."""
        comments_begun = bisect_left(self.comments, (offset + 1,))
        if comments_begun and offset < self.comments[comments_begun - 1].end:
            return True
        return self.index_at(offset) is not None


def _trim_leading_splices(raw: RawTokens, text: bytes) -> None:
    """Move the start of each token past the splices before it, which clang counts as its own."""
    for splices in _RUN_OF_SPLICES.finditer(text):
        index = bisect_left(raw.starts, splices.start())
        if index < len(raw.starts) and raw.starts[index] < splices.end() < raw.ends[index]:
            raw.starts[index] = splices.end()


def _safe_for_clang(text: bytes) -> bytes:
    """Return a copy of the same length, without the bytes that clang would misread."""
    if text.startswith(BOM_UTF8):
        return b" " * len(BOM_UTF8) + text.removeprefix(BOM_UTF8)
    if text.isascii() or not _FALSE_BACKSLASH.search(text) or _is_valid(text, "utf-8"):
        return text
    if any(_is_valid(text, encoding) for encoding in _DOUBLE_BYTE_ENCODINGS):
        return _DOUBLE_BYTE_CHARACTER.sub(b"\xff\xff", text)
    return text


def _is_valid(text: bytes, encoding: str) -> bool:
    """Tell whether the text can be decoded in an encoding."""
    try:
        text.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True

"""The brackets around each token of a file, worked out once for all of them.

Each #define nests by itself, and each branch of an #if starts where that #if did.
"""

from collections.abc import Iterator

from migrate.cpp.syntax.directives import CONTINUES, OPENS, Directives
from migrate.cpp.syntax.words import Words, word_at

OUTSIDE = -1  # in place of a bracket's index, for a token that is in none
_OPENERS = (b"(", b"[", b"{")
_CLOSERS = (b")", b"]", b"}")
_CLASS_KEYWORDS = (b"struct", b"class", b"union")


class Nesting:
    """All the brackets of one file. Each position is a token index."""

    def __init__(self, words: Words, directives: Directives) -> None:
        self._words = words
        self._directives = directives
        self._around = [OUTSIDE] * len(words)
        self._closers: dict[int, int] = {}
        self._openers: dict[int, int] = {}

        open_brackets: list[int] = []
        open_at_if: list[list[int]] = []
        position = 0
        for directive in directives:
            self._pair(range(position, directive.first), open_brackets)
            self._pair(directive.tokens, [])
            if open_brackets:
                self._around[directive.first] = open_brackets[-1]
            if directive.keyword in OPENS:
                open_at_if.append(list(open_brackets))
            elif directive.keyword in CONTINUES and open_at_if:
                open_brackets = list(open_at_if[-1])
            elif directive.keyword == b"endif" and open_at_if:
                open_at_if.pop()
            position = directive.stop
        self._pair(range(position, len(words)), open_brackets)

    def _pair(self, tokens: range, open_brackets: list[int]) -> None:
        """Walk over some tokens, and keep `open_brackets` up to date."""
        for index in tokens:
            word = self._words[index]
            if word in _CLOSERS and open_brackets:
                self._openers[index] = open_brackets.pop()
                self._closers[self._openers[index]] = index
            if open_brackets:
                self._around[index] = open_brackets[-1]
            if word in _OPENERS:
                open_brackets.append(index)

    def around(self, index: int) -> int:
        """Return the innermost bracket that is open at a token, or OUTSIDE."""
        return self._around[index]

    def all_around(self, index: int) -> Iterator[int]:
        """Yield each bracket that is open at a token, the innermost first."""
        opening = self._around[index]
        while opening != OUTSIDE:
            yield opening
            opening = self._around[opening]

    def closer(self, opening: int) -> int:
        """Return the bracket that closes one, or else the last token of its #define or file."""
        return self._closers.get(opening, self.end_of_run(opening) - 1)

    def opener(self, closing: int) -> int:
        """Return the bracket that one closes, or else OUTSIDE."""
        return self._openers.get(closing, OUTSIDE)

    def end_of_run(self, index: int) -> int:
        """Return the end of the directive that holds a token, or else that of the file."""
        if directive := self._directives.containing(index):
            return directive.stop
        return len(self._words)

    def is_in_body(self, index: int) -> bool:
        """Tell whether a token is among a function's statements."""
        for opening in self.all_around(index):
            if self._words[opening] == b"{":
                return not self.scope_keyword(opening)
        return False

    def is_in_class(self, index: int) -> bool:
        """Tell whether a token stands directly between the braces of a class."""
        opening = self._around[index]
        return opening != OUTSIDE and self.scope_keyword(opening) in _CLASS_KEYWORDS

    def scope_keyword(self, opening: int) -> bytes:
        """Return `namespace`, `extern`, `struct` or the like for such a `{`, or else nothing."""
        if self._words[opening] != b"{":
            return b""
        if word_at(self._words, opening - 1) == b'"C"':
            return b"extern"
        for index in range(opening - 1, -1, -1):
            word = self._words[index]
            if word == b"namespace" or word in _CLASS_KEYWORDS:
                return word
            if word in (b";", b"{", b"}", b"(", b")", b"=", b"]"):
                break
        return b""

    def body_after(self, parameters: int) -> range:
        """Return the statements that the `(...)` at `parameters` heads, with their braces.

        That is a function's or a loop's body. For a mere declaration it is empty but for the `;`.
        """
        words = self._words
        start = self.closer(parameters) + 1
        stop = self.end_of_run(parameters)
        index = start
        while index < stop and words[index] not in (b";", *_CLOSERS):
            if words[index] in _OPENERS:
                is_brace = words[index] == b"{"
                index = self.closer(index)
                # In `: size{size}, data{data} {`, only the last brace is the body.
                following = word_at(words, index + 1)
                is_initialiser = word_at(words, start) == b":" and following in (b",", b"{")
                if is_brace and not is_initialiser and following != b"else":
                    break
            index += 1
        return range(start, min(index + 1, stop))

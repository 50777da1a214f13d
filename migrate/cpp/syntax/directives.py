"""Preprocessor directives, and which #if branches surround a token."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from migrate.cpp.syntax.lexer import SPLICE, Tokens
from migrate.cpp.syntax.records import Condition

OPENS = frozenset({b"if", b"ifdef", b"ifndef"})
CONTINUES = frozenset({b"elif", b"elifdef", b"elifndef", b"else"})
_EMPTY = ((), (b"1",))
_REST_OF_LINE = re.compile(rb"(?:[^\r\n\\]++|%s|\\)*+" % SPLICE.pattern)


class Directive(NamedTuple):
    first: int  # the index of its `#`
    stop: int  # the index after its last token
    end: int  # the offset of the line break that ends it
    words: tuple[bytes, ...]  # its tokens after the `#`

    @property
    def keyword(self) -> bytes:
        return self.words[0] if self.words else b""

    @property
    def name(self) -> bytes:
        """The macro that a #define or #undef is about."""
        return self.words[1] if len(self.words) > 1 else b""

    @property
    def header(self) -> bytes:
        """The path of an #include, without quotes or brackets."""
        return b"".join(self.words[1:]).strip(b'<>"') if self.keyword == b"include" else b""

    @property
    def test(self) -> tuple[bytes, ...]:
        """What a conditional asks, as the expression of an #if."""
        if self.keyword.endswith(b"def"):
            return (b"!",) * self.keyword.endswith(b"ndef") + (b"defined", self.name)
        return self.words[1:]


# One branch of a conditional: its #if, then each #elif or #else up to its own.
Branch = tuple[Directive, ...]


class Directives:
    def __init__(self, tokens: Tokens) -> None:
        self.all = list(_scan(tokens))
        self._firsts = [directive.first for directive in self.all]

    def __iter__(self) -> Iterator[Directive]:
        return iter(self.all)

    def latest(self, index: int) -> Directive | None:
        """The directive that holds the token, or else the last one before it."""
        at = bisect_right(self._firsts, index) - 1
        return self.all[at] if at >= 0 else None

    def containing(self, index: int) -> Directive | None:
        latest = self.latest(index)
        return latest if latest and index < latest.stop else None

    def between(self, first: int, stop: int) -> list[Directive]:
        return self.all[bisect_left(self._firsts, first) : bisect_left(self._firsts, stop)]

    def branches_at(self, index: int) -> tuple[Branch, ...]:
        """The open branches, outermost first. At a directive, those that it leaves open."""
        at = bisect_right(self._firsts, index) - 1
        return self._branches_after[at] if at >= 0 else ()

    def conditions_at(self, index: int) -> tuple[Condition, ...]:
        """The tests that decide whether the token is compiled. An include guard is not one."""
        return tuple(
            Condition(directive.test, directive is branch[-1], directive.first)
            for branch in self.branches_at(index)
            for directive in branch
            if directive.keyword != b"else" and directive is not self.guard
        )

    @cached_property
    def guard(self) -> Directive | None:
        """The #ifndef that keeps the file from being read twice."""
        lines = [line for line in self if line.keyword not in (b"pragma", b"include")]
        if len(lines) < 3 or lines[1].keyword != b"define" or lines[1].words[2:] not in _EMPTY:
            return None
        asked = [word for word in lines[0].test if word not in (b"(", b")")]
        is_around_all = self.branches_at(lines[-2].first)[:1] == ((lines[0],),)
        return lines[0] if asked == [b"!", b"defined", lines[1].name] and is_around_all else None

    @cached_property
    def defined(self) -> frozenset[bytes]:
        """Every name that the file defines or undefines."""
        return frozenset(line.name for line in self if line.keyword in (b"define", b"undef"))

    @cached_property
    def _branches_after(self) -> list[tuple[Branch, ...]]:
        result = []
        stack: tuple[Branch, ...] = ()
        for directive in self:
            if directive.keyword in OPENS:
                stack = (*stack, (directive,))
            elif directive.keyword in CONTINUES and stack:
                stack = (*stack[:-1], (*stack[-1], directive))
            elif directive.keyword == b"endif":
                stack = stack[:-1]
            result.append(stack)
        return result


def _scan(tokens: Tokens) -> Iterator[Directive]:
    for index in [index for index in tokens.starting_with(b"#") if tokens.word(index) == b"#"]:
        start = tokens.starts[index]
        if index == 0 or _line_end(tokens, tokens.ends[index - 1]) < start:
            end = _line_end(tokens, start)
            stop = bisect_left(tokens.starts, end)
            yield Directive(index, stop, end, tuple(tokens.words_in(index + 1, stop)))


def _line_end(tokens: Tokens, offset: int) -> int:
    """The next line break that is not spliced, or inside a comment or raw string."""
    while (rest := _REST_OF_LINE.match(tokens.lexed, offset)) and rest.end() < len(tokens.text):
        if not tokens.is_inside(rest.end()):
            return rest.end()
        offset = rest.end() + 1
    return len(tokens.text)

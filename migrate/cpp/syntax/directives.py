"""Preprocessor directives, and which #if branches surround a token."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from migrate.cpp.syntax.lexer import SPLICE, Tokens

# The keywords that open an #if block, and those that start a further branch of one.
OPENS = frozenset({b"if", b"ifdef", b"ifndef"})
CONTINUES = frozenset({b"elif", b"elifdef", b"elifndef", b"else"})

# The position of something that comes from another file, and so stands before all of this one.
NO_POSITION = -1

# Everything up to the next line break that has no backslash before it.
_REST_OF_LINE = re.compile(rb"(?:[^\r\n\\]++|%s|\\)*+" % SPLICE.pattern)


class Condition(NamedTuple):
    """The test of an #if or #elif, which must pass or fail for a line to be compiled."""

    test: tuple[bytes, ...]  # the words of its expression
    must_pass: bool  # False for a line in a later branch, such as the #else
    position: int = NO_POSITION  # the token index of its `#`

    def opposite(self) -> "Condition":
        """Return the condition that is met exactly when this one is not."""
        return self._replace(must_pass=not self.must_pass)

    def without_position(self) -> "Condition":
        """Return the condition as another file sees it, or to compare it with one elsewhere."""
        return self._replace(position=NO_POSITION)


class Directive(NamedTuple):
    """One line that starts with `#`, with the lines that backslashes join to it."""

    first: int  # the token index of its `#`
    stop: int  # the index after its last token
    end: int  # the offset of the line break that ends it
    words: tuple[bytes, ...]  # its tokens after the `#`

    @property
    def tokens(self) -> range:
        """The indices of all its tokens, the `#` among them."""
        return range(self.first, self.stop)

    @property
    def keyword(self) -> bytes:
        """The word after the `#`, such as `include`. A lone `#` has an empty one."""
        if not self.words:
            return b""
        return self.words[0]

    @property
    def name(self) -> bytes:
        """The word after the keyword: the macro that a #define, #undef or #ifdef is about."""
        if len(self.words) < 2:
            return b""
        return self.words[1]

    @property
    def header(self) -> bytes:
        """The path of an #include, without quotes or brackets. Other directives give nothing."""
        if self.keyword != b"include":
            return b""
        return b"".join(self.words[1:]).strip(b'<>"')

    @property
    def test(self) -> tuple[bytes, ...]:
        """What a conditional asks, as the expression of an #if: `#ifndef A` gives `! defined A`."""
        if self.keyword.endswith(b"ndef"):
            return (b"!", b"defined", self.name)
        if self.keyword.endswith(b"def"):
            return (b"defined", self.name)
        return self.words[1:]


# One branch of a conditional: its #if, then each #elif or #else up to the branch's own.
Branch = tuple[Directive, ...]


class Directives:
    """All the directives of a file, in order. Each `index` here is that of a token."""

    def __init__(self, tokens: Tokens) -> None:
        self.all = _find_directives(tokens)
        self._firsts = [directive.first for directive in self.all]

    def __iter__(self) -> Iterator[Directive]:
        return iter(self.all)

    def latest(self, index: int) -> Directive | None:
        """Return the directive that holds a token, or else the last one before it."""
        count = bisect_right(self._firsts, index)
        if count == 0:
            return None
        return self.all[count - 1]

    def following(self, index: int) -> Directive | None:
        """Return the first directive that starts at a token or after it."""
        position = bisect_left(self._firsts, index)
        if position == len(self.all):
            return None
        return self.all[position]

    def containing(self, index: int) -> Directive | None:
        """Return the directive that holds a token, or None if the token is ordinary code."""
        latest = self.latest(index)
        if latest and index < latest.stop:
            return latest
        return None

    def between(self, first: int, stop: int) -> list[Directive]:
        """Return the directives that start at or after the token `first`, and before `stop`."""
        return self.all[bisect_left(self._firsts, first) : bisect_left(self._firsts, stop)]

    def branches_at(self, index: int) -> tuple[Branch, ...]:
        """Return the #if branches around a token, the outermost first.

        For a token of a directive, these are the branches around the line after that directive.
        """
        count = bisect_right(self._firsts, index)
        if count == 0:
            return ()
        return self._branches_after[count - 1]

    def conditions_at(self, index: int) -> tuple[Condition, ...]:
        """Return the tests that decide whether a token is compiled. An include guard is none."""
        conditions = []
        for branch in self.branches_at(index):
            for directive in branch:
                if directive.keyword == b"else" or directive is self.include_guard:
                    continue
                must_pass = directive is branch[-1]
                conditions.append(Condition(directive.test, must_pass, directive.first))
        return tuple(conditions)

    @cached_property
    def include_guard(self) -> Directive | None:
        """The `#ifndef X` that, with a `#define X`, keeps the file from being read twice."""
        directives = [line for line in self if line.keyword not in (b"pragma", b"include")]
        if len(directives) < 3:
            return None
        guard, define = directives[:2]
        if define.keyword != b"define" or define.words[2:] not in ((), (b"1",)):
            return None
        test = [word for word in guard.test if word not in (b"(", b")")]
        if test != [b"!", b"defined", define.name]:
            return None
        # The guard must still be open when the file's last directive, its #endif, comes.
        open_branches = self.branches_at(directives[-2].first)
        if open_branches and open_branches[0] == (guard,):
            return guard
        return None

    @cached_property
    def defined_names(self) -> frozenset[bytes]:
        """Every name that the file defines or undefines."""
        return frozenset(line.name for line in self if line.keyword in (b"define", b"undef"))

    @cached_property
    def includes(self) -> list[Directive]:
        """The #include lines."""
        return [directive for directive in self if directive.header]

    @cached_property
    def _branches_after(self) -> list[tuple[Branch, ...]]:
        """For each directive, the branches that are open on the line after it."""
        result = []
        open_branches: tuple[Branch, ...] = ()
        for directive in self:
            if directive.keyword in OPENS:
                first_branch = (directive,)
                open_branches = (*open_branches, first_branch)
            elif directive.keyword in CONTINUES and open_branches:
                next_branch = (*open_branches[-1], directive)
                open_branches = (*open_branches[:-1], next_branch)
            elif directive.keyword == b"endif":
                open_branches = open_branches[:-1]
            result.append(open_branches)
        return result


def _find_directives(tokens: Tokens) -> list[Directive]:
    """Return a directive for each `#` that is the first token on its line."""
    directives = []
    for index in tokens.indices_of(b"#"):
        start = tokens.starts[index]
        starts_line = index == 0 or _line_end(tokens, tokens.ends[index - 1]) < start
        if not starts_line:
            continue
        end = _line_end(tokens, start)
        stop = bisect_left(tokens.starts, end)
        directives.append(Directive(index, stop, end, tuple(tokens.words_in(index + 1, stop))))
    return directives


def _line_end(tokens: Tokens, offset: int) -> int:
    """Return the offset of the next line break that ends a line for the preprocessor.

    One does not if a backslash stands before it, or if it is inside a comment or a raw string.
    """
    while rest := _REST_OF_LINE.match(tokens.lexed, offset):
        if rest.end() >= len(tokens.text):
            break
        if not tokens.is_in_token_or_comment(rest.end()):
            return rest.end()
        offset = rest.end() + 1
    return len(tokens.text)

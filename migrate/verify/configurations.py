"""A C++ file as the preprocessor would read it under one choice of #if branches."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import CONTINUES, OPENS, Directive

# The conditionals that lead to one branch: each one's number in the file, and whether it is taken.
Choice = tuple[tuple[int, bool], ...]


@dataclass(frozen=True)
class Piece:
    """Tokens that are compiled: a run of code, or one directive."""

    tokens: range
    directive: Directive | None = None


class Configurations:
    def __init__(self, unit: CppUnit) -> None:
        self._unit = unit
        self.conditionals = [
            directive
            for directive in unit.directives
            if directive.keyword in OPENS | CONTINUES | {b"endif"}
        ]
        self._numbers = {
            directive.first: number for number, directive in enumerate(self.conditionals)
        }

    def reaching(self, indices: Iterable[int]) -> list[Choice]:
        """For each branch that holds one of the token `indices`, a choice that compiles it."""
        choices = (
            tuple(
                (self._numbers[directive.first], directive is branch[-1])
                for branch in self._unit.directives.branches_at(index)
                for directive in branch
            )
            for index in indices
        )
        return list(dict.fromkeys(choices))

    def pieces(self, choice: Choice) -> Iterator[Piece]:
        """What is compiled. Equal tests agree with the choice, and any other test is false."""
        forced = dict(choice)
        truth = {}
        for number, is_taken in choice:
            test, when = _test(self.conditionals[number])
            truth[test] = is_taken == when
        active: list[bool] = []
        settled: list[bool] = []  # whether an earlier branch of the block was taken
        position = 0
        for directive in self._unit.directives:
            if all(active):
                yield Piece(range(position, directive.first))
            position = directive.stop
            if directive.first not in self._numbers:
                if all(active):
                    yield Piece(range(directive.first, directive.stop), directive)
            elif directive.keyword in OPENS:
                active.append(self._is_taken(directive, forced, truth))
                settled.append(active[-1])
            elif directive.keyword in CONTINUES and active:
                active[-1] = not settled[-1] and self._is_taken(directive, forced, truth)
                settled[-1] |= active[-1]
            elif active:
                del active[-1], settled[-1]
        if all(active):
            yield Piece(range(position, len(self._unit.tokens)))

    def _is_taken(
        self, directive: Directive, forced: Mapping[int, bool], truth: Mapping[bytes, bool]
    ) -> bool:
        test, when = _test(directive)
        unforced = directive.keyword == b"else" or truth.get(test, test == b"1") == when
        return forced.get(self._numbers[directive.first], unforced)


def _test(directive: Directive) -> tuple[bytes, bool]:
    """What a directive tests, and the value for which its branch is taken."""
    if directive.keyword.endswith(b"def"):
        return b"defined(%s)" % directive.name, not directive.keyword.endswith(b"ndef")
    words = directive.words[1:]
    if words[:3] == (b"!", b"defined", b"(") and len(words) == 5:
        return b"".join(words[1:]), False
    return b"".join(words), True

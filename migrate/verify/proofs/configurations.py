"""A C++ file as the preprocessor would read it under one choice of #if branches.

A conditional is any directive from #if to #endif, such as #ifdef or #else.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import CONTINUES, OPENS, Directive

_CONDITIONAL_KEYWORDS = OPENS | CONTINUES | {b"endif"}


class Decision(NamedTuple):
    """Whether one branch is taken. Its number holds in any text with the same conditionals."""

    number: int  # of the branch's directive, among the file's conditionals
    is_taken: bool


Choice = tuple[Decision, ...]  # the decisions that lead to one branch, outermost first


@dataclass(frozen=True)
class Piece:
    """Tokens that are compiled: a run of code, or one directive."""

    tokens: range
    directive: Directive | None = None


@dataclass
class _OpenBlock:
    """An #if whose #endif has not come yet."""

    is_active: bool  # its current branch is taken
    has_taken_a_branch: bool


class Configurations:
    """The ways in which one file can be preprocessed."""

    def __init__(self, unit: CppUnit) -> None:
        self._unit = unit
        self.conditionals = [
            directive for directive in unit.directives if directive.keyword in _CONDITIONAL_KEYWORDS
        ]
        self._numbers = {  # by the index of the conditional's first token
            directive.first: number for number, directive in enumerate(self.conditionals)
        }

    def choice_reaching(self, token_index: int) -> Choice:
        """Return a choice under which that token is compiled."""
        decisions = []
        # A branch lists its block's #if, and each #elif or #else up to its own.
        for branch in self._unit.directives.branches_at(token_index):
            for directive in branch:
                is_taken = directive is branch[-1]
                decisions.append(Decision(self._numbers[directive.first], is_taken))
        return tuple(decisions)

    def pieces(self, choice: Choice) -> Iterator[Piece]:
        """Yield what is compiled under `choice`, without the conditionals themselves."""
        holding = self._conditionals_that_hold(choice)
        blocks: list[_OpenBlock] = []
        position = 0
        for directive in self._unit.directives:
            is_compiled = all(block.is_active for block in blocks)
            if is_compiled:
                yield Piece(range(position, directive.first))
            position = directive.stop
            if directive.first in self._numbers:
                _follow_conditional(blocks, directive, self._numbers[directive.first] in holding)
            elif is_compiled:
                yield Piece(range(directive.first, directive.stop), directive)
        if all(block.is_active for block in blocks):
            yield Piece(range(position, len(self._unit.tokens)))

    def _conditionals_that_hold(self, choice: Choice) -> set[int]:
        """Return the numbers of the conditionals whose branch is taken, if no earlier one was.

        Outside the choice, a test that is equal to one in it agrees with that. Any other is false,
        except for `#if 1`.
        """
        truth = {b"1": True}
        for decision in choice:
            test, takes_branch_if = _test_of(self.conditionals[decision.number])
            truth[test] = decision.is_taken == takes_branch_if

        decided = dict(choice)
        numbers = set()
        for number, directive in enumerate(self.conditionals):
            if number in decided:
                holds = decided[number]
            elif directive.keyword == b"else":
                holds = True
            else:
                test, takes_branch_if = _test_of(directive)
                holds = truth.get(test, False) == takes_branch_if
            if holds:
                numbers.add(number)
        return numbers


def _follow_conditional(blocks: list[_OpenBlock], directive: Directive, holds: bool) -> None:
    """Update the stack of open blocks for a conditional, given whether its test `holds`."""
    if directive.keyword in OPENS:
        blocks.append(_OpenBlock(is_active=holds, has_taken_a_branch=holds))
    elif not blocks:  # it has no #if
        return
    elif directive.keyword in CONTINUES:
        block = blocks[-1]
        block.is_active = holds and not block.has_taken_a_branch
        block.has_taken_a_branch |= holds
    else:
        blocks.pop()


def _test_of(directive: Directive) -> tuple[bytes, bool]:
    """Return what a conditional tests, and the value for which its branch is taken.

    Both `#ifndef A` and `#if !defined(A)` give `defined A` and False.
    """
    match directive.test:
        case (b"defined", name) | (b"defined", b"(", name, b")"):
            return b"defined " + name, True
        case (b"!", b"defined", name) | (b"!", b"defined", b"(", name, b")"):
            return b"defined " + name, False
        case expression:
            return b"".join(expression), True

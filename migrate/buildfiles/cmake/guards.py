"""Which torch releases get past the `if` commands around a line, with today's CUDA."""

import operator
import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from migrate.buildfiles.cmake.syntax import Command
from migrate.buildfiles.values import Guard
from migrate.core.version import TorchVersion
from migrate.releases.hardware.gpus import NVCC
from migrate.releases.reach import Reach
from migrate.releases.sets import EVERY, NEWEST, Releases

# A variable such as Torch_VERSION, ${CUDA_VERSION_MAJOR} or CMAKE_CUDA_COMPILER_VERSION.
_VERSION_VARIABLE = re.compile(
    r"""
    (?:\$\{)?
    \w*? (?: (?P<torch>torch) | cuda | nvcc ) \w*?
    _ver(?:sion)? (?: _(?P<part>major|minor) | _string )?
    \}?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_VERSION_NUMBER = re.compile(r"[0-9]{1,2}(?:\.[0-9]{1,3}){0,2}")  # 12, 2.1 or 11.8.89
_ABOUT_A_VERSION = re.compile(r"(?i)(?:torch|cuda|nvcc).*(?:ver|major|minor|\d)")
_COMPARISONS = {
    "LESS": operator.lt,
    "LESS_EQUAL": operator.le,
    "EQUAL": operator.eq,
    "GREATER_EQUAL": operator.ge,
    "GREATER": operator.gt,
}
_BLOCKS_THAT_MAY_NOT_RUN = ("foreach", "while", "function", "macro")
_LONGEST_CONDITION = 200  # in words, which also bounds the depth of recursion


class Answer(Enum):
    """Whether a condition is true with one release of torch."""

    YES = auto()
    NO = auto()
    EITHER = auto()  # it depends on an option or the platform, so someone gets each branch
    UNREADABLE = auto()  # it depends on a version, in a way that is not understood


_NEGATED = {Answer.YES: Answer.NO, Answer.NO: Answer.YES}
# Conditions that are joined give the first answer here that one of them has. OR binds less tightly.
_ANSWERS_BY_PRIORITY = {
    "OR": (Answer.YES, Answer.EITHER, Answer.UNREADABLE, Answer.NO),
    "AND": (Answer.NO, Answer.UNREADABLE, Answer.EITHER, Answer.YES),
}


class _OpenBlock(NamedTuple):
    """An `if`, a loop or a definition whose `end...` command is still to come."""

    outside: Guard  # of the code around the block
    remaining: Guard  # of the builds that no branch so far has taken, and so of an `else`


def with_guards(commands: Sequence[Command]) -> Iterator[tuple[Command, Guard]]:
    """Yield each command with the guard of the block that it is in, or that it opens."""
    guard = Guard()
    blocks: list[_OpenBlock] = []
    for command in commands:
        if command.name == "if":
            passing, failing = _branch_guards(command.arguments)
            blocks.append(_OpenBlock(outside=guard, remaining=failing.within(guard)))
            guard = passing.within(guard)
        elif command.name == "elseif" and blocks:
            passing, failing = _branch_guards(command.arguments)
            block = blocks.pop()
            blocks.append(_OpenBlock(block.outside, remaining=failing.within(block.remaining)))
            guard = passing.within(block.remaining)
        elif command.name == "else" and blocks:
            guard = blocks[-1].remaining
        elif command.name in _BLOCKS_THAT_MAY_NOT_RUN:
            blocks.append(_OpenBlock(outside=guard, remaining=guard))
            guard = Guard(guard.reach, always=frozenset())
        elif command.name.startswith("end") and blocks:
            guard = blocks.pop().outside
        yield command, guard


def _branch_guards(condition: list[str]) -> tuple[Guard, Guard]:
    """Return the guard of the code that runs if `condition` is true, and that if it is false."""
    if any(re.search("(?i)torch", word) for word in condition):
        answers = {release: _evaluate(condition, release) for release in EVERY}
    else:  # every release gives the same answer
        answers = dict.fromkeys(EVERY, _evaluate(condition, NEWEST))
    return _guard_of_branch(answers, Answer.YES), _guard_of_branch(answers, Answer.NO)


def _guard_of_branch(answers: dict[TorchVersion, Answer], taken_on: Answer) -> Guard:
    """Return the guard of the branch that runs on YES, or on NO, given each release's answer."""
    always = _releases_that_answer(answers, taken_on)
    certain = always | _releases_that_answer(answers, Answer.EITHER)
    possible = certain | _releases_that_answer(answers, Answer.UNREADABLE)
    return Guard(Reach(possible, certain), always)


def _releases_that_answer(answers: dict[TorchVersion, Answer], wanted: Answer) -> Releases:
    return frozenset(release for release, answer in answers.items() if answer is wanted)


def _evaluate(condition: list[str], release: TorchVersion) -> Answer:
    """Evaluate the arguments of an `if` for one release of torch."""
    if len(condition) > _LONGEST_CONDITION:
        return Answer.UNREADABLE
    for keyword, priority in _ANSWERS_BY_PRIORITY.items():
        operands = _split_at(keyword, condition)
        if len(operands) > 1:
            answers = [_evaluate(operand, release) for operand in operands]
            return min(answers, key=priority.index)
    match condition:
        case ["NOT", *operand]:
            answer = _evaluate(operand, release)
            return _NEGATED.get(answer, answer)
        case ["(", *inner, ")"]:
            return _evaluate(inner, release)
        case [variable, relation, bound]:
            if comparison := _compare_version(variable, relation, bound, release):
                return comparison
    if any(_ABOUT_A_VERSION.search(word) for word in condition):
        return Answer.UNREADABLE
    return Answer.EITHER


def _compare_version(name: str, relation: str, bound: str, release: TorchVersion) -> Answer | None:
    """Evaluate a test such as `Torch_VERSION VERSION_LESS 2.1`. Return None for any other kind."""
    variable = _VERSION_VARIABLE.fullmatch(name)
    compare = _COMPARISONS.get(relation.removeprefix("VERSION_"))
    if not (variable and compare and _VERSION_NUMBER.fullmatch(bound)):
        return None
    major, minor = release if variable["torch"] else (int(NVCC), 0)
    part = (variable["part"] or "").lower()
    if part == "major":
        actual = [major, 0, 0]
    elif part == "minor":
        actual = [minor, 0, 0]
    else:
        actual = [major, minor, 0]
    limit = [int(number) for number in bound.split(".")]
    while len(limit) < len(actual):
        limit.append(0)
    return Answer.YES if compare(actual, limit) else Answer.NO


def _split_at(keyword: str, condition: list[str]) -> list[list[str]]:
    """Split a condition at each `keyword` that is not in parentheses."""
    operands: list[list[str]] = [[]]
    depth = 0
    for word in condition:
        if word == "(":
            depth += 1
        elif word == ")":
            depth -= 1
        if word == keyword and depth == 0:
            operands.append([])
        else:
            operands[-1].append(word)
    return operands

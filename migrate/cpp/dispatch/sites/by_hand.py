"""Dispatches that a macro spells out itself, with `if` or `switch`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.core.lines import decode
from migrate.cpp.dispatch.dtype_lists import single_dtype
from migrate.cpp.syntax.calls import split

_LONGEST_SPELLING = 8  # in tokens
_LIKE_A_WRAPPER = re.compile(rb"(?!\w*CASE)[A-Z0-9_]*DISPATCH\w*")


class Branch(NamedTuple):
    """One dtype that the code tests for."""

    dtype: str
    is_taken: bool  # it leads to code for that dtype, and is no mere check
    selector: tuple[bytes, ...] = ()  # what an `if` compares it with


def is_named_like_a_wrapper(word: bytes) -> bool:
    return b"DISPATCH" in word and _LIKE_A_WRAPPER.fullmatch(word) is not None


def branches(name: bytes, words: Sequence[bytes]) -> Iterator[Branch]:
    """Those in `words`, which are the body of the macro `name`."""
    has_switch = b"switch" in words
    for at, word in enumerate(words):
        if word in (b"case", b"==", b"!="):
            yield from _tested(words, at, is_named_like_a_wrapper(name))
        elif has_switch and b"CASE" in word and b"(" in words[at + 1 : at + 2]:
            for argument in split(words, range(at + 2, len(words)))[:2]:
                if dtype := single_dtype(decode(b"".join(words[argument.start : argument.stop]))):
                    yield Branch(dtype, True)


def has_a_case_for_a_parameter(words: Sequence[bytes], parameters: Sequence[bytes]) -> bool:
    return any(
        word == b"case" and words[at + 1] in parameters and _binds(words, at + 2)
        for at, word in enumerate(words[:-1])
    )


def _tested(words: Sequence[bytes], at: int, is_named: bool) -> Iterator[Branch]:
    for stop in range(at + 2, min(at + 2 + _LONGEST_SPELLING, len(words) + 1)):
        if dtype := single_dtype(decode(b"".join(words[at + 1 : stop]))):
            selector = _selector(words, at)
            opens_code = is_named and (words[at] == b"case" or bool(selector))
            yield Branch(
                dtype, words[at] != b"!=" and (opens_code or _binds(words, stop)), selector
            )
            return


def _selector(words: Sequence[bytes], operator: int) -> tuple[bytes, ...]:
    """What stands between `if (` and the operator, if that is all of one operand."""
    for at in reversed(range(operator)):
        if words[at] == b"if":
            return tuple(words[at + 2 : operator])
        if words[at] in (b";", b"{", b"}", b",", b"&&"):
            break
    return ()


def _binds(words: Sequence[bytes], at: int) -> bool:
    return not {b"using", b"typedef"}.isdisjoint(words[at : at + 3])

"""Dispatches that a macro spells out itself, with `if` or `switch`."""

import re
from typing import NamedTuple

from migrate.cpp.dispatch.dtype_lists import single_dtype
from migrate.cpp.syntax.brackets import macro_arguments
from migrate.cpp.syntax.words import Words, spelling, word_at, words_at

_LONGEST_SPELLING = 8  # of a dtype, in tokens
# Such as MY_DISPATCH_TYPES, but not MY_DISPATCH_CASE, which is only a part of a dispatch.
_DISPATCH_NAME = re.compile(rb"(?!\w*CASE)[A-Z0-9_]*DISPATCH\w*")


class DtypeTest(NamedTuple):
    """One dtype that the code tests for."""

    dtype: str
    dispatches: bool  # it leads to code for that dtype, and is no mere check
    selector: tuple[bytes, ...] = ()  # what an `if` compares the dtype with


def is_named_like_a_dispatch(word: bytes) -> bool:
    """Tell whether a macro's name suggests a whole dispatch."""
    return b"DISPATCH" in word and _DISPATCH_NAME.fullmatch(word) is not None


def dtype_tests(macro: bytes, body: Words) -> list[DtypeTest]:
    """Return the tests for a dtype in the body of a macro: `case`, `==`, `!=` and case macros."""
    tests = []
    has_switch = b"switch" in body
    for index, word in enumerate(body):
        if word in (b"case", b"==", b"!="):
            if test := _test_at(macro, body, index):
                tests.append(test)
        elif has_switch and b"CASE" in word and word_at(body, index + 1) == b"(":
            # A case macro takes its dtype first, or after the kernel's name.
            for argument in macro_arguments(body, index + 1)[:2]:
                if dtype := single_dtype(spelling(words_at(body, argument))):
                    tests.append(DtypeTest(dtype, dispatches=True))
    return tests


def has_case_for_parameter(body: Words, parameters: Words) -> bool:
    """Tell whether a macro is like `#define ONE(DTYPE, T) case DTYPE: { using scalar_t = T; }`."""
    for index, word in enumerate(body):
        is_case = word == b"case" and word_at(body, index + 1) in parameters
        if is_case and _declares_type_alias(body, index + 2):
            return True
    return False


def _test_at(macro: bytes, body: Words, operator: int) -> DtypeTest | None:
    """Read the test of the `case`, `==` or `!=` at an index. Return None if no dtype follows."""
    start = operator + 1
    for stop in range(start + 1, min(start + _LONGEST_SPELLING, len(body)) + 1):
        dtype = single_dtype(spelling(body[start:stop]))
        if dtype is None:
            continue
        selector = _selector(body, operator)
        if body[operator] == b"!=":
            return DtypeTest(dtype, dispatches=False, selector=selector)
        is_branch = body[operator] == b"case" or bool(selector)
        is_announced = is_branch and is_named_like_a_dispatch(macro)
        dispatches = is_announced or _declares_type_alias(body, stop)
        return DtypeTest(dtype, dispatches, selector)
    return None


def _selector(body: Words, operator: int) -> tuple[bytes, ...]:
    """Return the words between `if (` and an operator, or none unless they are all one operand."""
    for index in reversed(range(operator)):
        if body[index] == b"if":
            return tuple(body[index + 2 : operator])
        if body[index] in (b";", b"{", b"}", b",", b"&&"):
            break
    return ()


def _declares_type_alias(body: Words, start: int) -> bool:
    """Tell whether the words from an index on are like `: { using` or `) { typedef`."""
    ahead = body[start : start + 3]
    return b"using" in ahead or b"typedef" in ahead

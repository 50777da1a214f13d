"""Taking what a rewrite is meant to change out of two expansions, to compare the rest.

Two rewrites mean to change a dispatch: adding a dtype, and moving to torch's header-only macros.
These functions work on the preprocessor's tokens, in which a dtype is one, such as `dtype:Half`.
"""

import re
from collections.abc import Collection

from migrate.core.errors import MigrateError
from migrate.core.lines import decode
from migrate.cpp.dispatch.dtype_lists import single_dtype
from migrate.cpp.syntax.brackets import closing_bracket
from migrate.cpp.syntax.words import has_sequence

# The header-only macros have no hook for selective builds, and throw another type. These
# definitions make the ordinary macros do the same.
AS_HEADER_ONLY = b"""\
#undef AT_PRIVATE_CHECK_SELECTIVE_BUILD
#define AT_PRIVATE_CHECK_SELECTIVE_BUILD(...)
#undef RECORD_KERNEL_FUNCTION_DTYPE
#define RECORD_KERNEL_FUNCTION_DTYPE(...)
#define TORCH_CHECK_NOT_IMPLEMENTED STD_TORCH_CHECK
"""
_DTYPE = b"dtype:"
_LONGEST_SPELLING = 6  # in tokens, as in `:: at :: ScalarType :: Half`
_FIRST_TOKEN_OF_A_DTYPE = re.compile(rb"::|torch|at|c10|ScalarType|k[A-Z]\w*|dtype:\w+")
_SWITCH_HEAD_LENGTH = 5  # the tokens of `switch ( name ) {`


def with_dtypes_by_name(tokens: list[bytes]) -> list[bytes]:
    """Make one token of each dtype that still has another spelling, such as a bare `kHalf`."""
    result = []
    index = 0
    while index < len(tokens):
        token, length = _read_dtype_or_token(tokens, index)
        result.append(token)
        index += length
    return result


def with_bare_bodies(tokens: list[bytes]) -> list[bytes]:
    """Turn each `return (body)();` into `return body();`, however many parentheses it has."""
    dropped: set[int] = set()
    for index, token in enumerate(tokens):
        if token != b"return" or not has_sequence(tokens, index + 1, [b"("]):
            continue
        opening = index + 1
        close = closing_bracket(tokens, opening)
        if not has_sequence(tokens, close + 1, [b"(", b")", b";"]):
            continue
        while has_sequence(tokens, opening, [b"("]) and closing_bracket(tokens, opening) == close:
            dropped.update((opening, close))
            opening += 1
            close -= 1
    return [token for index, token in enumerate(tokens) if index not in dropped]


def without_added_case(tokens: list[bytes], markers: Collection[bytes], dtype: str) -> list[bytes]:
    """Remove the last case from each switch that follows one of the `markers`.

    Raises MigrateError unless that is a new case for `dtype`, and otherwise like the others.
    """
    tokens = list(tokens)
    marker_indices = [index for index, token in enumerate(tokens) if token in markers]
    # The inner switches go first, so that the bodies of an outer one can be compared.
    for marker_index in reversed(marker_indices):
        cases = _cases_of_next_switch(tokens, marker_index)
        _check_added_case([tokens[case] for case in cases], dtype)
        del tokens[cases[-1]]
    return tokens


def _check_added_case(cases: list[list[bytes]], dtype: str) -> None:
    """Raise MigrateError unless the last case is the one before it, with a new `dtype` put in."""
    labels = [case[1] for case in cases]
    *old_labels, last_label = labels
    added_label = _DTYPE + dtype.encode()
    if not old_labels or last_label != added_label or added_label in old_labels:
        listed = decode(b" ".join(labels).replace(_DTYPE, b""))
        raise MigrateError(f"the cases are {listed}, and not the old ones plus {dtype}")

    model, added = cases[-2:]
    substitutions = {(old, new) for old, new in zip(model, added, strict=False) if old != new}
    if len(model) != len(added) or substitutions != {(old_labels[-1], added_label)}:
        raise MigrateError(f"the case for {dtype} does not have the body of the others")


def _cases_of_next_switch(tokens: list[bytes], start: int) -> list[slice]:
    """Return where each `case DTYPE: {...}` is in the first switch from `start` on.

    Raises MigrateError unless it has at least one, and has nothing else before its `default`.
    """
    try:
        index = tokens.index(b"switch", start) + _SWITCH_HEAD_LENGTH
    except ValueError:
        index = len(tokens)
    cases = []
    while _starts_dtype_case(tokens, index):
        brace = index + 3
        stop = closing_bracket(tokens, brace) + 1
        cases.append(slice(index, stop))
        index = stop
        if has_sequence(tokens, index, [b";"]):
            index += 1
    if not cases or not has_sequence(tokens, index, [b"default"]):
        text = decode(b" ".join(tokens[index : index + 3]))
        raise MigrateError(f"the cases cannot be read without the project's headers, at `{text}`")
    return cases


def _starts_dtype_case(tokens: list[bytes], index: int) -> bool:
    return (
        has_sequence(tokens, index, [b"case"])
        and has_sequence(tokens, index + 2, [b":", b"{"])
        and tokens[index + 1].startswith(_DTYPE)
    )


def _read_dtype_or_token(tokens: list[bytes], index: int) -> tuple[bytes, int]:
    """Return the dtype that starts at `index`, or else that token, and how many tokens it takes."""
    if _FIRST_TOKEN_OF_A_DTYPE.fullmatch(tokens[index]):
        for length in range(_LONGEST_SPELLING, 0, -1):
            spelling = b"".join(tokens[index : index + length]).replace(_DTYPE, b"at::k")
            if name := single_dtype(decode(spelling)):
                return _DTYPE + name.encode(), length
    return tokens[index], 1

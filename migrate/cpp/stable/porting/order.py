"""Keeping the order of evaluation, where a method becomes a function.

C++ evaluates `a` before `b` in `a.f(b)`, and in either order in `f(a, b)`. That matters where one
of them changes something that the other reads.
"""

import re

from migrate.cpp.stable.porting.draft import Draft
from migrate.cpp.stable.reading.source import Source

_RANDOM_FACTORY = re.compile(rb"rand(n|int)?(_like)?")
_CHANGES_IN_PLACE = re.compile(rb"\w+_")
_CHANGES_SHAPE = re.compile(rb"(resize|resize_as|squeeze|unsqueeze|transpose|t)_")
_GENERATOR = b"torch's generator"  # stands beside the names of variables


def check_order(draft: Draft, first: range, second: range) -> None:
    """Record a blocker if the result depends on which of two runs of tokens is evaluated first."""
    source = draft.source
    clashes = _changed_by(source, first, _CHANGES_IN_PLACE) & _read_by(source, second)
    # The first is the tensor to be worked on, such as `x[i]`, which is the same whatever its data.
    clashes |= _changed_by(source, second, _CHANGES_SHAPE) & _read_by(source, first)
    if clashes:
        reason = (
            "once this is a function's call, its arguments are evaluated in any order, and one "
            "changes what another reads; put one in a statement of its own"
        )
        draft.block(first, reason)


def _changed_by(source: Source, tokens: range, methods: re.Pattern[bytes]) -> set[bytes]:
    """Return what some code may change: `i` in `i++`, torch's generator, and `x` in `x.t_()`.

    Of the last, only the `methods` that match count.
    """
    changed: set[bytes] = set()
    for index in tokens:
        word = source.word(index)
        is_called = source.word(index + 1) == b"("
        if word in (b"++", b"--"):
            neighbours = [i for i in (index - 1, index + 1) if source.is_identifier(i)]
            changed.update(source.word(i) for i in neighbours)
        elif is_called and _RANDOM_FACTORY.fullmatch(word):
            changed.add(_GENERATOR)
        elif is_called and methods.fullmatch(word) and source.tokens.is_member(index):
            changed.add(_variable_before(source, index))
    return changed


def _variable_before(source: Source, method: int) -> bytes:
    """Return the variable that a method's chain starts at: `x` for `x[0].t().zero_()`."""
    index = method - 2
    while index > 0:
        if source.word(index) in (b")", b"]"):
            index = source.nesting.opener(index) - 1
        elif source.tokens.is_member(index):
            index -= 2
        else:
            break
    return source.word(index)


def _read_by(source: Source, tokens: range) -> set[bytes]:
    """Return the names that some code reads. A lone name is only referred to, and not read."""
    if len(tokens) == 1:
        return set()
    names = {source.word(index) for index in tokens if source.is_identifier(index)}
    if any(_RANDOM_FACTORY.fullmatch(name) for name in names):
        names.add(_GENERATOR)
    return names

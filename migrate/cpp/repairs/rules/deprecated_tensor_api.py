"""Tensor methods and aliases that still compile, with a deprecation warning."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding
from migrate.core.version import TorchVersion
from migrate.cpp.model.fixes import fix_at, level_at
from migrate.cpp.model.meaning import joined, words_without
from migrate.cpp.model.names import is_from_outside, is_opened
from migrate.cpp.model.receivers import (
    FACTORIES,
    Receiver,
    method_calls,
    opening_of,
    receiver_of,
)
from migrate.cpp.model.unit import CppUnit
from migrate.releases.sets import EVERY

_SINCE, _DATA_PTR_SINCE = TorchVersion(1, 1), TorchVersion(1, 3)
_SAME = {
    b" type ( ) . is_cuda ": b" is_cuda ",
    b" type ( ) ) ": b" options ( ) ) ",
    b" data < ": b" data_ptr < ",
    b" IntList ": b" IntArrayRef ",
}


def invariant(unit: CppUnit) -> object:
    """The tokens, with every deprecated form written as its successor."""
    code = joined(words_without(unit, lambda header: False))
    for old, new in _SAME.items():
        code = code.replace(old, new).replace(old, new)  # two in a row share a space
    return code


def find(unit: CppUnit) -> Iterator[Finding]:
    tokens, word = unit.tokens, unit.tokens.word
    for index in method_calls(unit, b"type"):
        start = tokens.starts[index]
        if (word(index + 3), word(index + 4)) == (b".", b"is_cuda"):
            if not tokens.comments_in(start, tokens.starts[index + 4]):
                edit = Edit.delete(start, tokens.starts[index + 4])
                yield from _on_a_tensor(unit, index, ".type().is_cuda()", ".is_cuda()", edit)
        elif _is_options_argument(unit, index):
            edit = Edit(*tokens.span(index), b"options")
            yield from _on_a_tensor(unit, index, ".type() as options", ".options()", edit)
    for index in unit.indices_of(b"data"):
        member = index - (word(index - 1) == b"template")
        if word(member - 1) in (b".", b"->") and _has_one_template_argument(unit, index):
            edit = Edit(*tokens.span(index), b"data_ptr")
            yield from _on_a_tensor(
                unit, member, ".data<T>()", ".data_ptr<T>()", edit, _DATA_PTR_SINCE
            )
    for index in unit.indices_of(b"IntList"):
        if _is_torchs(unit, index) and _is_current(unit, index, _SINCE):
            fix = fix_at(unit, index, [Edit(*tokens.span(index), b"IntArrayRef")], _SINCE)
            message = "IntList is deprecated; use IntArrayRef"
            yield Finding(tokens.span(index), message, fix, subject="use")


def _on_a_tensor(
    unit: CppUnit, member: int, old: str, new: str, edit: Edit, since: TorchVersion = _SINCE
) -> Iterator[Finding]:
    if not _is_current(unit, member, since):
        return
    receiver = receiver_of(unit, member)
    if receiver is Receiver.UNKNOWN and new == ".is_cuda()" and not unit.declarations("is_cuda"):
        receiver = Receiver.TENSOR if unit.mentions_torch else receiver  # that pair shows one
    # Without torch in sight, an unknown receiver is some other library's.
    if receiver is Receiver.TENSOR or (receiver is Receiver.UNKNOWN and unit.mentions_torch):
        fix = fix_at(
            unit,
            member,
            [edit],
            since,
            None if receiver is Receiver.TENSOR else "the receiver is always a tensor",
        )
        yield Finding(unit.tokens.span(member), f"{old} is deprecated for a tensor; use {new}", fix)


def _is_current(unit: CppUnit, index: int, since: TorchVersion) -> bool:
    """Whether the token is compiled, and not only for a torch that lacks the successor."""
    is_fallback = unit.reach(index).is_fallback(since, unit.context.target)
    return not is_fallback and level_at(unit, index, EVERY) is not None


def _is_options_argument(unit: CppUnit, index: int) -> bool:
    """Whether it is the last argument of a factory, where scalar_type() would lose the device."""
    word = unit.tokens.word
    if word(index + 3) != b")":
        return False
    callee = opening_of(unit, index + 3) - 1
    if word(callee - 1) == b"::":
        return word(callee - 2) in (b"at", b"torch") and word(callee) in FACTORIES
    return word(callee).startswith(b"new_") and word(callee).removeprefix(b"new_") in FACTORIES


def _has_one_template_argument(unit: CppUnit, index: int) -> bool:
    """Whether it is `data<T>()`, and not the comparison `data < b`."""
    following = unit.words(range(index + 1, index + 12))
    if following[:1] != [b"<"] or b">" not in following:
        return False
    close = following.index(b">")
    is_type = all(word.replace(b"_", b"").isalnum() or word == b"::" for word in following[1:close])
    return close > 1 and is_type and following[close + 1 : close + 3] == [b"(", b")"]


def _is_torchs(unit: CppUnit, index: int) -> bool:
    """Whether the IntList at `index` is the alias of torch's."""
    word = unit.tokens.word
    if word(index - 1) == b"::":
        return word(index - 2) in (b"at", b"c10", b"torch") and not unit.tokens.is_pasted(index)
    return is_from_outside(unit, index) and is_opened(unit, "IntList")

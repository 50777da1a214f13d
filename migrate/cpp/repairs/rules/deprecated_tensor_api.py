"""Tensor methods and aliases that still compile, with a deprecation warning.

They are `.type().is_cuda()`, `.type()` as the options of a new tensor, `.data<T>()` and `IntList`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.finding import Finding
from migrate.core.version import TorchVersion
from migrate.cpp.model.comparable import comparable_words, joined
from migrate.cpp.model.fixes import fix_at, is_fallback, level_at
from migrate.cpp.model.names import is_brought_in_from_torch, is_from_outside
from migrate.cpp.model.receivers import Receiver, method_calls, receiver_of
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import list_items, opening_bracket
from migrate.cpp.syntax.words import has_sequence, words_at
from migrate.releases.sets import EVERY


class _Successor(NamedTuple):
    """A deprecated form and the one to write in its place, as a message shows them."""

    old: str
    new: str
    since: TorchVersion  # the first release with the new form


_IS_CUDA = _Successor(".type().is_cuda()", ".is_cuda()", TorchVersion(1, 1))
_OPTIONS = _Successor(".type() as options", ".options()", TorchVersion(1, 1))
_DATA_PTR = _Successor(".data<T>()", ".data_ptr<T>()", TorchVersion(1, 3))
_INT_ARRAY_REF = _Successor("IntList", "IntArrayRef", TorchVersion(1, 1))

# The same pairs as tokens, for the self-check.
_NEW_TOKENS = {
    b" type ( ) . is_cuda ": b" is_cuda ",
    b" type ( ) ) ": b" options ( ) ) ",
    b" data < ": b" data_ptr < ",
    b" IntList ": b" IntArrayRef ",
}
# The functions that make a tensor, and take its options last.
_FACTORIES = frozenset(
    {"empty", "full", "ones", "rand", "randint", "randn", "zeros"}
    | {"empty_like", "full_like", "ones_like", "rand_like", "randint_like", "randn_like"}
    | {"zeros_like", "arange", "eye", "from_blob", "linspace", "logspace", "tensor"}
)
_LONGEST_DATA_CALL = 11  # tokens in `<T>()`


def invariant(unit: CppUnit) -> object:
    """Return the tokens, with every deprecated form written as its successor."""
    code = joined(comparable_words(unit))
    for old, new in _NEW_TOKENS.items():
        code = code.replace(old, new).replace(old, new)  # two in a row share a space
    return code


def find(unit: CppUnit) -> Iterator[Finding]:
    yield from _type_calls(unit)
    yield from _data_calls(unit)
    yield from _int_lists(unit)


def _type_calls(unit: CppUnit) -> Iterator[Finding]:
    """Report each `x.type().is_cuda()`, and each `x.type()` that gives a new tensor its options."""
    tokens = unit.tokens
    for index in method_calls(unit, b"type"):
        after_call = index + 3
        if has_sequence(tokens.words, after_call, [b".", b"is_cuda"]):
            successor = _IS_CUDA
            edit = Edit.delete(tokens.starts[index], tokens.starts[after_call + 1])
            if tokens.comments_in(edit.start, edit.end):
                continue
        elif _closes_factory_call(unit, after_call):
            # Not scalar_type(), which would lose the device.
            successor = _OPTIONS
            edit = Edit(*tokens.span(index), b"options")
        else:
            continue
        if finding := _method_finding(unit, index, successor, edit):
            yield finding


def _data_calls(unit: CppUnit) -> Iterator[Finding]:
    """Report each `x.data<T>()` and `x.template data<T>()`."""
    for index in unit.tokens.indices_of(b"data"):
        member = index
        if unit.tokens.word(index - 1) == b"template":
            member = index - 1
        if not unit.tokens.is_member(member) or not _is_called_with_a_type(unit, index):
            continue
        edit = Edit(*unit.tokens.span(index), b"data_ptr")
        if finding := _method_finding(unit, member, _DATA_PTR, edit):
            yield finding


def _int_lists(unit: CppUnit) -> Iterator[Finding]:
    """Report each use of torch's `IntList`."""
    old, new, since = _INT_ARRAY_REF
    for index in unit.tokens.indices_of(old.encode()):
        if _is_torchs_int_list(unit, index) and _can_have(unit, index, _INT_ARRAY_REF):
            span = unit.tokens.span(index)
            fix = fix_at(unit, index, [Edit(*span, new.encode())], since)
            yield Finding(span, f"{old} is deprecated; use {new}", fix, subject="use")


def _method_finding(
    unit: CppUnit, member: int, successor: _Successor, edit: Edit
) -> Finding | None:
    """Report the method that is named at the token `member`, if it may be called on a tensor."""
    if not _can_have(unit, member, successor):
        return None
    receiver = receiver_of(unit, member)
    if receiver is Receiver.OTHER:
        return None
    condition = None
    if receiver is Receiver.UNKNOWN:
        if not unit.mentions_torch:  # then it is some other library's
            return None
        # Only a tensor has that pair of methods, unless the project has an `is_cuda` of its own.
        is_shown_by_methods = successor is _IS_CUDA and not unit.declarations("is_cuda")
        if not is_shown_by_methods:
            condition = "the receiver is always a tensor"
    fix = fix_at(unit, member, [edit], successor.since, condition)
    message = f"{successor.old} is deprecated for a tensor; use {successor.new}"
    return Finding(unit.tokens.span(member), message, fix)


def _can_have(unit: CppUnit, index: int, successor: _Successor) -> bool:
    """Tell whether a token is compiled, and not only for a torch that lacks the successor."""
    if is_fallback(unit, index, successor.since):
        return False
    return level_at(unit, index, EVERY) is not None


def _closes_factory_call(unit: CppUnit, index: int) -> bool:
    """Tell whether a token is the `)` of a call such as `at::zeros(...)` or `x.new_zeros(...)`."""
    tokens = unit.tokens
    if tokens.word(index) != b")":
        return False
    callee = opening_bracket(tokens.words, index) - 1
    name = tokens.name(callee)
    if tokens.word(callee - 1) == b"::":
        return tokens.word(callee - 2) in (b"at", b"torch") and name in _FACTORIES
    return name.startswith("new_") and name.removeprefix("new_") in _FACTORIES


def _is_called_with_a_type(unit: CppUnit, index: int) -> bool:
    """Tell whether `<T>()` follows a token, where `T` is a plain type. `data < b` compares."""
    following = unit.words(range(index + 1, index + 1 + _LONGEST_DATA_CALL))
    if not has_sequence(following, 0, [b"<"]):
        return False
    arguments = list_items(following, 0)
    if len(arguments) != 1 or not arguments[0]:
        return False
    type_words = words_at(following, arguments[0])
    is_plain = all(word == b"::" or word.replace(b"_", b"").isalnum() for word in type_words)
    return is_plain and has_sequence(following, arguments[0].stop, [b">", b"(", b")"])


def _is_torchs_int_list(unit: CppUnit, index: int) -> bool:
    """Tell whether the `IntList` at a token is torch's alias, and not a type of the project's."""
    tokens = unit.tokens
    if tokens.word(index - 1) == b"::":
        return tokens.word(index - 2) in (b"at", b"c10", b"torch") and not tokens.is_pasted(index)
    return is_from_outside(unit, index) and is_brought_in_from_torch(unit, "IntList")

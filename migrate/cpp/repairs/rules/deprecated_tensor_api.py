"""Tensor methods and aliases that still compile, with a deprecation warning.

They are `.type().is_cuda()`, `.type().scalarType()`, `.type()` as the options of a new tensor,
`.data<T>()` and `IntList`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.finding import Finding
from migrate.core.version import TorchVersion
from migrate.cpp.model.comparable import comparable_words, joined
from migrate.cpp.model.evidence import Swap
from migrate.cpp.model.fixes import fix_at, is_fallback, level_at
from migrate.cpp.model.names import (
    is_brought_in_from_torch,
    is_from_outside,
    is_inside_a_name,
    using_declaration_at,
)
from migrate.cpp.model.receivers import (
    Receiver,
    is_sure_tensor,
    may_have_own_method,
    method_calls,
    receiver_of,
)
from migrate.cpp.model.scopes import hiding_namespace
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import closing_bracket, list_items, opening_bracket
from migrate.cpp.syntax.words import has_sequence, is_name, words_at
from migrate.releases.sets import EVERY


class _Successor(NamedTuple):
    """A deprecated form and the one to write in its place, as a message shows them."""

    old: str
    new: str
    since: TorchVersion  # the first release with the new form
    swap: Swap = Swap()  # the two as a script would spell them, if they can be searched for


_IS_CUDA = _Successor(".type().is_cuda()", ".is_cuda()", TorchVersion(1, 1))
_SCALAR_TYPE = _Successor(".type().scalarType()", ".scalar_type()", TorchVersion(1, 1))
_OPTIONS = _Successor(".type() as options", ".options()", TorchVersion(1, 1))
_DATA_PTR = _Successor(
    ".data<T>()", ".data_ptr<T>()", TorchVersion(1, 3), Swap("data<", "data_ptr")
)
_INT_ARRAY_REF = _Successor(
    "IntList", "IntArrayRef", TorchVersion(1, 1), Swap("IntList", "IntArrayRef")
)
# By the method that is called on what `type()` gives.
_SHORTCUTS = {b"is_cuda": _IS_CUDA, b"scalarType": _SCALAR_TYPE}

# The same pairs as tokens, for the self-check.
_NEW_TOKENS = {
    b" type ( ) . is_cuda ": b" is_cuda ",
    b" type ( ) . scalarType ": b" scalar_type ",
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
# `x.options().device(x.device().type())`, and `using IntList = c10::IntArrayRef`.
_ON_CURRENT_DEVICE = re.compile(
    rb"(?<=[ ])(?P<options>(?P<tensor>\w+ (?:\.|->)) options \( \)) \. device "
    rb"\( (?P=tensor) device \( \) \. (?:type|options) \( \) \)"
)
_ALIAS = re.compile(rb"using IntArrayRef = (?=(?::: )?\w+ :: IntArrayRef )")
_USING_INT_LIST = rb"\busing\s(?:[\w:,\s]+::IntList\b|\s*IntList\s*=)"
_HANDLER = rb"\bcatch\s*\("
_BEFORE_A_VALUE = (b"==", b"!=", b"case", b"return", b"?")
_LONGEST_DATA_CALL = 11  # tokens in `<T>()`


def invariant(unit: CppUnit) -> object:
    """Return the tokens, with every deprecated form written as its successor."""
    code = joined(comparable_words(unit))
    for old, new in _NEW_TOKENS.items():
        code = code.replace(old, new).replace(old, new)  # two in a row share a space
    code = _ON_CURRENT_DEVICE.sub(rb"\g<options>", code)
    return _ALIAS.sub(b"using ", code)


def find(unit: CppUnit) -> Iterator[Finding]:
    yield from _type_calls(unit)
    yield from _data_calls(unit)
    yield from _int_lists(unit)


def _type_calls(unit: CppUnit) -> Iterator[Finding]:
    """Report each `x.type()` that leads to another method, or gives a new tensor its options."""
    tokens = unit.tokens
    for index in method_calls(unit, b"type"):
        after_call = index + 3
        method = after_call + 1
        finding = None
        if tokens.word(after_call) == b"." and tokens.word(method) in _SHORTCUTS:
            successor = _SHORTCUTS[tokens.word(method)]
            new_method = successor.new.strip(".()").encode()
            edit = Edit(tokens.starts[index], tokens.ends[method], new_method)
            condition = None
            if successor is _IS_CUDA and unit.is_compiled_with(_HANDLER):
                condition = "no handler counts on the old form to throw for an undefined tensor"
            if not tokens.comments_in(edit.start, edit.end):
                finding = _method_finding(unit, index, successor, [edit], condition)
        elif _is_last_argument_of_factory(unit, index):
            finding = _options_finding(unit, index)
        if finding:
            yield finding


def _options_finding(unit: CppUnit, index: int) -> Finding | None:
    """Report the `type()` at a token, which stands for a dtype and a kind of device.

    scalar_type() would lose the device. options() alone would add the tensor's own GPU, where
    `type()` means the current one, so the safe fix takes that away again.
    """
    tokens = unit.tokens
    is_plain_name = is_name(tokens.word(index - 2)) and tokens.word(index - 3) in (b"(", b",")
    if not is_plain_name or tokens.word(index - 2) in unit.parameters_at(index):
        # Such a receiver cannot be written twice.
        edit = Edit(*tokens.span(index), b"options")
        condition = "the new tensor may be on this tensor's GPU, and not on the current one"
        return _method_finding(unit, index, _OPTIONS, [edit], condition)
    tensor = tokens.word(index - 2) + tokens.word(index - 1)
    edits = [
        Edit.insert(tokens.starts[index], b"options().device(%sdevice()." % tensor),
        Edit.insert(tokens.ends[index + 2], b")"),
    ]
    return _method_finding(unit, index, _OPTIONS, edits)


def _data_calls(unit: CppUnit) -> Iterator[Finding]:
    """Report each `x.data<T>()` and `x.template data<T>()`."""
    for index in unit.tokens.indices_of(b"data"):
        member = index
        if unit.tokens.word(index - 1) == b"template":
            member = index - 1
        if not unit.tokens.is_member(member) or not _is_called_with_a_type(unit, index):
            continue
        edit = Edit(*unit.tokens.span(index), b"data_ptr")
        if finding := _method_finding(unit, member, _DATA_PTR, [edit]):
            yield finding


def _int_lists(unit: CppUnit) -> Iterator[Finding]:
    """Report each use of torch's `IntList`."""
    old, new, since, swap = _INT_ARRAY_REF
    for index in unit.tokens.indices_of(old.encode()):
        if not _is_torchs_int_list(unit, index) or not _can_have(unit, index, _INT_ARRAY_REF):
            continue
        span = unit.tokens.span(index)
        edits = [Edit(*span, new.encode())]
        keyword = using_declaration_at(unit, index)
        if keyword is not None:  # any file may rely on the name that this declares, so that stays
            edits.append(Edit.insert(unit.tokens.ends[keyword], b" IntList ="))
        if keyword is not None and b"," in unit.words(range(keyword, index + 2)):
            yield Finding.note(span, f"{old} is deprecated; use {new}", subject="use")
            continue
        is_bare = unit.tokens.word(index - 1) != b"::"
        condition = None
        if unit.declarations(old) or (is_bare and unit.may_see_other_libraries):
            condition = f"this {old} is torch's"
        fix = fix_at(unit, index, edits, since, condition, swap)
        yield Finding(span, f"{old} is deprecated; use {new}", fix, subject="use")


def _method_finding(
    unit: CppUnit,
    member: int,
    successor: _Successor,
    edits: list[Edit],
    condition: str | None = None,
) -> Finding | None:
    """Report the method that is named at the token `member`, if it may be called on a tensor."""
    if not _can_have(unit, member, successor):
        return None
    receiver = receiver_of(unit, member)
    if receiver is Receiver.OTHER:
        return None
    if receiver is Receiver.UNKNOWN and not unit.mentions_torch:  # it is some other library's
        return None
    if not is_sure_tensor(unit, member) and not _is_shown_by_methods(unit, successor):
        condition = "the receiver is always a tensor"
    fix = fix_at(unit, member, edits, successor.since, condition, successor.swap)
    message = f"{successor.old} is deprecated for a tensor; use {successor.new}"
    return Finding(unit.tokens.span(member), message, fix)


def _is_shown_by_methods(unit: CppUnit, successor: _Successor) -> bool:
    """Tell whether the old form is a pair of methods that only a tensor has in this project."""
    own = [*unit.declarations("type"), *unit.includers.declarations("type")]
    if any(declaration.kind == "function" for declaration in own):
        return False
    if unit.may_see_other_libraries or may_have_own_method(unit, b"type"):
        return False
    for method, shortcut in _SHORTCUTS.items():
        if shortcut is successor:
            name = method.decode()
            return not unit.declarations(name) and not unit.includers.declarations(name)
    return False


def _can_have(unit: CppUnit, index: int, successor: _Successor) -> bool:
    """Tell whether a token is compiled, and not only for a torch that lacks the successor."""
    if is_fallback(unit, index, successor.since):
        return False
    return level_at(unit, index, EVERY) is not None


def _is_last_argument_of_factory(unit: CppUnit, method: int) -> bool:
    """Tell whether `x.type()` is all of the last argument of the like of `at::zeros`."""
    tokens = unit.tokens
    close = method + 3
    if tokens.word(close) != b")":
        return False
    opening = opening_bracket(tokens.words, close)
    if opening < 0 or not _is_chain(unit, list_items(tokens.words, opening)[-1]):
        return False
    callee = opening - 1
    name = tokens.name(callee)
    if tokens.word(callee - 1) == b"::":
        return tokens.word(callee - 2) in (b"at", b"torch") and name in _FACTORIES
    is_a_factory = name.startswith("new_") and name.removeprefix("new_") in _FACTORIES
    if not is_a_factory or not tokens.is_member(callee):
        return False
    receiver = receiver_of(unit, callee)
    if receiver is Receiver.UNKNOWN:
        return not unit.declarations(name)
    return receiver is Receiver.TENSOR


def _is_chain(unit: CppUnit, expression: range) -> bool:
    """Tell whether an expression is like `a.b(c)[0]->d()`, with no operator outside brackets."""
    words = unit.tokens.words
    index = expression.start
    while index < expression.stop:
        if words[index] in (b"(", b"["):
            index = closing_bracket(words, index)
        elif not is_name(words[index]) and words[index] not in (b".", b"->", b"::"):
            return False
        index += 1
    return True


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
    if tokens.word(index - 1) != b"::":
        is_declared_by_using = unit.mentions(_USING_INT_LIST) or unit.includers.mention(
            _USING_INT_LIST
        )
        if is_declared_by_using or not is_from_outside(unit, index):
            return False
        is_a_value = tokens.word(index - 1) in _BEFORE_A_VALUE or tokens.word(index + 1) in (
            b"==",
            b"!=",
        )
        if is_a_value and tokens.word(index + 1) not in (b"(", b"{"):  # as an enumerator is
            return False
        return is_brought_in_from_torch(unit, "IntList")
    namespace = tokens.name(index - 2)
    if namespace not in ("at", "c10", "torch") or tokens.is_pasted(index):
        return False
    return not is_inside_a_name(unit, index - 2) and not hiding_namespace(unit, namespace, index)

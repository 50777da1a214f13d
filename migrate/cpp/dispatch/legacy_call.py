"""A call of a legacy dispatch macro, split into its extra dtypes, TYPE, NAME and body."""

import re
from dataclasses import dataclass
from itertools import pairwise

from migrate.core.finding import Refusal
from migrate.core.lines import decode
from migrate.cpp.model.evidence import (
    Swap,
    doubt_about_name,
    doubt_about_project,
    doubt_about_spelling,
)
from migrate.cpp.model.macros import V2, V2_SINCE, Macro, names_relied_on
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import left_open
from migrate.cpp.syntax.calls import Call
from migrate.cpp.syntax.definitions import variadic_names


@dataclass(frozen=True, eq=False)
class LegacyCall:
    """The parts of `MACRO(extras..., TYPE, NAME, body)`. Each range holds token indices."""

    macro: Macro
    call: Call
    extras: list[range]  # the dtypes that it adds to those in the macro's name
    type_argument: range  # TYPE: the value that it switches on
    label: range  # NAME: what an error message calls the kernel
    body: range  # with any commas in it


def read_convertible(
    unit: CppUnit, macro: Macro, call: Call | Refusal, redefinitions: dict[str, str]
) -> LegacyCall | Refusal:
    """Return the parts of a call that V2 can replace, or why it cannot.

    `redefinitions` says where the project defines any of torch's macros itself.
    """
    if redefinitions:
        for name in names_relied_on(macro):
            if name in redefinitions:
                place = redefinitions[name]
                return Refusal(f"{place} redefines {name}, so V2 could dispatch differently")
    return read_legacy(unit, macro, call)


def doubt_about_conversion(unit: CppUnit, legacy: LegacyCall) -> str | None:
    """Return what must hold for V2 to do what a legacy call does, or None if that is shown."""
    for argument in legacy.macro.v2:  # the dtypes and groups of dtypes that the new call lists
        if "::" not in argument:  # a group, which is among the macros below
            continue
        if doubt := doubt_about_name(unit, legacy.call.name, argument, V2_SINCE):
            return doubt
    # The names that go and come, which the project must not redefine or search for.
    swap = Swap(legacy.macro.name, V2, frozenset(names_relied_on(legacy.macro)))
    return doubt_about_spelling(unit, legacy.call.name) or doubt_about_project(unit, swap)


def read_legacy(unit: CppUnit, macro: Macro, call: Call | Refusal) -> LegacyCall | Refusal:
    """Return the parts of a call, or why they cannot be told apart or moved."""
    if isinstance(call, Refusal):
        return call
    arguments = call.arguments(at_most=macro.argument_count)
    if refusal := _why_not_split(unit, macro, call, arguments):
        return refusal
    *extras, type_argument, label, body = arguments
    legacy = LegacyCall(macro, call, extras, type_argument, label, body)
    return _why_not_moved(unit, legacy) or legacy


def _why_not_split(
    unit: CppUnit, macro: Macro, call: Call, arguments: list[range]
) -> Refusal | None:
    """Return why a call's arguments may not be those that its macro takes, or None if they are."""
    expected = macro.argument_count
    before_body = arguments[: expected - 1]
    head = range(call.inside.start, before_body[-1].stop)
    if _has_jinja_statement(unit, call):
        return Refusal("the call holds template syntax, so it is not C++ yet")
    if not call.define and unit.directives.between(call.name, head.stop):
        return Refusal(
            "a preprocessor directive chooses among the arguments, so they cannot be moved"
        )
    if variadic_names(unit.tokens, call.define).intersection(unit.words(head)):
        return Refusal(
            "variadic arguments supply the dtype or the name, so AT_WRAP has nowhere to go"
        )
    if len(arguments) < expected or not all(arguments):
        return Refusal(f"{macro.name} takes {expected} arguments, and this call has fewer")
    if not all(_is_whole_expression(unit.words(argument)) for argument in before_body):
        return Refusal(
            f"the arguments before the body are not the {len(before_body)} that {macro.name} takes"
        )
    return None


def _why_not_moved(unit: CppUnit, legacy: LegacyCall) -> Refusal | None:
    """Return why a call's parts would mean something else in a V2 call, or None if they do not."""
    if any(unit.holds_dispatch(extra) for extra in legacy.extras):
        return Refusal("an extra dtype holds another dispatch")
    if b"##" in (unit.tokens.word(legacy.body[0]), unit.tokens.word(legacy.body[-1])):
        return Refusal("the body is pasted with ##, which does not work inside AT_WRAP")
    new_names = re.findall(r"\w+", " ".join([V2, "AT_WRAP", *legacy.macro.v2]))
    for parameter in unit.parameters_at(legacy.call.name):
        name = decode(parameter)
        if name in new_names:
            return Refusal(f"the parameter `{name}` of the #define would capture a part of V2")
    return None


def _has_jinja_statement(unit: CppUnit, call: Call) -> bool:
    """Tell whether a call holds Jinja's `{%`. No C++ has these two tokens in a row."""
    if b"{%" not in unit.text_of(call.tokens):
        return False
    return (b"{", b"%") in pairwise(unit.words(call.tokens))


def _is_whole_expression(words: list[bytes]) -> bool:
    """Tell whether an argument is neither a piece of a lambda nor Jinja's `{{ placeholder }}`."""
    if left_open(words, b"[") or left_open(words, b"{"):
        return False
    is_uncalled_lambda = words[0] == b"[" and words[-1] != b")"
    return words[0] != b"{" and not is_uncalled_lambda

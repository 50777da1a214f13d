"""A legacy dispatch call, split into extra dtypes, TYPE, NAME and body."""

import re
from dataclasses import dataclass
from itertools import pairwise

from migrate.core.finding import Refusal
from migrate.core.lines import decode
from migrate.cpp.model.macros import V2, Macro, names_relied_on
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call


@dataclass(frozen=True, eq=False)
class LegacyCall:
    macro: Macro
    call: Call
    extras: list[range]
    dtype: range
    label: range
    body: range


def examined(
    unit: CppUnit, macro: Macro, call: Call | Refusal, definers: dict[str, str]
) -> LegacyCall | Refusal:
    """The parts of a call that V2 can replace. `definers` are the project's own #defines."""
    for name in names_relied_on(macro) if definers else ():
        if name in definers:
            return Refusal(f"{definers[name]} redefines {name}, so V2 could dispatch differently")
    return call if isinstance(call, Refusal) else parts_of(unit, macro, call)


def parts_of(unit: CppUnit, macro: Macro, call: Call) -> LegacyCall | Refusal:
    """The parts of `call`, or the reason why they cannot be told apart."""
    arguments = call.arguments(most=macro.extras + 3)
    head = arguments[: macro.extras + 2]
    if _has_template_statement(unit, call):
        return Refusal("the call holds template syntax, so it is not C++ yet")
    if not call.define and unit.directives.between(call.name, head[-1].stop):
        return Refusal(
            "a preprocessor directive chooses among the arguments, so they cannot be moved"
        )
    head_words = unit.words(range(call.name + 2, head[-1].stop))
    if variadic_names(unit, call).intersection(head_words):
        return Refusal(
            "variadic arguments supply the dtype or the name, so AT_WRAP has nowhere to go"
        )
    if len(arguments) < macro.extras + 3 or not all(arguments):
        return Refusal(f"{macro.name} takes {macro.extras + 3} arguments, and this call has fewer")
    if not all(_is_whole_expression(unit.words(argument)) for argument in head):
        return Refusal(
            f"the arguments before the body are not the {len(head)} that {macro.name} takes"
        )
    *extras, dtype, label, body = arguments
    if any(index in unit.dispatches for extra in extras for index in extra):
        return Refusal("an extra dtype holds another dispatch")
    if b"##" in (unit.tokens.word(body.start), unit.tokens.word(body.stop - 1)):
        return Refusal("the body is pasted with ##, which does not work inside AT_WRAP")
    written = re.findall(rb"\w+", " ".join([V2, "AT_WRAP", *macro.v2]).encode())
    for name in (name for name in unit.parameters_at(call.name) if name in written):
        return Refusal(f"the parameter `{decode(name)}` of the #define would capture a part of V2")
    return LegacyCall(macro, call, extras, dtype, label, body)


def _has_template_statement(unit: CppUnit, call: Call) -> bool:
    """Whether the call holds Jinja's `{%`. No C++ has these two tokens in a row."""
    tokens = range(call.name, call.close)
    is_in_text = b"{%" in unit.text[slice(*unit.tokens.extent(tokens))]
    return is_in_text and (b"{", b"%") in pairwise(unit.words(tokens))


def variadic_names(unit: CppUnit, call: Call) -> set[bytes]:
    """The words that stand for any number of arguments in the #define around `call`."""
    words = call.define.words if call.define and unit.parameters_at(call.name) else ()
    head = words[: words.index(b")")] if words else ()
    # GNU's `#define F(rest...)` gives the variadic parameter a name.
    named = {head[-2]} - {b",", b"("} if head[-1:] == (b"...",) else set()
    return {b"__VA_ARGS__", b"__VA_OPT__", *named}


def _is_whole_expression(words: list[bytes]) -> bool:
    """Whether it is neither a piece of a lambda nor a template's `{{ placeholder }}`."""
    balanced = words.count(b"[") == words.count(b"]") and words.count(b"{") == words.count(b"}")
    is_lambda = words[0] == b"[" and words[-1] != b")"
    return balanced and words[0] != b"{" and not is_lambda

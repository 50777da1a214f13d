"""A file's tokens with the cases of each dispatch by name, whichever macro it is written with."""

from collections.abc import Mapping

from migrate.core.finding import Refusal
from migrate.core.lines import decode
from migrate.cpp.dispatch.dtype_lists import members_of
from migrate.cpp.dispatch.v2_call import has_comma, is_wrapped
from migrate.cpp.model import macros
from migrate.cpp.model.meaning import blank, joined, words_without
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call, delimit

_LEADING = {macros.V2: 0, macros.HEADER_ONLY_V2: 0, macros.HEADER_ONLY_TEMPLATE: 2}


def cases_meaning(unit: CppUnit, headers: set[str], added: Mapping[int, str]) -> bytes:
    """Without the includes of `headers`, or a call's last case if that is its `added`."""
    words = words_without(unit, headers.__contains__)
    for index, call in unit.dispatches.items():
        name = decode(unit.tokens.word(index))
        if isinstance(call, Refusal):
            continue
        if name in macros.SWITCHES and index in added:
            _drop_the_case(unit, call, added[index], words)
        elif (cases := _reduced(unit, name, call, words)) is not None:
            if cases[-1:] == [added.get(index)]:
                cases.pop()
            words[call.close] = "|".join(cases).encode() + words[call.close]
    return joined(words)


def _reduced(unit: CppUnit, name: str, call: Call, words: list[bytes]) -> list[str] | None:
    """The call's cases. In `words`, it is left with its TYPE, its NAME and its bare body."""
    if macro := macros.LEGACY.get(name):
        arguments = call.arguments(most=macro.extras + 3)
        listed, parts = arguments[: macro.extras], arguments[macro.extras :]
    elif name in _LEADING:
        arguments = call.arguments()[_LEADING[name] :]
        listed, parts = arguments[3:], arguments[:3]
    else:
        return None
    if len(parts) < 3 or not all(parts):
        return None
    if name != macros.HEADER_ONLY_TEMPLATE:
        blank(words, call.name, parts[0].start)
        words[call.name] = b"dispatch("
    body = parts[2]
    blank(words, body.stop, call.close)
    is_protected = name != macros.V2 or b"__VA_ARGS__" not in unit.words(body)[:1]
    # THO_DISPATCH_V2 hands its body on unwrapped, so only plain parentheses protect a comma.
    if is_wrapped(unit, body, b"AT_WRAP") and (
        name != macros.HEADER_ONLY_V2 or not has_comma(unit, body[2:-1])
    ):
        blank(words, body.start, body.start + 2)
        blank(words, body.stop - 1, body.stop)
        body = body[2:-1]
    while is_wrapped(unit, body, b""):
        words[body.start] = words[body.stop - 1] = b""
        body = body[1:-1]
    names = [member.name for member in members_of(unit, listed)]
    return [*(macro.dtypes if macro else ()), *names, *["unprotected"] * (not is_protected)]


def _drop_the_case(unit: CppUnit, switch: Call, dtype: str, words: list[bytes]) -> None:
    inner = range(switch.name + 1, switch.close)
    last = max((at for at in inner if decode(words[at]) in macros.SINGLE_CASES), default=None)
    case = last and delimit(unit.tokens, unit.directives, [last])[last]
    if not isinstance(case, Call):
        return
    if [member.name for member in members_of(unit, case.arguments()[:1])] == [dtype]:
        blank(words, case.name, case.close + 1)

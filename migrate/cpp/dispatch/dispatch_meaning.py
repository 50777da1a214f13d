"""A file's tokens with legacy and V2 dispatches in one form, for the self-check."""

from migrate.core.lines import decode
from migrate.cpp.model import macros
from migrate.cpp.model.meaning import blank, joined, words_without
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call


def dispatch_meaning(unit: CppUnit) -> tuple[bytes, bool]:
    """Every token, with each dispatch as `(TYPE, NAME, body` and then its cases in order.

    With that goes whether the V2 header is there, or is still owed to a legacy call.
    """
    words = words_without(unit, macros.V2_HEADER.__eq__)
    names = {index: decode(unit.tokens.word(index)) for index in unit.dispatches}
    for index, call in unit.dispatches.items():
        if isinstance(call, Call) and names[index] in macros.LEGACY:
            _reduce_legacy(unit, call, macros.LEGACY[names[index]], words)
        elif isinstance(call, Call) and names[index] == macros.V2:
            _reduce_v2(unit, call, words)
    is_owed = not macros.LEGACY.keys().isdisjoint(names.values())
    return joined(words), is_owed or macros.V2_HEADER in unit.included


def _reduce_legacy(unit: CppUnit, call: Call, macro: macros.Macro, words: list[bytes]) -> None:
    arguments = call.arguments()
    if len(arguments) < macro.extras + 3:
        return
    extras = [b" ".join(unit.words(extra)) for extra in arguments[: macro.extras]]
    blank(words, call.name, arguments[macro.extras].start)
    words[call.name] = b"dispatch("
    words[call.close] = b"|".join([*_qualified(macro.dtypes), *extras, words[call.close]])


def _reduce_v2(unit: CppUnit, call: Call, words: list[bytes]) -> None:
    arguments = call.arguments()
    if len(arguments) < 4:
        return
    body = arguments[2]
    if any(index in unit.dispatches for index in range(body.stop, call.close)):
        return
    if unit.words(body)[:2] != [b"AT_WRAP", b"("] or unit.words(body)[-1] != b")":
        return
    cases = []
    for argument in arguments[3:]:
        match unit.words(argument):
            case [b"AT_EXPAND", b"(", group, b")"] if decode(group) in macros.GROUPS:
                cases += _qualified(macros.GROUPS[group.decode()].dtypes)
            case spelling:
                cases.append(b" ".join(spelling))
    blank(words, call.name, call.name + 2)
    blank(words, body.start, body.start + 2)
    blank(words, body.stop - 1, call.close)
    words[call.name] = b"dispatch("
    words[call.close] = b"|".join([*cases, words[call.close]])


def _qualified(dtypes: list[str]) -> list[bytes]:
    return [b"at :: k" + dtype.encode() for dtype in dtypes]

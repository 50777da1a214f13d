"""The *invariants* of the dispatch rules: values that the self-check compares around each fix.

Each invariant is the file's tokens, with its dispatches reduced to what they do. There are
three, as each kind of fix may change something else, and must be held to all the rest:

- `conversion_invariant`: a legacy call may become V2. Its cases keep their order and spelling.
- `v2_repair_invariant`: a V2 call's arguments may be moved, wrapped or dropped. Its set of dtypes
  stays.
- `cases_invariant`: a call may take another macro, respell its dtypes, and gain a given one.

They work on a list of `words`, one for each token, in which they blank and replace some.
"""

from collections.abc import Collection, Iterable, Mapping

from migrate.core.finding import Refusal
from migrate.core.lines import decode
from migrate.cpp.dispatch.dtype_lists import listed_dtypes
from migrate.cpp.dispatch.v2_call import V2Call, v2_arguments, v2_calls
from migrate.cpp.model import macros
from migrate.cpp.model.comparable import blank, comparable_words, joined
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import has_bare_comma, is_wrapped, unwrapped
from migrate.cpp.syntax.calls import Call
from migrate.cpp.syntax.definitions import VA_ARGS
from migrate.cpp.syntax.words import has_sequence

_ANY_DISPATCH = b"dispatch("  # takes the place of a macro's name and its parenthesis


def names_any_macro(unit: CppUnit, names: Collection[str]) -> bool:
    """Tell whether the file uses any of the dispatch macros `names`."""
    return any(unit.tokens.name(index) in names for index in unit.dispatches)


def is_v2_header_accounted_for(unit: CppUnit) -> bool:
    """Tell whether the file includes V2's header, or still has a legacy call that will bring it."""
    return macros.V2_HEADER in unit.included or names_any_macro(unit, macros.LEGACY)


def conversion_invariant(unit: CppUnit) -> tuple[bytes, bool]:
    """Write each legacy and V2 call as `dispatch(TYPE, NAME, body` and then its cases in order.

    The second value changes if a fix converts the last legacy call and forgets the header.
    """
    words = comparable_words(unit, lambda header: header == macros.V2_HEADER)
    for index, call in unit.dispatches.items():
        if isinstance(call, Refusal):
            continue
        name = unit.tokens.name(index)
        if name in macros.LEGACY:
            _reduce_legacy(unit, call, macros.LEGACY[name], words)
        elif name == macros.V2:
            _reduce_converted(unit, call, words)
    return joined(words), is_v2_header_accounted_for(unit)


def _reduce_legacy(unit: CppUnit, call: Call, macro: macros.Macro, words: list[bytes]) -> None:
    """Put a legacy call in the common form, unless it has too few arguments."""
    arguments = call.arguments()
    if len(arguments) < macro.argument_count:
        return
    cases = _as_constants(macro.dtypes)
    cases += [b" ".join(unit.words(extra)) for extra in arguments[: macro.extras]]
    blank(words, call.name, arguments[macro.extras].start)
    words[call.name] = _ANY_DISPATCH
    words[call.close] = b"|".join([*cases, words[call.close]])


def _reduce_converted(unit: CppUnit, call: Call, words: list[bytes]) -> None:
    """Put a V2 call in the common form, if it looks as a conversion would have written it."""
    arguments = call.arguments()
    if len(arguments) < 4:  # TYPE, NAME, the body and a dtype
        return
    body = arguments[2]
    if unit.holds_dispatch(range(body.stop, call.close)):
        return
    starts_wrap = has_sequence(unit.tokens.words, body.start, [b"AT_WRAP", b"("])
    if not starts_wrap or unit.tokens.word(body[-1]) != b")":
        return
    cases = []
    for argument in arguments[3:]:
        match unit.words(argument):
            case [b"AT_EXPAND", b"(", group, b")"] if decode(group) in macros.GROUPS:
                cases += _as_constants(macros.GROUPS[decode(group)].dtypes)
            case written:
                cases.append(b" ".join(written))
    blank(words, call.name, arguments[0].start)
    blank(words, body.start, body.start + 2)  # `AT_WRAP (`
    blank(words, body.stop - 1, call.close)  # its `)`, and the dtypes
    words[call.name] = _ANY_DISPATCH
    words[call.close] = b"|".join([*cases, words[call.close]])


def _as_constants(dtypes: Iterable[str]) -> list[bytes]:
    """Spell dtypes as a conversion writes them, with a space between tokens."""
    return [b"at :: k" + dtype.encode() for dtype in dtypes]


def v2_repair_invariant(unit: CppUnit, ignored_header: str | None = None) -> bytes:
    """Write each V2 call as its TYPE, its NAME, its bare body and the set of its dtypes."""
    words = comparable_words(unit, lambda header: header == ignored_header)
    for v2 in v2_calls(unit):
        blank(words, v2.call.inside.start, v2.type_argument.start)  # the misplaced dtypes
        body = _blank_wrapper(unit, words, v2.body, b"AT_WRAP")
        _blank_wrapper(unit, words, body)
        if v2.dtypes or not v2.has_unread_dtypes:
            _reduce_to_set(unit, v2, words)
        if v2.trailing_comma is not None:
            words[v2.trailing_comma] = b""
    return joined(words)


def _reduce_to_set(unit: CppUnit, v2: V2Call, words: list[bytes]) -> None:
    """Replace a call's list of dtypes by their sorted names, each once."""
    names = set()
    for dtype in listed_dtypes(unit, [*v2.misplaced, *v2.dtypes]):
        # A group that torch lacks is taken to mean the dtypes of its legacy namesake.
        if namesake := macros.legacy_namesake(dtype.name):
            names.update(namesake.dtypes)
        else:
            names.add(dtype.name)
    end = v2.call.close
    if v2.has_unread_dtypes and not v2.call.define:
        end = v2.dtypes[-1].stop  # what an #if adds to the list stays as it is written
    blank(words, v2.body.stop, end)
    words[v2.call.close] = "|".join(sorted(names)).encode() + words[v2.call.close]


def cases_invariant(
    unit: CppUnit, ignored_headers: Collection[str], added: Mapping[int, str]
) -> bytes:
    """Write each dispatch with the names of its cases, whichever macro it is written with.

    `added` has, by the token of a call's name, a dtype that is left out if it is the last case.
    """
    words = comparable_words(unit, lambda header: header in ignored_headers)
    for index, call in unit.dispatches.items():
        if isinstance(call, Refusal):
            continue
        if unit.tokens.name(index) in macros.SWITCHES:
            if index in added:
                _blank_last_case(unit, call, added[index], words)
            continue
        cases = _take_out_cases(unit, call, words)
        if cases and cases[-1] == added.get(index):
            cases.pop()
        words[call.close] = "|".join(cases).encode() + words[call.close]
    return joined(words)


def _take_out_cases(unit: CppUnit, call: Call, words: list[bytes]) -> list[str]:
    """Leave a call with its TYPE, its NAME and its bare body in `words`, and return its cases.

    A call of any other macro than a legacy or a V2 one, or with missing parts, stays and has none.
    """
    name = unit.tokens.name(call.name)
    cases: list[str] = []
    if macro := macros.LEGACY.get(name):
        arguments = call.arguments(at_most=macro.argument_count)
        listed = arguments[: macro.extras]
        parts = arguments[macro.extras :]
        cases += macro.dtypes
    elif name in (macros.V2, macros.HEADER_ONLY_V2, macros.HEADER_ONLY_TEMPLATE):
        arguments = v2_arguments(unit, call)
        parts = arguments[:3]
        listed = arguments[3:]
    else:
        return []
    if len(parts) < 3 or not all(parts):
        return []

    type_argument, _label, body = parts
    if name != macros.HEADER_ONLY_TEMPLATE:
        blank(words, call.name, type_argument.start)
        words[call.name] = _ANY_DISPATCH
    blank(words, body.stop, call.close)
    _blank_protection(unit, words, body, name)

    cases += [listed_dtype.name for listed_dtype in listed_dtypes(unit, listed)]
    # V2 takes all but the first argument in a bare __VA_ARGS__ for dtypes, so losing AT_WRAP shows.
    if name == macros.V2 and unit.tokens.word(body.start) == VA_ARGS:
        cases.append("unprotected")
    return cases


def _blank_protection(unit: CppUnit, words: list[bytes], body: range, macro: str) -> None:
    """Blank the AT_WRAP and the parentheses that protect the commas of a body from `macro`."""
    inside = unwrapped(unit.tokens.words, body, b"AT_WRAP")
    # THO_DISPATCH_V2 hands its body on unwrapped, so only plain parentheses protect a comma.
    if macro != macros.HEADER_ONLY_V2 or not has_bare_comma(unit.tokens.words, inside):
        body = _blank_wrapper(unit, words, body, b"AT_WRAP")
    while is_wrapped(unit.tokens.words, body):
        body = _blank_wrapper(unit, words, body)


def _blank_wrapper(unit: CppUnit, words: list[bytes], tokens: range, macro: bytes = b"") -> range:
    """Blank the `macro(` and `)` around `tokens`, if they are there, and return what is left.

    Without a macro, blank a plain pair of parentheses.
    """
    inside = unwrapped(unit.tokens.words, tokens, macro)
    blank(words, tokens.start, inside.start)
    blank(words, inside.stop, tokens.stop)
    return inside


def _blank_last_case(unit: CppUnit, switch: Call, dtype: str, words: list[bytes]) -> None:
    """Blank the last case of a switch, if it is the one for `dtype`."""
    case_names = [index for index in switch.tokens if decode(words[index]) in macros.SINGLE_CASES]
    if not case_names:
        return
    case = unit.call_at(case_names[-1])
    if isinstance(case, Refusal):
        return
    first_argument = case.arguments()[0]
    if [listed.name for listed in listed_dtypes(unit, [first_argument])] == [dtype]:
        blank(words, case.name, case.close + 1)

"""A hand-written V2 call, read tolerantly so that its mistakes can be named.

A right one is `AT_DISPATCH_V2(TYPE, NAME, AT_WRAP(body), dtypes...)`. A wrong one may have dtypes
before its body, or a body without AT_WRAP, which commas split into several arguments.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.core.finding import Finding, Fix, Level
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import level_at
from migrate.cpp.model.reach import reach_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import is_wrapped, left_open
from migrate.cpp.syntax.calls import Call
from migrate.cpp.syntax.definitions import variadic_names
from migrate.cpp.syntax.words import last_word
from migrate.project.unit import per_unit
from migrate.releases.reach import supported
from migrate.releases.sets import EVERY

# `AT_WRAP(`, or the `[` of a lambda, which may be in parentheses.
_START_OF_BODY = re.compile(r"AT_WRAP\(|\(*\[")
_USUAL_BODY_POSITION = 2


@dataclass(frozen=True)
class V2Call:
    """The parts of a call. Each range holds token indices."""

    call: Call
    is_header_only: bool  # it calls a THO_ macro
    misplaced: list[range]  # dtypes in front, where the legacy macros had them
    type_argument: range  # TYPE: the value that it switches on
    label: range  # NAME: what an error message calls the kernel
    body: range  # with its AT_WRAP, or with any commas that split it
    dtypes: list[range]  # the arguments after the body
    trailing_comma: int | None
    has_unread_dtypes: bool  # __VA_ARGS__ or an #if supplies some, so the list is not known whole
    extent: Span  # the text that tells this call from others: all before its body


class _DtypeList(NamedTuple):
    """What follows the body. The fields are those of `V2Call`."""

    dtypes: list[range]
    trailing_comma: int | None
    has_unread_dtypes: bool


@per_unit
def v2_calls(unit: CppUnit) -> Sequence[V2Call]:
    """Return the readable calls of both V2 macros that a supported torch compiles.

    A macro that the project defines itself is left out.
    """
    v2s = []
    for name in (macros.V2, macros.HEADER_ONLY_V2):
        calls = _compiled_calls(unit, name)
        if not calls or unit.redefinitions([name]):
            continue
        for call in calls:
            if v2 := read_v2(unit, call):
                v2s.append(v2)
    return v2s


def _compiled_calls(unit: CppUnit, name: str) -> list[Call]:
    """Return the calls of one macro that some supported release compiles."""
    releases = supported(unit.context.target)
    calls = []
    for index, call in unit.dispatches.items():
        if not isinstance(call, Call) or unit.tokens.name(index) != name:
            continue
        if reach_at(unit, index).possible & releases:
            calls.append(call)
    return calls


def mistake_finding(
    unit: CppUnit, v2: V2Call, span: Span, message: str, fix: Fix | None, *, breaks: bool = True
) -> Finding:
    """Report a mistake in a call. It `breaks` the build on any torch, or else is one of style."""
    level = level_at(unit, v2.call.name, EVERY) or Level.NOTE
    if not breaks:
        level = min(level, Level.WARNING)
    return Finding(span, message, fix, level, extent=v2.extent)


def can_edit_body(unit: CppUnit, v2: V2Call) -> bool:
    """Tell whether text can be added around the body: no directive ends or unbalances it."""
    if left_open(unit.words(v2.body), b"("):
        return False
    return unit.directives.containing(v2.body.stop - 1) == v2.call.define


def v2_arguments(unit: CppUnit, call: Call) -> list[range]:
    """Return a call's arguments, without the two macros that THO_DISPATCH_V2_TMPL takes first."""
    if unit.tokens.name(call.name) == macros.HEADER_ONLY_TEMPLATE:
        return call.arguments()[2:]
    return call.arguments()


def read_v2(unit: CppUnit, call: Call) -> V2Call | None:
    """Split a call of a V2 macro or of THO_DISPATCH_V2_TMPL; None if its parts are not clear."""
    arguments = v2_arguments(unit, call)
    # `label`, `body_first` and `body_last` are positions among the arguments.
    label, body_first = _find_label_and_body(unit, arguments)
    if not _is_head_readable(unit, call, arguments, body_first):
        return None
    body_last = _last_piece_of_body(unit, arguments, body_first)
    if body_last is None:
        return None

    body = range(arguments[body_first].start, arguments[body_last].stop)
    misplaced = [*arguments[: label - 1], *arguments[label + 1 : body_first]]
    listed = _read_dtype_list(unit, call, body, arguments[body_last + 1 :])
    if any(unit.holds_dispatch(argument) for argument in (*misplaced, *listed.dtypes)):
        return None
    return V2Call(
        call=call,
        is_header_only=unit.tokens.name(call.name) != macros.V2,
        misplaced=misplaced,
        type_argument=arguments[label - 1],
        label=arguments[label],
        body=body,
        dtypes=listed.dtypes,
        trailing_comma=listed.trailing_comma,
        has_unread_dtypes=listed.has_unread_dtypes,
        extent=unit.tokens.extent(range(call.name, arguments[body_first - 1].stop)),
    )


def _find_label_and_body(unit: CppUnit, arguments: list[range]) -> tuple[int, int]:
    """Return which argument is NAME, and which starts the body, to judge by how they look."""
    body = _USUAL_BODY_POSITION
    for position in range(_USUAL_BODY_POSITION, len(arguments)):
        if _START_OF_BODY.match(unit.spelling(arguments[position][:4])):
            body = position
            break

    for position, argument in enumerate(arguments):
        if not unit.tokens.word(argument.start).startswith(b'"'):
            continue
        if 0 < position < body:
            return position, body
        if position > 0 and body == _USUAL_BODY_POSITION:
            return position, position + 1  # the legacy order, with a body that is just a name
        break
    return body - 1, body


def _is_head_readable(unit: CppUnit, call: Call, arguments: list[range], body: int) -> bool:
    """Tell whether the arguments up to the one at position `body` are all written out plainly."""
    if len(arguments) <= body or not all(arguments[: body + 1]):
        return False
    has_jinja_placeholder = any(unit.tokens.word(argument.start) == b"{" for argument in arguments)
    if has_jinja_placeholder:
        return False
    head = range(call.inside.start, arguments[body].start)
    if variadic_names(unit.tokens, call.define).intersection(unit.words(head)):
        return False
    return call.define is not None or not unit.directives.between(head.start, head.stop + 1)


def _last_piece_of_body(unit: CppUnit, arguments: list[range], first: int) -> int | None:
    """Return the position of the argument that ends the body, or None if the body never ends.

    Without AT_WRAP or parentheses, a body runs on over its commas until its brackets close.
    """
    start = arguments[first]
    if is_wrapped(unit.tokens.words, start, b"AT_WRAP") or is_wrapped(unit.tokens.words, start):
        return first
    is_lambda = unit.tokens.word(start.start) == b"["
    open_brackets = 0
    open_angles = 0
    for position in range(first, len(arguments)):
        words = unit.words(arguments[position])
        open_brackets += left_open(words, b"[") + left_open(words, b"{")
        open_angles += left_open(words, b"<")
        if open_brackets != 0:
            continue
        # In a lambda, a `<` may well be a comparison, so only its last brace tells.
        if is_lambda and last_word(words) == b"}":
            return position
        if not is_lambda and open_angles <= 0:
            return position
    return None


def _read_dtype_list(unit: CppUnit, call: Call, body: range, arguments: list[range]) -> _DtypeList:
    """Read the `arguments` that follow the body."""
    trailing_comma = None
    if arguments and not arguments[-1]:
        trailing_comma = arguments[-1].start - 1

    certain_until = call.close  # only what stands before the first directive is certain
    has_unread_dtypes = False
    if not call.define:
        if unit.directives.containing(body.stop - 1):
            certain_until = body.stop
            has_unread_dtypes = True
        elif directives := unit.directives.between(body.stop, call.close):
            certain_until = directives[0].first
            has_unread_dtypes = True
    from_end_of_body = unit.words(range(body.stop - 1, call.close))
    if variadic_names(unit.tokens, call.define).intersection(from_end_of_body):
        has_unread_dtypes = True

    dtypes = []
    for argument in arguments:
        if certain_part := range(argument.start, min(argument.stop, certain_until)):
            dtypes.append(certain_part)
    return _DtypeList(dtypes, trailing_comma, has_unread_dtypes)

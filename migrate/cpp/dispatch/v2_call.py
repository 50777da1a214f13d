"""A hand-written V2 call, read tolerantly so that its mistakes can be named."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from migrate.core.edit import Span
from migrate.core.finding import Finding, Fix, Level
from migrate.core.lines import decode
from migrate.cpp.dispatch.legacy_call import variadic_names
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import level_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call, split
from migrate.releases.reach import supported
from migrate.releases.sets import EVERY


@dataclass(frozen=True)
class V2Call:
    """The parts of a call. Each range holds token indices."""

    call: Call
    is_header_only: bool
    misplaced: list[range]  # dtypes in front, where the legacy macros had them
    dtype: range
    label: range
    body: range  # with any commas that split it
    dtypes: list[range]
    trailing_comma: int | None
    is_open: bool  # __VA_ARGS__ or an #if supplies dtypes, so the list is not known whole
    extent: Span  # the text that tells this call from others


def v2_calls(unit: CppUnit) -> Sequence[V2Call]:
    """The compiled calls whose parts can be told apart, unless the project has its own macro."""
    return unit.once(_read_all)


def _read_all(unit: CppUnit) -> Sequence[V2Call]:
    found: list[V2Call] = []
    calls = [call for call in unit.dispatches.values() if isinstance(call, Call)]
    releases = supported(unit.context.target)
    for name in (macros.V2, macros.HEADER_ONLY_V2):
        named = [call for call in calls if unit.tokens.word(call.name) == name.encode()]
        named = [call for call in named if unit.reach(call.name).possible & releases]
        if named and not unit.definers([name]):
            found += filter(None, (read_v2(unit, call) for call in named))
    return found


def read_v2(unit: CppUnit, call: Call) -> V2Call | None:
    """The parts of a call of either V2 macro or of their template, if they can be told apart."""
    name = decode(unit.tokens.word(call.name))
    leading = 2 if name == macros.HEADER_ONLY_TEMPLATE else 0
    v2 = _read(unit, call, call.arguments()[leading:], name != macros.V2)
    return v2 if v2 and not _lists_a_dispatch(unit, v2) else None


def mistake(
    unit: CppUnit, v2: V2Call, span: Span, message: str, fix: Fix | None, breaks: bool = True
) -> Finding:
    """The finding for a mistake that `breaks` the build on any torch, or else is one of style."""
    level = level_at(unit, v2.call.name, EVERY) or Level.NOTE
    return Finding(
        span, message, fix, level if breaks else min(level, Level.WARNING), "call", v2.extent
    )


def can_edit_body(unit: CppUnit, v2: V2Call) -> bool:
    """Whether text can be added around the body: no directive ends or unbalances it."""
    words = unit.words(v2.body)
    is_balanced = words.count(b"(") == words.count(b")")
    return is_balanced and unit.directives.containing(v2.body.stop - 1) == v2.call.define


def is_wrapped(unit: CppUnit, argument: range, macro: bytes) -> bool:
    """Whether `argument` is all one `macro(...)`, or with no macro, one parenthesis."""
    opening = [macro, b"("] if macro else [b"("]
    if unit.words(argument[: len(opening)]) != opening:
        return False
    return split(unit.tokens.words, argument[len(opening) :])[-1].stop == argument.stop - 1


def has_comma(unit: CppUnit, tokens: range) -> bool:
    """Whether the preprocessor would split `tokens` into several arguments."""
    return len(split(unit.tokens.words, tokens)) > 1


def _lists_a_dispatch(unit: CppUnit, v2: V2Call) -> bool:
    listed = (*v2.misplaced, *v2.dtypes)
    return any(index in unit.dispatches for argument in listed for index in argument)


def _read(unit: CppUnit, call: Call, arguments: list[range], is_header_only: bool) -> V2Call | None:
    bodies = (
        at for at, part in enumerate(arguments) if at >= 2 and _opens_a_body(unit.words(part))
    )
    first = next(bodies, 2)
    labels = (
        at for at, part in enumerate(arguments) if unit.tokens.word(part.start).startswith(b'"')
    )
    label = next(labels, first - 1)
    if first == 2 and label > 1:  # the legacy order, with a named body
        first = label + 1
    label = label if 0 < label < first else first - 1
    if len(arguments) <= first or not all(arguments[: first + 1]):
        return None
    head = range(call.name + 2, arguments[first].start + 1)
    variadic = variadic_names(unit, call)
    is_template = any(unit.tokens.word(part.start) == b"{" for part in arguments)
    if is_template or variadic.intersection(unit.words(head)[:-1]):
        return None
    if not call.define and unit.directives.between(head.start, head.stop):
        return None
    last = _last_piece_of_body(unit, arguments, first)
    if last is None:
        return None
    body, dtypes = range(arguments[first].start, arguments[last].stop), arguments[last + 1 :]
    trailing_comma = dtypes.pop().start - 1 if dtypes and not dtypes[-1] else None
    directives = [] if call.define else unit.directives.between(body.stop - 1, call.close)
    ends_in_directive = not call.define and unit.directives.containing(body.stop - 1) is not None
    # Only what stands before the first directive is certain.
    certain = body.stop if ends_in_directive else directives[0].first if directives else call.close
    dtypes = [range(dtype.start, min(dtype.stop, certain)) for dtype in dtypes]
    is_variadic = not variadic.isdisjoint(unit.words(range(body.stop - 1, call.close)))
    is_open = certain < call.close or ends_in_directive or is_variadic
    return V2Call(
        call,
        is_header_only,
        [*arguments[: label - 1], *arguments[label + 1 : first]],
        arguments[label - 1],
        arguments[label],
        body,
        [dtype for dtype in dtypes if dtype],
        trailing_comma,
        is_open,
        unit.tokens.extent(range(call.name, arguments[first - 1].stop)),
    )


def _opens_a_body(words: list[bytes]) -> bool:
    return bool(re.match(rb"AT_WRAP\(|\(*\[", b"".join(words[:4])))


def _last_piece_of_body(unit: CppUnit, arguments: list[range], first: int) -> int | None:
    """The argument that ends the body, which without AT_WRAP runs on until its brackets close."""
    is_lambda = unit.tokens.word(arguments[first].start) == b"["
    is_protected = any(is_wrapped(unit, arguments[first], macro) for macro in (b"AT_WRAP", b""))
    brackets = angles = 0
    for at in range(first, len(arguments)):
        words = unit.words(arguments[at])
        brackets += sum((word in (b"[", b"{")) - (word in (b"]", b"}")) for word in words)
        angles += words.count(b"<") - words.count(b">") - 2 * words.count(b">>")
        is_complete = words[-1:] == [b"}"] if is_lambda else angles <= 0
        if is_protected or (brackets == 0 and is_complete):
            return at
    return None

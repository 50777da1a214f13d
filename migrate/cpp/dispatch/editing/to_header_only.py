"""The edits that turn a legacy or a V2 call into THO_DISPATCH_V2."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.lines import decode
from migrate.cpp.dispatch.dtype_lists import single_dtype
from migrate.cpp.dispatch.editing.layout import aligned, line_break
from migrate.cpp.dispatch.editing.to_v2 import Form, column_limit, v2_edits, width
from migrate.cpp.dispatch.legacy_call import LegacyCall
from migrate.cpp.dispatch.v2_call import V2Call, is_wrapped
from migrate.cpp.model import macros
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import split

_NAME = macros.HEADER_ONLY_V2.encode()


def header_only_edits(unit: CppUnit, call: LegacyCall | V2Call) -> list[Edit]:
    """The body goes in plain parentheses, as AT_WRAP protects no comma from this macro."""
    if isinstance(call, LegacyCall):
        opening = b"" if is_wrapped(unit, call.body, b"") else b"("
        return v2_edits(unit, call, Form(_NAME, opening, lambda text: _respelled(unit, text)))
    rename = Edit(*unit.tokens.span(call.call.name), _NAME)
    return aligned(unit, call.call, [rename, *_body(unit, call.body), *_dtypes(unit, call)])


def _respelled(unit: CppUnit, text: bytes) -> bytes:
    """One dtype in the spelling that needs no ATen. Anything else stays as it is."""
    name = decode(b"".join(text.split()))
    dtype = None if unit.definitions(name) else single_dtype(name)
    return f"{macros.HEADER_ONLY_DTYPE}{dtype}".encode() if dtype else text


def _body(unit: CppUnit, body: range) -> list[Edit]:
    starts, (start, end) = unit.tokens.starts, unit.tokens.extent(body)
    if is_wrapped(unit, body, b""):
        return []
    if not is_wrapped(unit, body, b"AT_WRAP"):
        return [Edit.insert(start, b"("), Edit.insert(end, b")")]
    if is_wrapped(unit, body[2:-1], b"") and starts[body.start + 2] == start + len(b"AT_WRAP("):
        return [Edit.delete(start, starts[body.start + 2]), Edit.delete(end - 1, end)]
    return [Edit.delete(*unit.tokens.span(body.start))]


def _dtypes(unit: CppUnit, v2: V2Call) -> Iterator[Edit]:
    """The new spellings are long, so a list that outgrows its line is broken."""
    lines, shift, line = unit.lines, 0, -1
    for dtype in _single(unit, v2.dtypes):
        start, end = unit.tokens.extent(dtype)
        text = _respelled(unit, unit.text[start:end])
        shift, line = shift if lines.number(start) == line else 0, lines.number(start)
        comma = unit.tokens.ends[dtype.start - 1]
        may_break = not lines.same_line(unit.tokens.starts[v2.call.name], start)
        is_too_long = width(lines.before(start) + text + b");") + shift > column_limit(unit)
        if may_break and is_too_long and unit.text[comma:start] == b" ":
            gap = line_break(unit, v2.call, start)
            shift = width(gap.splitlines()[-1]) - width(lines.before(start))
            yield Edit(comma, end, gap + text)
        elif text != unit.text[start:end]:
            yield Edit(start, end, text)
        shift += len(text) - (end - start)


def _single(unit: CppUnit, arguments: list[range]) -> Iterator[range]:
    for argument in arguments:
        is_a_list = is_wrapped(unit, argument, b"AT_EXPAND") and len(argument) > 4
        yield from filter(
            None, split(unit.tokens.words, argument[2:-1]) if is_a_list else [argument]
        )

"""The edits that turn a legacy or a V2 call into THO_DISPATCH_V2.

The body goes in plain parentheses, as AT_WRAP protects no comma from that macro. Each single dtype
gets the spelling that needs no ATen: `torch::headeronly::ScalarType::Half`.
"""

from migrate.core.edit import Edit
from migrate.cpp.dispatch.dtype_lists import single_dtype
from migrate.cpp.dispatch.editing.backslashes import with_aligned_backslashes
from migrate.cpp.dispatch.editing.layout import column_limit, new_argument_line, width
from migrate.cpp.dispatch.editing.to_v2 import V2Form, v2_edits
from migrate.cpp.dispatch.legacy_call import LegacyCall
from migrate.cpp.dispatch.v2_call import V2Call
from migrate.cpp.model import macros
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import is_wrapped, split_at_commas, unwrapped
from migrate.cpp.syntax.words import spelling

_NEW_NAME = macros.HEADER_ONLY_V2.encode()


def header_only_edits(unit: CppUnit, parts: LegacyCall | V2Call) -> list[Edit]:
    """Return the edits that rewrite a call as THO_DISPATCH_V2."""
    if isinstance(parts, LegacyCall):
        # What is written before the body. One that has its parentheses needs no more.
        wrapper = b"" if is_wrapped(unit.tokens.words, parts.body) else b"("
        form = V2Form(_NEW_NAME, wrapper, respell=lambda dtype: _respelled(unit, dtype))
        return v2_edits(unit, parts, form)
    edits = [Edit(*unit.tokens.span(parts.call.name), _NEW_NAME)]
    edits += _parenthesise_body(unit, parts.body)
    edits += _respell_dtypes(unit, parts)
    return with_aligned_backslashes(unit, parts.call.define, edits)


def _respelled(unit: CppUnit, text: bytes) -> bytes:
    """Return one dtype in its header-only spelling. Any other text comes back as it is."""
    name = spelling(text.split())
    dtype = single_dtype(name)
    if dtype is None or unit.definitions(name):
        return text
    return f"{macros.HEADER_ONLY_DTYPE_PREFIX}{dtype}".encode()


def _parenthesise_body(unit: CppUnit, body: range) -> list[Edit]:
    """Return the edits that leave a body in one pair of plain parentheses."""
    words = unit.tokens.words
    start, end = unit.tokens.extent(body)
    if is_wrapped(words, body):
        return []
    if not is_wrapped(words, body, b"AT_WRAP"):
        return [Edit.insert(start, b"("), Edit.insert(end, b")")]
    inside = unwrapped(words, body, b"AT_WRAP")
    inside_start = unit.tokens.starts[inside.start]
    if is_wrapped(words, inside) and unit.text[start:inside_start] == b"AT_WRAP(":
        return [Edit.delete(start, inside_start), Edit.delete(end - 1, end)]
    return [Edit.delete(*unit.tokens.span(body.start))]  # the parentheses of AT_WRAP stay


def _respell_dtypes(unit: CppUnit, v2: V2Call) -> list[Edit]:
    """Respell the listed dtypes. The new spellings are long, so a line that overflows is broken."""
    lines = unit.lines
    line_of_call = lines.number(unit.tokens.starts[v2.call.name])
    edits = []
    line = None
    shift = 0  # by how many columns the edits so far have moved the rest of `line`
    for dtype in _single_items(unit, v2.dtypes):
        start, end = unit.tokens.extent(dtype)
        if lines.number(start) != line:
            line = lines.number(start)
            shift = 0
        old_text = unit.text[start:end]
        new_text = _respelled(unit, old_text)

        comma_end = unit.tokens.ends[dtype.start - 1]
        may_break = line != line_of_call and unit.text[comma_end:start] == b" "
        if may_break and width(lines.before(start) + new_text + b");") + shift > column_limit(unit):
            line_break = new_argument_line(unit, v2.call, start)
            edits.append(Edit(comma_end, end, line_break + new_text))
            indent = line_break.splitlines()[-1]
            shift = width(indent) - width(lines.before(start))
        elif new_text != old_text:
            edits.append(Edit(start, end, new_text))
        shift += len(new_text) - len(old_text)
    return edits


def _single_items(unit: CppUnit, arguments: list[range]) -> list[range]:
    """Return the arguments, with the items of each `AT_EXPAND(a, b)` in the place of that."""
    items = []
    for argument in arguments:
        inside = unwrapped(unit.tokens.words, argument, b"AT_EXPAND")
        if inside == argument or len(inside) <= 1:  # one word in AT_EXPAND is a group
            items.append(argument)
        else:
            items += [item for item in split_at_commas(unit.tokens.words, inside) if item]
    return items

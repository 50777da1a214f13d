"""Dtypes before the body, where the legacy macros took them."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix
from migrate.core.version import ANY_TORCH
from migrate.cpp.dispatch.dtype_lists import members_of
from migrate.cpp.dispatch.editing.comments import lift, start_with_comments
from migrate.cpp.dispatch.v2_call import V2Call, can_edit_body, mistake, v2_calls
from migrate.cpp.dispatch.v2_meaning import v2_meaning
from migrate.cpp.model.unit import CppUnit

invariant = v2_meaning


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        if v2.misplaced:
            span = unit.tokens.extent(range(v2.misplaced[0].start, v2.misplaced[-1].stop))
            message = "only the type and the name come before the body; dtypes go last"
            yield mistake(unit, v2, span, message, _fix(unit, v2))


def _fix(unit: CppUnit, v2: V2Call) -> Fix | None:
    moved = [lift(unit, argument) for argument in v2.misplaced]
    if (
        not all(member.is_known for member in members_of(unit, v2.misplaced))
        or v2.misplaced[-1].start > v2.dtype.start
        or v2.is_open
        or not can_edit_body(unit, v2)
        or any(dtype.needs_own_line for dtype in moved)
    ):
        return None
    start, end = unit.tokens.extent((v2.dtypes or [v2.body])[-1])
    separator = b", "
    if unit.lines.is_first(start):
        backslash = b" \\" if v2.call.define else b""
        separator = b"," + backslash + unit.lines.newline(start) + unit.lines.indent(start)
    removal = Edit.delete(
        start_with_comments(unit, v2.misplaced[0]), start_with_comments(unit, v2.dtype)
    )
    addition = Edit.insert(end, b"".join(separator + dtype.text for dtype in moved))
    return Fix.of([removal, addition], ANY_TORCH)

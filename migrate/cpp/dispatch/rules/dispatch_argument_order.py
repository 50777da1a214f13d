"""Dtypes before the body of a V2 call, where the legacy macros took them."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix
from migrate.cpp.dispatch.dtype_lists import listed_dtypes
from migrate.cpp.dispatch.editing.comments import lift_argument, start_with_comments
from migrate.cpp.dispatch.editing.layout import newline_in
from migrate.cpp.dispatch.invariants import v2_repair_invariant
from migrate.cpp.dispatch.v2_call import V2Call, can_edit_body, mistake_finding, v2_calls
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.unit import CppUnit

invariant = v2_repair_invariant


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        if v2.misplaced:
            span = unit.tokens.extent(range(v2.misplaced[0].start, v2.misplaced[-1].stop))
            message = "only the type and the name come before the body; dtypes go last"
            yield mistake_finding(unit, v2, span, message, _move_to_end(unit, v2))


def _move_to_end(unit: CppUnit, v2: V2Call) -> Fix | None:
    """Make the fix that moves the misplaced dtypes to the end, or None if that is not simple."""
    if not all(dtype.is_known for dtype in listed_dtypes(unit, v2.misplaced)):
        return None
    all_precede_type = v2.misplaced[-1].start < v2.type_argument.start
    if not all_precede_type or v2.has_unread_dtypes or not can_edit_body(unit, v2):
        return None
    moved = [lift_argument(unit, argument) for argument in v2.misplaced]
    if any(argument.needs_own_line for argument in moved):
        return None

    last_argument = v2.dtypes[-1] if v2.dtypes else v2.body
    start, end = unit.tokens.extent(last_argument)
    separator = b", "
    if unit.lines.is_first(start):
        separator = b"," + newline_in(unit, v2.call, start) + unit.lines.indent(start)
    removal = Edit.delete(
        start_with_comments(unit, v2.misplaced[0]), start_with_comments(unit, v2.type_argument)
    )
    addition = Edit.insert(end, b"".join(separator + argument.text for argument in moved))
    return fix_at(unit, v2.call.name, [removal, addition])

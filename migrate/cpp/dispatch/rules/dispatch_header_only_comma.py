"""A comma in the body of THO_DISPATCH_V2, where AT_WRAP does not protect it."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding
from migrate.cpp.dispatch.v2_call import can_edit_body, has_comma, is_wrapped, mistake, v2_calls
from migrate.cpp.dispatch.v2_meaning import v2_meaning
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.unit import CppUnit

invariant = v2_meaning


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        has_wrap = is_wrapped(unit, v2.body, b"AT_WRAP")
        if not v2.is_header_only or not has_comma(unit, v2.body[2:-1] if has_wrap else v2.body):
            continue
        span, (start, end) = unit.tokens.span(v2.body.start), unit.tokens.extent(v2.body)
        if has_wrap:
            edits = [Edit.delete(*span)]
        else:
            edits = [Edit.insert(start, b"("), Edit.insert(end, b")")]
        message = "a comma splits the body of THO_DISPATCH_V2 unless it is in plain parentheses"
        fix = fix_at(unit, v2.call.name, edits) if can_edit_body(unit, v2) else None
        yield mistake(unit, v2, span, message, fix)

"""A comma in the body of THO_DISPATCH_V2, where AT_WRAP does not protect it."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix
from migrate.cpp.dispatch.invariants import v2_repair_invariant
from migrate.cpp.dispatch.v2_call import V2Call, can_edit_body, mistake_finding, v2_calls
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import has_bare_comma, is_wrapped, unwrapped

invariant = v2_repair_invariant


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        if not v2.is_header_only:
            continue
        bare_body = unwrapped(unit.tokens.words, v2.body, b"AT_WRAP")
        if has_bare_comma(unit.tokens.words, bare_body):
            span = unit.tokens.span(v2.body.start)
            message = "a comma splits the body of THO_DISPATCH_V2 unless it is in plain parentheses"
            yield mistake_finding(unit, v2, span, message, _parenthesise(unit, v2))


def _parenthesise(unit: CppUnit, v2: V2Call) -> Fix | None:
    """Make the fix that puts the body in plain parentheses, if its ends can be edited."""
    if not can_edit_body(unit, v2):
        return None
    if is_wrapped(unit.tokens.words, v2.body, b"AT_WRAP"):
        edits = [Edit.delete(*unit.tokens.span(v2.body.start))]  # its parentheses stay
    else:
        start, end = unit.tokens.extent(v2.body)
        edits = [Edit.insert(start, b"("), Edit.insert(end, b")")]
    return fix_at(unit, v2.call.name, edits)

"""The body of AT_DISPATCH_V2 outside AT_WRAP, where it is split at its first comma."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix
from migrate.cpp.dispatch.invariants import v2_repair_invariant
from migrate.cpp.dispatch.v2_call import V2Call, can_edit_body, mistake_finding, v2_calls
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import has_bare_comma
from migrate.cpp.syntax.definitions import VA_ARGS

invariant = v2_repair_invariant


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        if v2.is_header_only:
            continue
        first_word = unit.tokens.word(v2.body.start)
        is_split = has_bare_comma(unit.tokens.words, v2.body)
        is_lambda = first_word == b"["
        # If no dtypes follow __VA_ARGS__, it may bring them too, and is not just the body.
        is_variadic = first_word == VA_ARGS and bool(v2.dtypes)
        if not (is_split or is_lambda or is_variadic):
            continue

        if is_split:
            message = "the body has no AT_WRAP, so it is split at its commas"
        else:
            message = "the body has no AT_WRAP, so a comma in it would split it"
        condition = "__VA_ARGS__ is never more than the body" if is_variadic else None
        span = unit.tokens.span(v2.body.start)
        yield mistake_finding(unit, v2, span, message, _wrap(unit, v2, condition), breaks=is_split)


def _wrap(unit: CppUnit, v2: V2Call, condition: str | None) -> Fix | None:
    """Make the fix that puts the body in AT_WRAP, if its ends can be edited."""
    if not can_edit_body(unit, v2):
        return None
    start, end = unit.tokens.extent(v2.body)
    edits = [Edit.insert(start, b"AT_WRAP("), Edit.insert(end, b")")]
    return fix_at(unit, v2.call.name, edits, condition=condition)

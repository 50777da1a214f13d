"""A body outside AT_WRAP, which is split at its first comma."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding
from migrate.cpp.dispatch.v2_call import can_edit_body, has_comma, mistake, v2_calls
from migrate.cpp.dispatch.v2_meaning import v2_meaning
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.unit import CppUnit

invariant = v2_meaning


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        first, is_split = unit.tokens.word(v2.body.start), has_comma(unit, v2.body)
        # A last __VA_ARGS__ may bring the dtypes too.
        is_variadic = first == b"__VA_ARGS__" and bool(v2.dtypes)
        if v2.is_header_only or not (is_split or is_variadic or first == b"["):
            continue
        start, end = unit.tokens.extent(v2.body)
        edits = [Edit.insert(start, b"AT_WRAP("), Edit.insert(end, b")")]
        condition = "__VA_ARGS__ is never more than the body" if is_variadic else None
        fix = (
            fix_at(unit, v2.call.name, edits, condition=condition)
            if can_edit_body(unit, v2)
            else None
        )
        result = "it is split at its commas" if is_split else "a comma in it would split it"
        span, message = unit.tokens.span(v2.body.start), f"the body has no AT_WRAP, so {result}"
        yield mistake(unit, v2, span, message, fix, breaks=is_split)

"""A comma after the last dtype of a V2 call, which expands to an empty case label."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding
from migrate.cpp.dispatch.invariants import v2_repair_invariant
from migrate.cpp.dispatch.v2_call import mistake_finding, v2_calls
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.unit import CppUnit

invariant = v2_repair_invariant


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        if v2.trailing_comma is not None and (v2.dtypes or v2.has_unread_dtypes):
            span = unit.tokens.span(v2.trailing_comma)
            fix = fix_at(unit, v2.call.name, [Edit.delete(*span)])
            yield mistake_finding(unit, v2, span, "comma after the last dtype", fix)

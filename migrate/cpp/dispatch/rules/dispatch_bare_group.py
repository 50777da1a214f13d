"""A group of dtypes in a V2 call, without the AT_EXPAND that torch's header asks for."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding
from migrate.cpp.dispatch.invariants import v2_repair_invariant
from migrate.cpp.dispatch.v2_call import mistake_finding, v2_calls
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.unit import CppUnit

invariant = v2_repair_invariant


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        for argument in v2.dtypes:
            name = unit.spelling(argument)
            if name not in macros.GROUPS:
                continue
            span = unit.tokens.extent(argument)
            edits = [Edit.insert(span.start, b"AT_EXPAND("), Edit.insert(span.end, b")")]
            fix = fix_at(unit, v2.call.name, edits)
            message = f"the group {name} is not in AT_EXPAND"
            yield mistake_finding(unit, v2, span, message, fix, breaks=False)

"""A V2 call that lists no dtypes. It has none by default."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.cpp.dispatch.v2_call import mistake_finding, v2_calls
from migrate.cpp.model.unit import CppUnit


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        if not (v2.dtypes or v2.misplaced or v2.has_unread_dtypes):
            message = "the call lists no dtypes after its body"
            yield mistake_finding(unit, v2, unit.tokens.span(v2.call.name), message, fix=None)

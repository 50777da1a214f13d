"""A group without the AT_EXPAND that torch's header asks for."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding
from migrate.core.lines import decode
from migrate.cpp.dispatch.v2_call import (
    mistake,
    v2_calls,
)
from migrate.cpp.dispatch.v2_meaning import v2_meaning
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.unit import CppUnit

invariant = v2_meaning


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        for argument in v2.dtypes:
            name = decode(b"".join(unit.words(argument)))
            if name in macros.GROUPS:
                span = unit.tokens.extent(argument)
                edits = [Edit.insert(span.start, b"AT_EXPAND("), Edit.insert(span.end, b")")]
                fix = fix_at(unit, v2.call.name, edits)
                message = f"the group {name} is not in AT_EXPAND"
                yield mistake(unit, v2, span, message, fix, breaks=False)

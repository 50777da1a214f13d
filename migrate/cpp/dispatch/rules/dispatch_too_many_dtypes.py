"""More dtypes than V2 can count."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.cpp.dispatch.dtype_lists import members_of
from migrate.cpp.dispatch.v2_call import (
    v2_calls,
)
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import level_at
from migrate.cpp.model.unit import CppUnit
from migrate.releases.sets import since


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        count = len(members_of(unit, v2.dtypes))
        too_few = [most for _, most in macros.MOST_DTYPES if most < count]
        enough = [since(first) for first, most in macros.MOST_DTYPES if most >= count]
        failing = since(macros.V2_SINCE).difference(*enough)
        if (level := level_at(unit, v2.call.name, failing)) is not None:
            message = f"the call has {count} dtypes, and the macro takes {max(too_few)}"
            yield Finding(unit.tokens.span(v2.call.name), message, None, level, extent=v2.extent)

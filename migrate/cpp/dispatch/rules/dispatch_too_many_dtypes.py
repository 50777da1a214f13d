"""A V2 call with more dtypes than the macro can count. Later releases can count more."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.cpp.dispatch.dtype_lists import listed_dtypes
from migrate.cpp.dispatch.v2_call import v2_calls
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import level_at
from migrate.cpp.model.unit import CppUnit
from migrate.releases.sets import since


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        count = len(listed_dtypes(unit, v2.dtypes))
        failing = since(macros.V2_SINCE)
        exceeded_limits = []
        for release, limit in macros.MOST_DTYPES.items():
            if count > limit:
                exceeded_limits.append(limit)
            else:
                failing -= since(release)
        level = level_at(unit, v2.call.name, failing)
        if level is not None:
            message = f"the call has {count} dtypes, and the macro takes {max(exceeded_limits)}"
            yield Finding(unit.tokens.span(v2.call.name), message, level=level, extent=v2.extent)

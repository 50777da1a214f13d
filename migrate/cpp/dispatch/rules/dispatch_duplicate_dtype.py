"""A dtype that is listed twice, which is a duplicate case label."""

from collections import Counter
from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Level
from migrate.core.version import ANY_TORCH
from migrate.cpp.dispatch.dtype_lists import Member, members_of
from migrate.cpp.dispatch.v2_call import (
    V2Call,
    v2_calls,
)
from migrate.cpp.dispatch.v2_meaning import v2_meaning
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import fix_at, level_at
from migrate.cpp.model.unit import CppUnit
from migrate.releases.sets import since

invariant = v2_meaning


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        lists = {argument: members_of(unit, [argument]) for argument in v2.dtypes}
        earlier: dict[str, Member] = {}
        # Groups first, so that it is the single dtype which is reported and removed.
        for argument, listed in sorted(lists.items(), key=lambda pair: -len(pair[1])):
            if finding := _repetition(unit, v2, argument, listed, earlier):
                yield finding
            for member in listed:
                earlier.setdefault(member.name, member)


def _repetition(
    unit: CppUnit, v2: V2Call, argument: range, listed: list[Member], earlier: dict[str, Member]
) -> Finding | None:
    counts = Counter(member.name for member in listed if member.is_known)
    repeated = [name for name, count in counts.items() if name in earlier or count > 1]
    if not repeated:
        return None
    pairs = [(one, earlier.get(one.name, one)) for one in listed if one.name in repeated]
    # An older torch's group may lack the dtype.
    first = min(max(one.since, other.since) for one, other in pairs)
    level = level_at(unit, v2.call.name, since(first))
    if level is None:
        return None
    default = next((one.default_of for pair in pairs for one in pair if one.default_of), None)
    condition = default and f"no build defines {default} otherwise"
    if all(one.default_of or other.default_of for one, other in pairs):
        level = Level.NOTE
    span, fix = unit.tokens.extent(argument), None
    comma = unit.tokens.starts[argument.start - 1]
    is_redundant = all(member.is_known and member.name in earlier for member in listed)
    if is_redundant and not unit.tokens.comments_in(comma, unit.lines.end(span.end)):
        first = max(earlier[name].since for name in repeated)
        first = first if first > macros.V2_SINCE else ANY_TORCH
        fix = fix_at(unit, v2.call.name, [Edit.delete(comma, span.end)], first, condition)
    return Finding(span, f"dispatched twice: {', '.join(repeated)}", fix, level, extent=v2.extent)

"""A dtype that a V2 call lists twice, which is a duplicate case label."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix, Level
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.cpp.dispatch.dtype_lists import ListedDtype, listed_dtypes
from migrate.cpp.dispatch.invariants import v2_repair_invariant
from migrate.cpp.dispatch.v2_call import V2Call, v2_calls
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import fix_at, level_at
from migrate.cpp.model.unit import CppUnit
from migrate.releases.sets import since

invariant = v2_repair_invariant


class _Repeat(NamedTuple):
    """A dtype, and the entry that it repeats. Within one argument, both may be the same entry."""

    dtype: ListedDtype
    earlier: ListedDtype

    @property
    def since(self) -> TorchVersion:
        """The first release on which both are there. An older torch's group may lack the dtype."""
        return max(self.dtype.since, self.earlier.since)

    @property
    def default_of(self) -> str | None:
        """A macro that supplies one of the two, and that a build may define otherwise."""
        return self.dtype.default_of or self.earlier.default_of


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        dtypes_of = {argument: listed_dtypes(unit, [argument]) for argument in v2.dtypes}
        # Groups first, so that it is the single dtype which is reported and removed.
        longest_first = sorted(dtypes_of.items(), key=lambda item: len(item[1]), reverse=True)
        earlier: dict[str, ListedDtype] = {}
        for argument, dtypes in longest_first:
            if finding := _check_argument(unit, v2, argument, dtypes, earlier):
                yield finding
            for dtype in dtypes:
                earlier.setdefault(dtype.name, dtype)


def _check_argument(
    unit: CppUnit,
    v2: V2Call,
    argument: range,
    dtypes: list[ListedDtype],
    earlier: dict[str, ListedDtype],
) -> Finding | None:
    """Report an argument whose `dtypes` repeat each other, or those of `earlier` arguments."""
    counts = Counter(dtype.name for dtype in dtypes if dtype.is_known)
    names = [name for name, count in counts.items() if count > 1 or name in earlier]
    if not names:
        return None
    repeats = [
        _Repeat(dtype, earlier.get(dtype.name, dtype)) for dtype in dtypes if dtype.name in names
    ]
    first_failing = min(repeat.since for repeat in repeats)
    level = level_at(unit, v2.call.name, since(first_failing))
    if level is None:
        return None
    if all(repeat.default_of for repeat in repeats):
        level = Level.NOTE

    fix = None
    if all(dtype.is_known and dtype.name in earlier for dtype in dtypes):
        fix = _remove_argument(unit, v2, argument, repeats)
    message = f"dispatched twice: {', '.join(names)}"
    return Finding(unit.tokens.extent(argument), message, fix, level, extent=v2.extent)


def _remove_argument(
    unit: CppUnit, v2: V2Call, argument: range, repeats: list[_Repeat]
) -> Fix | None:
    """Make the fix that deletes an argument which adds nothing, unless a comment stands by it."""
    comma = unit.tokens.starts[argument.start - 1]
    end = unit.tokens.ends[argument[-1]]
    if unit.tokens.comments_in(comma, unit.lines.end(end)):
        return None

    # What stays must have the dtypes on every release. The call needs V2's own release anyway.
    needs = max(repeat.earlier.since for repeat in repeats)
    if needs <= macros.V2_SINCE:
        needs = ANY_TORCH
    condition = None
    if defaults := [repeat.default_of for repeat in repeats if repeat.default_of]:
        condition = f"no build defines {defaults[0]} otherwise"
    return fix_at(unit, v2.call.name, [Edit.delete(comma, end)], needs, condition)

"""The torch releases on which all of a project's uses of torch exist, and what sets each end.

Only the uses that no version check guards count.
"""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from migrate.core.results import FileResult, Limit, RunResult
from migrate.core.version import Bound, TorchVersion
from migrate.releases.reach import supported
from migrate.releases.sets import EVERY, IN_ORDER, NEWEST, NONE, OLDEST, Releases
from migrate.reports.findings import group_by


class Use(NamedTuple):
    """A use of a name that some releases lack, and the file that it is in."""

    file: FileResult
    limit: Limit


class Requirement(NamedTuple):
    """A declared bound on torch, and the releases that it lets in although a use fails on them."""

    bound: Bound
    fails_on: Releases


class ReleaseRange:
    """The releases that have every use. If they have gaps, the newest stretch sets the ends."""

    def __init__(self, result: RunResult) -> None:
        self._files = result.files
        self._uses: list[Use] = []
        for file in result.files:
            self._uses += [Use(file, limit) for limit in file.limits]
        self.releases = EVERY - _lacking_any(use.limit for use in self._uses)

    @property
    def oldest(self) -> TorchVersion | None:
        """The lower end. None if no use sets one, or if no release has every use."""
        if not self.releases:
            return None
        oldest = _stretches(self.releases)[-1][0]
        return None if oldest == OLDEST else oldest

    @property
    def newest(self) -> TorchVersion | None:
        """The upper end. None if no use sets one, or if no release has every use."""
        if not self.releases or NEWEST in self.releases:
            return None
        return max(self.releases)

    @property
    def too_old(self) -> TorchVersion | None:
        """The release just before the lower end, if there is such an end."""
        if self.oldest is None:
            return None
        return IN_ORDER[IN_ORDER.index(self.oldest) - 1]

    @property
    def too_new(self) -> TorchVersion | None:
        """The release just after the upper end, if there is such an end."""
        if self.newest is None:
            return None
        return IN_ORDER[IN_ORDER.index(self.newest) + 1]

    @property
    def importable(self) -> Releases:
        """The releases that have all that the files use at import, or include."""
        return EVERY - _lacking_any(use.limit for use in self._uses if use.limit.is_at_import)

    def uses_missing_in(self, release: TorchVersion) -> dict[str, list[Use]]:
        """Return the uses that `release` lacks, by name.

        The names that are used at import come first, and then those with the most uses.
        """
        missing = [use for use in self._uses if release in use.limit.lacking]
        missing.sort(key=lambda use: not use.limit.is_at_import)
        by_name = group_by(missing, lambda use: use.limit.name)

        def rank(name: str) -> tuple[bool, int]:
            uses = by_name[name]
            return not uses[0].limit.is_at_import, -len(uses)

        return {name: by_name[name] for name in sorted(by_name, key=rank)}

    def conflicting_releases(self) -> list[TorchVersion]:
        """Return the one or two releases that show why none has every use; empty if one has.

        The first is the newest. The second is the newest of those with the most of what it lacks.
        """
        if self.releases:
            return []
        removed = [use.limit for use in self._uses if NEWEST in use.limit.lacking]

        def count_lacking(release: TorchVersion) -> int:
            return sum(release in limit.lacking for limit in removed)

        best = min(reversed(IN_ORDER), key=count_lacking)
        if best == NEWEST:
            return [NEWEST]
        return [NEWEST, best]

    def requirements(self) -> list[Requirement]:
        """Judge each declared requirement by the uses in the files that it governs."""
        failures: dict[Bound, Releases] = {}
        for file in self._files:
            bound = file.target.floor or file.target.ceiling
            if bound is None:
                continue
            promised = supported(file.target)
            if file.target.floor is None:  # an upper bound alone promises no older release
                promised = frozenset([max(promised)])
            if bound.up_to:  # a pin promises no newer release, though those are checked too
                promised = frozenset(release for release in promised if release <= bound.up_to)
            failing = promised & _lacking_any(file.limits)
            failures[bound] = failures.get(bound, NONE) | failing
        return [Requirement(bound, failing) for bound, failing in failures.items()]


def describe_releases(releases: Releases) -> str:
    """Spell a set of releases, as in `2.1 and 2.3 to 2.16`."""
    phrases = []
    for stretch in _stretches(releases):
        if len(stretch) == 1:
            phrases.append(str(stretch[0]))
        else:
            phrases.append(f"{stretch[0]} to {stretch[-1]}")
    return " and ".join(phrases)


def _stretches(releases: Releases) -> list[list[TorchVersion]]:
    """Split a set of releases at its gaps. The oldest come first."""
    groups = groupby(IN_ORDER, key=lambda release: release in releases)
    return [list(stretch) for is_included, stretch in groups if is_included]


def _lacking_any(limits: Iterable[Limit]) -> Releases:
    """Return the releases that lack at least one of these uses."""
    distinct_sets = {limit.lacking for limit in limits}
    return NONE.union(*distinct_sets)

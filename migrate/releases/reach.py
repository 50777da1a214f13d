"""Which releases reach a line, and what follows for its level and its fix. For any language."""

from functools import cache
from typing import NamedTuple

from migrate.core.finding import Level
from migrate.core.version import ANY_TORCH, Target, TorchVersion
from migrate.releases.sets import EVERY, IN_ORDER, NEWEST, OLDEST, Releases, before, since


@cache
def supported(target: Target) -> Releases:
    """The known releases in a project's range. The nearest one stands for a range beyond them."""
    floor = min(target.floor.version, NEWEST) if target.floor else OLDEST
    ceiling = max(target.ceiling.version, floor) if target.ceiling else NEWEST
    return frozenset(release for release in EVERY if floor <= release <= ceiling)


def unbroken_since(having: Releases) -> TorchVersion:
    """The release from which on every one is among `having`; for all of them, any."""
    return Reach(EVERY - having).floor_for(NEWEST)


class Reach(NamedTuple):
    """The releases that the guards around a line let through, whichever the project supports."""

    possible: Releases = EVERY
    certain: Releases = EVERY  # for the other possible ones, a guard cannot be read

    def level(self, lacking: Releases, target: Target, at_import: bool) -> Level | None:
        """The level of a use of what the releases `lacking` do not have; None if all is well."""
        reaching = self.possible & supported(target)
        if not (failing := reaching & lacking):
            return None
        if (newest := max(reaching)) in failing:
            return Level.ERROR if newest in self.certain else Level.NOTE
        if not target.floor:
            return None
        return Level.WARNING if at_import and failing & self.certain else Level.NOTE

    def newest(self, target: Target) -> TorchVersion | None:
        return max(self.possible & supported(target), default=None)

    def floor_for(self, first: TorchVersion) -> TorchVersion:
        """The floor that a project needs to write here what came in the release `first`."""
        if not (lacking := self.possible & before(first)):
            return ANY_TORCH
        later = IN_ORDER[IN_ORDER.index(max(lacking)) + 1 :]
        return later[0] if later else first

    def is_fallback(self, first: TorchVersion, target: Target) -> bool:
        """Whether the line is there for a torch older than `first`, or may be, and so stays."""
        if NEWEST in self.certain or (self.possible and not self.possible & before(first)):
            return False
        is_raised = target.floor is not None and target.floor.version >= first
        return not (is_raised and self.possible & since(first) & supported(target))

"""Sets of torch releases."""

from functools import cache
from typing import NamedTuple

from migrate.core.version import TorchVersion
from migrate.releases.shards import MANIFEST

Releases = frozenset[TorchVersion]

IN_ORDER = tuple(TorchVersion.parse(release["version"]) for release in MANIFEST["releases"])
EVERY: Releases = frozenset(IN_ORDER)
NONE: Releases = frozenset()
OLDEST = IN_ORDER[0]
NEWEST = IN_ORDER[-1]

# Inside this package a set is a mask, with one bit for each release of IN_ORDER.
EVERY_BIT = (1 << len(IN_ORDER)) - 1
NEWEST_BIT = 1 << (len(IN_ORDER) - 1)


class Presence(NamedTuple):
    """The releases that have something, and those that lack it. Of the rest it is not known."""

    present: Releases
    absent: Releases

    @property
    def unknown(self) -> Releases:
        return EVERY - self.present - self.absent

    def removal(self, lacking: TorchVersion) -> TorchVersion | None:
        """Return the release that removed what `lacking` lacks. None if no earlier one had it."""
        earlier = self.present & before(lacking)
        if not earlier:
            return None
        return min(self.absent & since(max(earlier)))

    def arrival(self, lacking: TorchVersion) -> TorchVersion | None:
        """Return the first release after `lacking` that is known to have it, if there is one."""
        return min(self.present & since(lacking), default=None)


UNKNOWN = Presence(NONE, NONE)


@cache
def since(version: TorchVersion) -> Releases:
    """Return `version` and every later release."""
    return frozenset(release for release in EVERY if release >= version)


@cache
def before(version: TorchVersion) -> Releases:
    """Return the releases that are older than `version`."""
    return EVERY - since(version)


@cache
def from_mask(mask: int) -> Releases:
    return frozenset(release for bit, release in enumerate(IN_ORDER) if mask & (1 << bit))


@cache
def bit_of(release: TorchVersion) -> int:
    """Return the mask of one release. It is 0 for a release that the index lacks."""
    return 1 << IN_ORDER.index(release) if release in EVERY else 0


def last_bit(mask: int) -> int:
    """Return the mask of the newest release in `mask`, or 0 if it is empty."""
    return (1 << mask.bit_length()) >> 1

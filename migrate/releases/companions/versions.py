"""Which torchvision, torchaudio and Python go with which torch.

A "companion" is a package that is built for one release of torch, and so pins it. The facts are in
rules/tables/companions.toml.
"""

from functools import cache
from typing import NamedTuple

from migrate.core.version import TorchVersion
from migrate.releases.sets import EVERY, Releases
from migrate.releases.tables import table

COMPANIONS = ("torchvision", "torchaudio")

Numbers = tuple[int, ...]  # a version, such as (0, 14, 1)


class Pairing(NamedTuple):
    """The torch that a companion requires, from one of its versions until the next pairing."""

    since: Numbers
    torch: TorchVersion
    is_pinned: bool  # False if any later torch will do too

    def accepts(self, torch: TorchVersion) -> bool:
        if self.is_pinned:
            return torch == self.torch
        return torch >= self.torch


@cache
def pairings(companion: str) -> tuple[Pairing, ...]:
    """Return the pairings of one of COMPANIONS, oldest first."""
    rows = []
    for version, requirement in table("companions")["packages"][companion].items():
        torch = TorchVersion.parse(requirement.lstrip("=>"))
        rows.append(Pairing(_numbers(version), torch, is_pinned=requirement.startswith("==")))
    return tuple(rows)


def pairing_of(companion: str, version: Numbers) -> Pairing | None:
    """Return what that version of a companion requires. None if it is too old to pin any torch."""
    earlier = [pairing for pairing in pairings(companion) if pairing.since <= version]
    return earlier[-1] if earlier else None


def oldest_for(companion: str, torch: TorchVersion) -> Numbers | None:
    """Return the first version of a companion that was built for `torch`, or None if none was.

    For a torch that has no version of its own, that is the last one which accepts it.
    """
    accepting = [pairing for pairing in pairings(companion) if pairing.accepts(torch)]
    if not accepting:
        return None
    return max(accepting, key=lambda pairing: pairing.torch).since


def oldest_python(torch: TorchVersion) -> TorchVersion | None:
    """Return the oldest Python on which `torch` installs, or None if it even has Python 2."""
    oldest = None
    for first_torch, python in table("companions")["python"].items():
        if TorchVersion.parse(first_torch) <= torch:
            oldest = TorchVersion.parse(python)
    return oldest


def _numbers(version: str) -> Numbers:
    return tuple(int(part) for part in version.split("."))


def version_beside(companion: str, torch: TorchVersion) -> str:
    """Return the `__version__` of the companion that goes with `torch`, such as "0.14.0"."""
    version = oldest_for(companion, torch) or (0, 2)
    return ".".join(str(number) for number in (*version, 0)[:3])


@cache
def releases_with(companion: str, version: str) -> Releases:
    """Return the torch releases that go with that version of a companion, or with a later one."""
    first = _numbers(version)
    return frozenset(torch for torch in EVERY if (oldest_for(companion, torch) or ()) >= first)

"""Torch versions, and the range of them that a project supports.

The "floor" is the oldest supported torch, and the "ceiling" is the newest.
"""

import re
from pathlib import Path
from typing import NamedTuple


class TorchVersion(NamedTuple):
    """A release of torch, without its patch number."""

    major: int
    minor: int

    @classmethod
    def parse(cls, text: str) -> "TorchVersion":
        """Read a version such as "2.15" or "2.15.1". Raise ValueError for anything else."""
        match = re.fullmatch(r"([0-9]+)\.([0-9]+)(\.[0-9]+)?", text.strip())
        if not match:
            raise ValueError(f"{text!r} is not a torch version; write it like 2.15")
        return cls(int(match[1]), int(match[2]))

    @property
    def previous(self) -> "TorchVersion":
        """Return the release before this one."""
        if self == (2, 0):
            return TorchVersion(1, 13)
        return TorchVersion(self.major, self.minor - 1)

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


class Bound(NamedTuple):
    """One end of the supported range, and who stated it."""

    version: TorchVersion
    statement: str  # as messages quote it, such as "torch>=2.1"
    path: Path | None = None  # the file that states it, or None for the command line
    is_read: bool = True  # if not, `statement` may mean any version, and `version` is the lowest
    package: str = "torch"  # the one that is required. For "python", `version` is Python's too
    up_to: TorchVersion | None = None  # for a lower bound, the newest that its statement allows

    @property
    def is_pin(self) -> bool:
        """Tell whether it allows one release only, as `torch==2.2.2` does. No option edits that."""
        return self.up_to is not None and self.up_to <= self.version


class Target(NamedTuple):
    """The range of torch versions that a project supports. None leaves that end open."""

    floor: Bound | None = None
    ceiling: Bound | None = None
    in_use: Bound | None = None  # not the floor, but no fix may need a newer torch than this
    written_for: Bound | None = None  # the declared floor, if the user chose another

    def blocker(self, needed: TorchVersion) -> Bound | None:
        """Return the bound that rules out code which needs torch `needed`, or None if none does."""
        for bound in (self.in_use, self.floor, self.ceiling):
            if bound and bound.version < needed:
                return bound
        return None

    def predates(self, release: TorchVersion) -> bool | None:
        """Tell whether the code was written for, or must serve, a torch older than `release`.

        None means that the project does not say. A flag says only what the code is to run on.
        """
        bounds = [bound for bound in (self.written_for, self.floor) if bound]
        if any(bound.version < release for bound in bounds):
            return True
        if self.written_for or (self.floor and self.floor.path):
            return False
        return None

    def reaches(self, version: TorchVersion) -> bool:
        """Tell whether the project supports `version` or anything newer."""
        return self.ceiling is None or self.ceiling.version >= version


class Declared(NamedTuple):
    """What is amiss with a project's statements about torch."""

    is_absent: bool  # the project states nothing about torch
    is_open: bool = False  # the user chose no floor, and no statement keeps out the oldest torch
    outdated: tuple[Bound, ...] = ()  # those that let in a torch older than the chosen floor
    unread: tuple[Bound, ...] = ()  # those from which no version can be read
    in_the_way: tuple[Bound, ...] = ()  # others that may stop an install of the chosen floor
    outrun: Bound | None = None  # the ceiling that rules out the torch of `--run`'s command


ANY_TORCH = TorchVersion(0, 0)  # for a fix that needs nothing new

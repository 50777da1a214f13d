"""Torch versions, and the range of them that a project supports."""

import re
from pathlib import Path
from typing import NamedTuple


class TorchVersion(NamedTuple):
    major: int
    minor: int

    @classmethod
    def parse(cls, text: str) -> "TorchVersion":
        match = re.fullmatch(r"([0-9]+)\.([0-9]+)(\.[0-9]+)?", text.strip())
        if not match:
            raise ValueError(f"{text!r} is not a torch version; write it like 2.15")
        return cls(int(match[1]), int(match[2]))

    @property
    def previous(self) -> "TorchVersion":
        return TorchVersion(1, 13) if self == (2, 0) else TorchVersion(self.major, self.minor - 1)

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


class Bound(NamedTuple):
    """One end of the supported range, and who stated it."""

    version: TorchVersion
    statement: str
    path: Path | None = None  # None for the command line


class Target(NamedTuple):
    floor: Bound | None = None
    ceiling: Bound | None = None

    def blocker(self, needed: TorchVersion) -> Bound | None:
        """The bound that rules out code which needs torch `needed`, if one does."""
        bound = self.floor or self.ceiling
        return bound if bound and bound.version < needed else None

    def reaches(self, version: TorchVersion) -> bool:
        """Whether the project supports `version` or anything newer."""
        return self.ceiling is None or self.ceiling.version >= version


ANY_TORCH = TorchVersion(0, 0)  # for a fix that needs nothing new

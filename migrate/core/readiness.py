"""What `migrate stable` finds out about an extension, for the reports."""

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from migrate.core.version import Bound, TorchVersion


class Place(NamedTuple):
    """A place in a file, and what is to be said about it."""

    name: str  # of the file, as the user would type it
    line: int
    column: int
    message: str


class PortState(Enum):
    """How far an extension is on its way to the stable ABI. Each value is a word for reports."""

    STABLE = "stable"  # it was before this run
    PORTED = "ported"
    READY = "ready"
    HELD_BACK = "held back"  # it is ready, for a newer torch than the project's oldest
    BLOCKED = "blocked"
    FAILED = "failed"


class Readiness(NamedTuple):
    """What `migrate stable` found out about an extension, or about several that share files."""

    builds: tuple[Place, ...]  # each has the name of what it builds for its message
    state: PortState
    target: TorchVersion | None  # None if it has nothing to port
    oldest: TorchVersion | None  # the lowest target that it could have
    limits: tuple[Place, ...]  # what keeps the target that high
    held_by: Bound | None
    rewrites: Mapping[str, int]  # how often each old name ports by itself, the most frequent first
    blockers: tuple[Place, ...]
    repairable: tuple[Place, ...]  # the blockers for `repair`: removed names, old C++ standards
    is_allowed: bool  # this run's options allow the port
    is_proved: bool  # by --verify

    @property
    def name(self) -> str:
        return ", ".join(dict.fromkeys(build.message for build in self.builds))

    @property
    def is_left(self) -> bool:
        """Tell whether it still needs ATen after the run."""
        return self.state not in (PortState.STABLE, PortState.PORTED)

    @property
    def is_portable(self) -> bool:
        return self.state in (PortState.PORTED, PortState.READY, PortState.HELD_BACK)

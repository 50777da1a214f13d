"""What a rule returns: findings, their fixes, and its reasons for making no fix."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from migrate.core.edit import Edit, Later, Span
from migrate.core.version import TorchVersion

CHECKPOINT = "checkpoint load"  # the subject of a finding that only `--trust-checkpoints` fixes


class Level(IntEnum):
    """How serious a finding is."""

    NOTE = 0
    WARNING = 1
    ERROR = 2

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Refusal:
    """Why something is left as it is, in words for the user."""

    reason: str

    def __str__(self) -> str:
        return self.reason


@dataclass(frozen=True, eq=False)
class Fix:
    """The edits that mend one finding. A fix with a condition is unsafe."""

    edits: tuple[Edit, ...] | Later
    since: TorchVersion  # the oldest torch that the project may support, given the guards around it
    condition: str | None = None  # the fix is right only if this is true; it completes "If ..."
    compat_ops: tuple[str, ...] = ()  # the functions that it needs from the compatibility module
    dead: tuple[Span, ...] = ()  # code that it deletes as dead, whose comments may go with it

    @classmethod
    def of(cls, edits: Iterable[Edit], since: TorchVersion, condition: str | None = None) -> "Fix":
        """Make a fix from edits that are worked out at once."""
        return cls(tuple(edits), since, condition)


@dataclass(frozen=True, eq=False)
class Finding:
    """Something that a rule reports at one place in the code."""

    span: Span
    message: str  # without line numbers, because reports group notes by it
    fix: Fix | None = None
    level: Level = Level.WARNING
    subject: str = "call"  # what the summary counts this as
    extent: Span | None = None  # the code by which a baseline knows it; by default its lines
    outgrown: Path | None = None  # the compatibility module that this code no longer needs
    is_harmful: bool = False  # if so, a warning stays one while its fix is withheld

    @property
    def is_a_repair(self) -> bool:
        """Whether it is about code that fails or goes wrong, and not about code that works."""
        return self.level is Level.ERROR or self.is_harmful

    @classmethod
    def note(
        cls, span: Span, reason: str, subject: str = "call", extent: Span | None = None
    ) -> "Finding":
        """Make a finding of the lowest level, without a fix."""
        return cls(span, reason, level=Level.NOTE, subject=subject, extent=extent)

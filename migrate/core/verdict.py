"""How the command of `repair --run` ended, for the reports."""

from pathlib import Path
from typing import NamedTuple

from migrate.core.version import TorchVersion


class Place(NamedTuple):
    """A line of the project, or of another package."""

    path: Path
    line: int
    code: str  # the line's text, without its indentation
    package: str = ""  # the name and version of the package that it is in; empty for the project


class Cause(NamedTuple):
    """An error that the command's last run reported."""

    kind: str  # the name of the exception's class, or "compiler error"
    message: str  # empty if it may hold the user's data
    is_of_torch: bool  # it comes from torch, or concerns its objects
    place: Place
    reached_from: Place | None = None  # for a place in another package: the project's nearest line
    explanation: str = ""  # what changed in torch, if that is known
    tests: tuple[str, ...] = ()  # the names of those that it has failed


class Verdict(NamedTuple):
    """The outcome of the last round, in which the command ran on the files as they are left."""

    command: str
    status: int  # the command's exit status; negative for the signal that ended it
    rounds: int
    log: Path  # the file with all that the command printed, in every round
    torch: TorchVersion | None  # the one that it imported
    causes: tuple[Cause, ...]
    last_lines: tuple[str, ...]  # of its output
    was_observed: bool  # some Python process had the observer
    observer_faults: tuple[str, ...] = ()  # each may have cost a piece of evidence
    is_at_limit: bool = False  # it has had the most rounds that it may

    @property
    def has_passed(self) -> bool:
        return self.status == 0

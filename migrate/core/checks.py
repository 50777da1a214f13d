"""The results of `migrate verify`, and of the option `--verify`."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_RUN = "not run"


class Check(NamedTuple):
    """The result of one of the checks that `migrate verify` makes."""

    name: str
    status: Status
    detail: str = ""  # what was compared, what went wrong, or why it did not run
    problems: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Verification:
    """One run of `migrate verify`, with the torch and the Python that it used."""

    torch: str
    python: str
    checks: list[Check]

    def count(self, status: Status) -> int:
        return sum(check.status is status for check in self.checks)

    @property
    def exit_status(self) -> int:
        """Return 0 only if some check passed and none failed."""
        if self.count(Status.FAILED) or not self.count(Status.PASSED):
            return 1
        return 0


class Proof(NamedTuple):
    """How many of a file's rewrites `--verify` could, and could not, show to be equal."""

    proved: int
    repairs: int = 0  # calls that this torch rejects as they were, so there is nothing to compare
    unproved: int = 0  # rewrites by rules that `--verify` does not cover

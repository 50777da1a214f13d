"""The findings of a run, each with its file, and sorting them into groups."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeVar

from migrate.core.finding import CHECKPOINT
from migrate.core.results import Diagnostic, FileResult, RunResult
from migrate.core.version import TorchVersion

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


class FileFinding(NamedTuple):
    """A finding, and the file that it is in."""

    file: FileResult
    diagnostic: Diagnostic

    @property
    def has_fix(self) -> bool:
        return self.diagnostic.safety is not None

    @property
    def is_fix_allowed(self) -> bool:
        """Whether this run makes the fix, or would make it if it wrote files."""
        return self.diagnostic.applicable

    @property
    def is_held_back(self) -> bool:
        """Whether the fix needs a newer torch than the project supports."""
        return self.diagnostic.held_by is not None

    @property
    def needs_trust(self) -> bool:
        """Whether it would have a fix under `--trust-checkpoints`."""
        return self.diagnostic.subject == CHECKPOINT and not self.has_fix

    @property
    def fails_run(self) -> bool:
        """Whether it is still there, at a level that `--fail-on` counts as a failure."""
        return not self.diagnostic.fixed and self.diagnostic.level >= self.file.fail_on


def all_findings(result: RunResult) -> list[FileFinding]:
    """Return every finding of the run, fixed or not, in the order of the files."""
    return [FileFinding(file, diagnostic) for file, diagnostic in result.diagnostics()]


def unfixed_findings(result: RunResult) -> list[FileFinding]:
    """Return the findings that are still in the files after the run."""
    return [finding for finding in all_findings(result) if not finding.diagnostic.fixed]


def torch_needed_by(findings: Iterable[FileFinding]) -> TorchVersion | None:
    """Return the oldest torch on which all their fixes work, or None if none has a fix."""
    versions = [diagnostic.needs for _, diagnostic in findings if diagnostic.needs]
    return max(versions, default=None)


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Sort `items` into lists by their keys. Groups and members keep their order."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups

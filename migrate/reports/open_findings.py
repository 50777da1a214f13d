"""What the formats for CI share: the open findings, with paths from the repository's root.

A finding is open if the run has not fixed it.
"""

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from migrate.core.finding import Level
from migrate.core.results import Diagnostic, FileError, FileResult, RunResult
from migrate.project.files import outermost_root
from migrate.project.project import Project
from migrate.reports.wording import counted, full_message


class OpenFinding(NamedTuple):
    path: str  # from the repository's root, with forward slashes
    file: FileResult
    diagnostic: Diagnostic

    @property
    def message(self) -> str:
        return full_message(self.diagnostic)

    @property
    def has_fix(self) -> bool:
        return self.diagnostic.safety is not None

    @property
    def fails_run(self) -> bool:
        """Whether its level is one that `--fail-on` counts as a failure."""
        return self.diagnostic.level >= self.file.fail_on


def open_findings(result: RunResult) -> list[OpenFinding]:
    """Return the open findings, the most severe first, since a consumer may cut the list."""
    project = Project()
    findings = []
    for file in result.files:
        if not file.diagnostics:
            continue
        path = repository_path(project, file.path)
        for diagnostic in file.diagnostics:
            if not diagnostic.fixed:
                findings.append(OpenFinding(path, file, diagnostic))
    return sorted(findings, key=lambda finding: -finding.diagnostic.level)


def file_errors(result: RunResult) -> list[FileError]:
    """Return the paths that could not be done, each named from the repository's root."""
    project = Project()
    errors = []
    for error in result.errors:
        path = Path(os.path.realpath(error.name))
        errors.append(FileError(repository_path(project, path), error.message))
    return errors


def repository_path(project: Project, path: Path) -> str:
    """Spell `path` from its repository's root, or else from the current folder, or else in full."""
    root = outermost_root(project, path.parent) or Path.cwd()
    if path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    return path.as_posix()


def describe_totals(result: RunResult) -> str:
    """Count the open findings, as in `1 error, 0 warnings, 4 notes in 2 files`."""
    by_level = Counter(
        diagnostic.level for _, diagnostic in result.diagnostics() if not diagnostic.fixed
    )
    counts = [counted(by_level[level], str(level)) for level in reversed(Level)]
    totals = f"{', '.join(counts)} in {counted(len(result.files), 'file')}"
    if result.errors:
        totals += f"; {counted(len(result.errors), 'path')} could not be done"
    return totals

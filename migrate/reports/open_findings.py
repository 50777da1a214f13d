"""What CI formats share: the findings that are left, with paths from the repository's root."""

import os
from pathlib import Path
from typing import NamedTuple

from migrate.core.finding import Level
from migrate.core.results import Diagnostic, FileResult, RunResult
from migrate.project.files import outermost_root
from migrate.project.project import Project
from migrate.reports.messages import full_message
from migrate.reports.names import counted


class Open(NamedTuple):
    path: str
    file: FileResult
    diagnostic: Diagnostic

    @property
    def message(self) -> str:
        return full_message(self.diagnostic)

    @property
    def fails(self) -> bool:
        return self.diagnostic.level >= self.file.fail_on


def open_findings(result: RunResult) -> list[Open]:
    """The most severe first, so that a consumer that cuts the list keeps those."""
    project = Project()
    paths = {
        file.path: repository_path(project, file.path) for file in result.files if file.diagnostics
    }
    found = (
        Open(paths[file.path], file, diagnostic)
        for file, diagnostic in result.diagnostics()
        if not diagnostic.fixed
    )
    return sorted(found, key=lambda finding: -finding.diagnostic.level)


def open_errors(result: RunResult) -> list[tuple[str, str]]:
    project = Project()
    return [
        (repository_path(project, Path(os.path.realpath(name))), text)
        for name, text in result.errors
    ]


def repository_path(project: Project, path: Path) -> str:
    base = outermost_root(project, path.parent) or Path.cwd()
    return (path.relative_to(base) if path.is_relative_to(base) else path).as_posix()


def totals(result: RunResult) -> str:
    levels = [diagnostic.level for _, diagnostic in result.diagnostics() if not diagnostic.fixed]
    counts = [counted(levels.count(level), str(level)) for level in reversed(Level)]
    failed = f"; {counted(len(result.errors), 'path')} could not be done" if result.errors else ""
    return f"{', '.join(counts)} in {counted(len(result.files), 'file')}{failed}"

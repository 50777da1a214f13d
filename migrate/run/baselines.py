"""Writing and pruning a baseline from the results of a run.

A baseline is a file of findings that the project accepts. It lists them by each source's key, which
is the source's path from the baseline's folder.
"""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from migrate.core.finding import Level
from migrate.core.results import RunResult
from migrate.core.settings import Settings
from migrate.project.baseline import (
    FILE_NAME,
    Entries,
    baseline_path,
    baseline_text,
    key_of,
    read_baseline,
)
from migrate.project.files import repository_root
from migrate.project.project import Project
from migrate.project.settings import settings_in
from migrate.run.files import disk


class BaselineCounts(NamedTuple):
    """How many entries a baseline has after an update, and how many came and went."""

    total: int
    errors: int  # those of the total whose level is error
    added: int
    removed: int


def baseline_to_update(project: Project, folder: Path, settings: Settings) -> Path:
    """Return the baseline that governs `folder` or, if none does, where a new one belongs."""
    home = repository_root(project, folder)
    if home is None:
        _, settings_folder = settings_in(project, folder)
        home = settings_folder or folder
    return baseline_path(project, folder, settings) or home / FILE_NAME


def update_baseline(
    project: Project, path: Path, result: RunResult, adds_findings: bool
) -> BaselineCounts:
    """Drop the baseline's mended entries and, if `adds_findings`, record the new findings too.

    To add findings, `result` must be from a run without a baseline. To drop entries only, it must
    be from a run with this one. Entries for files or rules outside that run stay, unless the file
    is gone.
    """
    old: Entries = {}
    if path.exists() or not adds_findings:  # to prune a baseline that is not there is an error
        old = read_baseline(project, path)

    new = {key: entries for key, entries in old.items() if (path.parent / key).exists()}
    for file in result.files:
        key = key_of(file.path, path)
        new[key] = [entry for entry in old.get(key, []) if entry.rule not in file.rules]
        if adds_findings:
            new[key] += [diagnostic.fingerprint for diagnostic in file.diagnostics]
        else:
            new[key] += [entry for entry in file.baselined if entry.rule in file.rules]
    _write(path, baseline_text(new))
    return _count_changes(old, new)


def _write(path: Path, text: bytes) -> None:
    """Create or replace a file, unless it has this text already."""
    if not path.exists():
        disk.create(path, text)
        return
    stored = disk.read(path)
    if stored != text:
        disk.replace(path.resolve(), stored, text)


def _count_changes(old: Entries, new: Entries) -> BaselineCounts:
    """Count a new baseline's findings and errors, and those added and removed since the old."""
    before = _count_findings(old)
    after = _count_findings(new)
    error_count = 0
    for entries in new.values():
        error_count += sum(entry.level == str(Level.ERROR) for entry in entries)
    return BaselineCounts(
        total=after.total(),
        errors=error_count,
        added=(after - before).total(),
        removed=(before - after).total(),
    )


def _count_findings(baseline: Entries) -> Counter[tuple[str, str, str]]:
    """Count entries by file, rule and code, so that one whose neighbours changed is not new."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for key, entries in baseline.items():
        for entry in entries:
            counts[key, entry.rule, entry.code] += 1
    return counts

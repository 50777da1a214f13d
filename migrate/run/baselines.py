"""Writing and pruning a baseline from the results of a run."""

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
from migrate.run import disk


class Tally(NamedTuple):
    total: int
    errors: int
    added: int
    removed: int


def baseline_to_update(project: Project, folder: Path, settings: Settings) -> Path:
    home = repository_root(project, folder) or settings_in(project, folder)[1] or folder
    return baseline_path(project, folder, settings) or home / FILE_NAME


def update_baseline(project: Project, path: Path, result: RunResult, add: bool) -> Tally:
    """Write the baseline, and count what it holds.

    `result` is from a run without a baseline if `add`, and with this one if not. Entries for files
    or rules outside that run stay, unless the file is gone.
    """
    old = read_baseline(project, path) if path.exists() or not add else {}
    new: Entries = {key: marks for key, marks in old.items() if (path.parent / key).exists()}
    for file in result.files:
        key = key_of(file.path, path)
        current = [found.fingerprint for found in file.diagnostics] if add else file.baselined
        new[key] = [
            *(entry for entry in old.get(key, ()) if entry.rule not in file.rules),
            *current,
        ]
    text = baseline_text(new)
    if not path.exists():
        disk.create(path, text)
    elif (stored := disk.read(path)) != text:
        disk.replace(path.resolve(), stored, text)
    before, after = (
        Counter((key, entry.rule, entry.code) for key in entries for entry in entries[key])
        for entries in (old, new)
    )
    errors = sum(entry.level == str(Level.ERROR) for key in new for entry in new[key])
    return Tally(after.total(), errors, (after - before).total(), (before - after).total())

"""The baseline file, which lists the findings that were there when a project adopted the check."""

import os
from pathlib import Path
from typing import Any

from migrate.core.errors import ProjectFileError
from migrate.core.results import Fingerprint
from migrate.core.settings import Settings
from migrate.project.files import folder_above, has_file, read_text
from migrate.project.project import Project, remembered

FILE_NAME = ".migrate-baseline.json"
FORMAT_VERSION = 1

Entries = dict[str, list[Fingerprint]]  # by the file's path, relative to the baseline's folder


def baseline_path(project: Project, folder: Path, settings: Settings) -> Path | None:
    """Return the baseline for files in `folder`: the one that is set, or the nearest, or None."""
    return settings.baseline or _nearest_baseline(project, folder)


def key_of(path: Path, baseline: Path) -> str:
    """Return the name under which that baseline lists the file at `path`."""
    return Path(os.path.relpath(path, baseline.parent)).as_posix()


@remembered
def read_baseline(project: Project, path: Path) -> Entries:
    """Read a baseline file, or raise ProjectFileError."""
    import json

    try:
        document = json.loads(read_text(path))
        version = document["version"]
        if version != FORMAT_VERSION:
            raise ProjectFileError(path, f"baseline format {version!r} needs a newer migrate")
        return _group_by_path(document["findings"])
    except KeyError as key:
        raise ProjectFileError(path, f"not a valid baseline: {key} is missing") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise ProjectFileError(path, f"not a valid baseline: {error}") from None


def baseline_text(entries: Entries) -> bytes:
    """Return a baseline file's JSON. It is sorted, one entry to a line, so that it merges well."""
    import json

    rows = []
    for path in sorted(entries):
        for entry in sorted(entries[path]):
            rows.append(json.dumps({"path": path, **entry._asdict()}))
    findings = ",".join(f"\n    {row}" for row in rows)
    return f'{{\n  "version": {FORMAT_VERSION},\n  "findings": [{findings}\n  ]\n}}\n'.encode()


def _group_by_path(rows: Any) -> Entries:
    """Convert a baseline's list of findings. Raise KeyError or TypeError for a malformed one."""
    entries: Entries = {}
    for row in rows:
        path = row["path"]
        fields = [row[name] for name in Fingerprint._fields]
        if not all(isinstance(field, str) for field in [path, *fields]):
            raise TypeError("an entry holds something other than text")
        entries.setdefault(path, []).append(Fingerprint(*fields))
    return entries


@remembered
def _nearest_baseline(project: Project, folder: Path) -> Path | None:
    """Return the baseline file in `folder` or the nearest above it, or None if there is none."""
    if has_file(project, folder, FILE_NAME):
        return folder / FILE_NAME
    if parent := folder_above(project, folder):
        return _nearest_baseline(project, parent)
    return None

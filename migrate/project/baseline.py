"""The baseline file: findings that were there when the project adopted the check."""

import os
from pathlib import Path

from migrate.core.errors import ProjectFileError
from migrate.core.results import Fingerprint
from migrate.core.settings import Settings
from migrate.project.files import has_file, read_text, upwards
from migrate.project.project import Project, remembered

FILE_NAME = ".migrate-baseline.json"
FORMAT_VERSION = 1

Entries = dict[str, list[Fingerprint]]  # by path, relative to the baseline's folder


def baseline_path(project: Project, folder: Path, settings: Settings) -> Path | None:
    """The baseline for files in `folder`: the one that is set, or else the nearest."""
    return settings.baseline or _nearest(project, folder)


def key_of(path: Path, baseline: Path) -> str:
    return Path(os.path.relpath(path, baseline.parent)).as_posix()


@remembered
def read_baseline(project: Project, path: Path) -> Entries:
    import json

    try:
        document = json.loads(read_text(path))
        version = document["version"]
        if version != FORMAT_VERSION:
            raise ProjectFileError(path, f"baseline format {version!r} needs a newer migrate")
        entries: Entries = {}
        for entry in document["findings"]:
            fields = [entry[name] for name in ("path", *Fingerprint._fields)]
            if not all(isinstance(field, str) for field in fields):
                raise TypeError("an entry holds something other than text")
            entries.setdefault(fields[0], []).append(Fingerprint(*fields[1:]))
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ProjectFileError(path, f"not a valid baseline: {cause}") from None
    return entries


def baseline_text(entries: Entries) -> bytes:
    """Sorted, one entry to a line, so that it merges and diffs well."""
    import json

    rows = [
        json.dumps({"path": path, **entry._asdict()})
        for path in sorted(entries)
        for entry in sorted(entries[path])
    ]
    findings = ",".join(f"\n    {row}" for row in rows)
    return f'{{\n  "version": {FORMAT_VERSION},\n  "findings": [{findings}\n  ]\n}}\n'.encode()


@remembered
def _nearest(project: Project, folder: Path) -> Path | None:
    if has_file(project, folder, FILE_NAME):
        return folder / FILE_NAME
    return next((_nearest(project, parent) for parent in upwards(project, folder)[1:2]), None)

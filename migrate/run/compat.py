"""Keeping the compatibility module in step with the calls that a run points at it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from migrate.core.errors import MigrateError
from migrate.core.results import Entry, FileError, FileResult, OutgrownModule, RunResult
from migrate.project.context import Context
from migrate.project.project import Project
from migrate.py.compat.module import with_definitions
from migrate.py.model.graph.modules import Modules
from migrate.py.model.graph.summary import Role
from migrate.reports.wording import short_path
from migrate.run.files import disk

_ATTEMPTS = 20


def with_modules(entries: Sequence[Entry], write: bool) -> Iterator[Entry]:
    """Writes each module first, so that no caller ever names a function that it lacks."""
    needed: dict[Path, set[str]] = {}
    for entry in entries:
        if isinstance(entry, FileResult) and entry.compat_module and entry.compat_ops:
            needed.setdefault(entry.compat_module, set()).update(entry.compat_ops)
    failed = set()
    for path, ops in sorted(needed.items()):
        try:
            change = _extended(path, ops, write)
        except MigrateError as error:
            failed.add(path)
            yield FileError(short_path(path), str(error))
        else:
            if change:
                yield FileResult(short_path(path), path, change=change, is_compat_module=True)
    for entry in entries:
        if isinstance(entry, FileResult) and entry.compat_ops and entry.compat_module in failed:
            yield FileError(entry.name, "left as it was, as the module that it needs is not there")
        else:
            yield entry


def outgrown_modules(project: Project, result: RunResult) -> list[OutgrownModule]:
    """Return each compatibility module that is no longer needed, with the files that use it."""
    changed = {file.path: file.change[1] for file in result.files if file.change}
    afterwards = Project({**project.buffers, **changed})
    modules = {path for file in result.files for path in file.outgrown}
    outgrown = []
    for path in sorted(modules):
        sightings = Modules(Context(path, project=afterwards)).users()
        users = {sighting.path for sighting in sightings if sighting.role is not Role.STRING}
        outgrown.append(OutgrownModule(short_path(path), [short_path(p) for p in sorted(users)]))
    return outgrown


def _extended(path: Path, ops: set[str], write: bool) -> tuple[bytes, bytes] | None:
    """Add the functions `ops` to a compatibility module, on the disk too if `write` is set.

    Return its old and new bytes, or None if it has them all.
    """
    if path.with_suffix("").is_dir():
        raise MigrateError(f"the folder {path.stem} would hide this module; choose another name")
    for attempt in reversed(range(_ATTEMPTS)):
        exists = path.exists()
        old = disk.read(path) if exists else b""
        new = with_definitions(old, ops)
        try:
            if not write or new == old:
                break
            if exists:
                disk.replace(path.resolve(), old, new)
            else:
                disk.create(path, new)
        except disk.ChangedError:
            if attempt:  # another run, such as a hook's, is adding its own functions
                continue
            raise
        break
    return (old, new) if new != old else None

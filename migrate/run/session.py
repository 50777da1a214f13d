"""One run, over paths or over standard input."""

from collections.abc import Callable, Iterable, Sequence

from migrate.core.errors import MigrateError
from migrate.core.results import Entry, FileError, FileResult, RunResult
from migrate.run import disk
from migrate.run.discovery import discover, discover_named
from migrate.run.request import Request, Task
from migrate.run.screening import screen

# Passes the results through, given how many there will be.
Progress = Callable[[Iterable[Entry], int], Iterable[Entry]]


def run_on_paths(
    request: Request, paths: Sequence[str], jobs: int | None, progress: Progress
) -> RunResult:
    result = RunResult(wrote=request.write)
    hits = []
    for found in discover(request, paths):
        if not isinstance(found, Task):
            result.add(found)
            continue
        try:
            data = disk.read(found.path)
        except MigrateError as error:
            result.add(FileError(found.name, str(error)))
            continue
        if screened := screen(found, data):
            result.add(screened)
        else:
            hits.append((found, data))
    if hits:
        from migrate.run.workers import migrate_all

        for entry in progress(migrate_all(hits, request.write, jobs), len(hits)):
            result.add(_stored(entry) if request.write else entry)
    result.sort()
    return result


def run_on_input(request: Request, name: str, data: bytes) -> RunResult:
    from migrate.run.migration import migrate_bytes

    result = RunResult(wrote=request.write)
    found = discover_named(request, name)
    if isinstance(found, Task):
        result.add(screen(found, data) or migrate_bytes(found, data, request.write))
    else:
        result.add(found)
    return result


def _stored(entry: Entry) -> Entry:
    if isinstance(entry, FileResult) and entry.change:
        try:
            disk.replace(entry.path, *entry.change)
        except MigrateError as error:
            return FileError(entry.name, str(error))
    return entry

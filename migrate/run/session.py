"""One run, over paths or over standard input."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from migrate.core.errors import MigrateError
from migrate.core.results import Entry, FileError, FileResult, RunResult
from migrate.run import disk
from migrate.run.discovery import discover, discover_named
from migrate.run.request import Request, Task
from migrate.run.screening import screen, screen_in_pieces
from migrate.run.workers import Workers

if TYPE_CHECKING:
    from migrate.verify.prover import Prover

_FILES_BETWEEN_POLLS = 16
# Passes the results through, given how many there will be.
Progress = Callable[[Iterable[tuple[Task, Entry]], int], Iterable[tuple[Task, Entry]]]


def run_on_paths(
    request: Request,
    paths: Sequence[str],
    jobs: int | None,
    progress: Progress,
    prover: "Prover | None" = None,
) -> RunResult:
    result = RunResult(request.write, prover.torch.label if prover else None, request.is_lint)
    with closing(Workers(request, jobs)) as workers:
        has_compat, reused = False, []
        for at, found in enumerate(discover(request, paths)):
            screened = _screened(found, request) if isinstance(found, Task) else found
            if not isinstance(screened, bytes):
                result.add(screened)
            elif isinstance(found, Task):
                has_compat |= bool(found.settings.compat)
                if cached := _cached(found, screened, request):
                    reused.append((found, cached))
                else:
                    workers.add(found, len(screened))
            if at % _FILES_BETWEEN_POLLS == 0:
                workers.keep_busy()

        done = chain(reused, progress(workers.results(), workers.count))
        entries: Iterable[Entry] = (entry for _, entry in done)
        if prover and (workers.count or reused):
            from migrate.run.proving import proved

            entries = proved(prover, list(done), jobs)
        if request.addition:  # the uses of a macro are counted before any file changes
            entries = list(entries)
        if has_compat:
            from migrate.run.compat import with_modules

            entries = with_modules(list(entries), request.write)
        if request.raises_floor:  # a flag that is written as a constant hides what it checked
            entries = list(entries)
        for entry in entries:
            result.add(_stored(entry) if request.write else entry)
    if any(file.outgrown for file in result.files):
        from migrate.run.compat import outgrown_modules

        result.outgrown = outgrown_modules(request.project, result)
    if request.raises_floor:
        from migrate.run.floors import raise_floors

        raise_floors(request, result)
    result.sort()
    return result


def run_on_input(
    request: Request, name: str, data: bytes, prover: "Prover | None" = None
) -> RunResult:
    from migrate.run.migration import migrate_bytes

    result = RunResult(request.write, prover.torch.label if prover else None, request.is_lint)
    found = discover_named(request, name)
    if not isinstance(found, Task):
        result.add(found)
        return result
    with request.project.recording() as reads:
        screened = screen(found, data, request)
    if isinstance(screened, FileResult):  # an edit of another module may yet give it torch
        screened = replace(screened, reads=frozenset(reads))
    entry: Entry = screened or migrate_bytes(found, data, request)
    if prover:
        from migrate.run.proving import proved

        (entry,) = proved(prover, [(found, entry)], jobs=1)
    entries: list[Entry] = [entry]
    if found.settings.compat:
        from migrate.run.compat import with_modules

        entries = list(with_modules(entries, write=False))
    if request.write and len(entries) > 1:
        cause = "needs an addition to the compatibility module, which a filter cannot write"
        entries = [FileError(found.name, cause)]
    for entry in entries:
        result.add(entry)
    return result


def _screened(task: Task, request: Request) -> Entry | bytes:
    """The file's whole result, or its bytes if it needs a parser."""
    try:
        try:
            data = disk.read(task.path)
        except disk.TooLargeError:
            return screen_in_pieces(task, disk.pieces(task.path), request)
    except MigrateError as error:
        return FileError(task.name, str(error))
    return screen(task, data, request) or data


def _cached(task: Task, data: bytes, request: Request) -> FileResult | None:
    if not request.uses_cache:
        return None
    from migrate.run.cache import stored_result

    return stored_result(task, data, request)


def _stored(entry: Entry) -> Entry:
    if isinstance(entry, FileResult) and entry.change and not entry.is_compat_module:
        try:
            disk.replace(entry.path, *entry.change)
        except MigrateError as error:
            return FileError(entry.name, str(error))
    return entry

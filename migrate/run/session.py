"""One run, over paths or over standard input.

Each file is screened first: a search of its bytes tells whether any rule could match, so that most
files need no parser. An entry is what becomes of a path: a result, an error, or a skip.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from migrate.core.errors import MigrateError, ProjectFileError
from migrate.core.results import Entry, FileError, FileResult, RunResult
from migrate.project.project import Project
from migrate.run.cache.results import ResultCache, with_record
from migrate.run.files import disk
from migrate.run.files.discovery import discover, discover_named
from migrate.run.request import Request, Task
from migrate.run.screening import screen, screen_in_pieces
from migrate.run.workers import Workers

if TYPE_CHECKING:
    from migrate.verify.proofs.prover import Prover

_FILES_BETWEEN_POLLS = 16

FinishedTask = tuple[Task, Entry]
# Passes the finished tasks through, given how many there will be, and may draw a bar for them.
Progress = Callable[[Iterable[FinishedTask], int], Iterable[FinishedTask]]


def run_on_paths(
    request: Request,
    paths: Sequence[str],
    jobs: int | None,
    progress: Progress,
    prover: "Prover | None" = None,
) -> RunResult:
    """Carry out `request` on files and folders. With a `prover`, only proved changes are made."""
    result = _empty_result(request, prover)
    with closing(ResultCache(request)) as cache, closing(Workers(request, jobs)) as workers:
        cached, uses_compat = _hand_out_files(request, paths, cache, workers, result)
        worked_out = ((task, cache.take_record(task, entry)) for task, entry in workers.results())
        finished = chain(cached, progress(worked_out, workers.task_count))

        # Each file is written as soon as it is done, unless a step below needs them all first.
        entries: Iterable[Entry] = (entry for _, entry in finished)
        if prover and (cached or workers.task_count):
            from migrate.run.proving import with_proofs

            entries = with_proofs(prover, list(finished), jobs)
        if uses_compat:
            from migrate.run.compat import with_modules

            entries = with_modules(list(entries), request.write)
        if _must_read_all_before_writing(request):
            entries = list(entries)
        for entry in entries:
            if request.write:
                entry = _write_change(entry, request)
            result.add(entry)

    if any(file.outgrown for file in result.files):
        from migrate.run.compat import outgrown_modules

        result.outgrown = outgrown_modules(request.project, result)
    if request.raises_floor:
        from migrate.run.raise_floor import raise_floors

        raise_floors(request, result)
    result.sort()
    return result


def run_on_input(
    request: Request, name: str, data: bytes, prover: "Prover | None" = None
) -> RunResult:
    """Carry out `request` on a text that stands for the file `name`. No file is written."""
    result = _empty_result(request, prover)
    task = discover_named(request, name)
    if not isinstance(task, Task):  # it is skipped, or its settings have an error
        result.add(task)
        return result

    entries = [_migrate_input(task, data, request)]
    if prover:
        from migrate.run.proving import with_proofs

        entries = with_proofs(prover, [(task, entries[0])], jobs=1)
    if task.settings.compat:
        from migrate.run.compat import with_modules

        entries = list(with_modules(entries, write=False))
        if request.write and len(entries) > 1:
            cause = "needs an addition to the compatibility module, which a filter cannot write"
            entries = [FileError(task.name, cause)]
    for entry in entries:
        result.add(entry)
    return result


def check_input_again(
    request: Request, name: str, data: bytes, earlier: Project
) -> FileResult | None:
    """Check a text with what an `earlier` project has worked out, which spares parsing modules.

    Return None if the result would rest on something that is different in `request`'s project.
    """
    task = discover_named(request, name)
    if not isinstance(task, Task) or task.settings.compat:
        return None
    entry = _migrate_input(task, data, replace(request, project=earlier))
    with suppress(ProjectFileError):
        if isinstance(entry, FileResult) and request.project.agrees_with(earlier, entry.reads):
            return entry
    return None


def _empty_result(request: Request, prover: "Prover | None") -> RunResult:
    verified_with = prover.torch.label if prover else None
    return RunResult(wrote=request.write, verified_with=verified_with, is_lint=request.is_lint)


def _hand_out_files(
    request: Request, paths: Sequence[str], cache: ResultCache, workers: Workers, result: RunResult
) -> tuple[list[FinishedTask], bool]:
    """Find the files, add those that need no parser to `result`, and give `workers` the others.

    Return the tasks whose results were in the cache, and whether any file that needs a parser has
    a compatibility module in its settings.
    """
    cached: list[FinishedTask] = []
    uses_compat = False
    for index, discovered in enumerate(discover(request, paths)):
        if index % _FILES_BETWEEN_POLLS == 0:
            workers.keep_busy()
        if not isinstance(discovered, Task):
            result.add(discovered)
            continue
        task = discovered
        data_or_entry = _read_and_settle(task, request, cache)
        if isinstance(data_or_entry, bytes):
            workers.add(task, size=len(data_or_entry))
        elif isinstance(data_or_entry, FileResult) and data_or_entry.was_parsed:
            cached.append((task, data_or_entry))
        else:
            result.add(data_or_entry)
            continue
        if task.settings.compat:
            uses_compat = True
    return cached, uses_compat


def _must_read_all_before_writing(request: Request) -> bool:
    """Tell whether writing one file early could change what the rules find in another.

    `add-dtype` counts the uses of a macro, and `--raise-floor` turns a flag into a constant, which
    hides what the flag checked.
    """
    return request.addition is not None or request.raises_floor


def _read_and_settle(task: Task, request: Request, cache: ResultCache) -> Entry | bytes:
    """Return the file's entry if the cache or its words can give that, and otherwise its bytes."""
    try:
        data = request.read(task.path)
    except disk.TooLargeError:
        return _screen_huge_file(task, request)
    except MigrateError as error:
        return FileError(task.name, str(error))
    if cached := cache.result(task, data):
        return cached

    with request.project.recording() as reads:
        screened = screen(task, data, request)
    if screened is None:
        return cache.clean_result(task, data) or data
    if isinstance(screened, FileResult) and reads and request.is_cached(task):
        # It took a look at other modules to see that this one gets nothing of torch from them.
        screened = with_record(task, data, request, replace(screened, reads=frozenset(reads)))
    return cache.take_record(task, screened)


def _screen_huge_file(task: Task, request: Request) -> Entry:
    """Screen a file that is too large to read. It is an error only if it needs a parser."""
    try:
        return screen_in_pieces(task, disk.read_in_pieces(task.path), request)
    except MigrateError as error:
        return FileError(task.name, str(error))


def _migrate_input(task: Task, data: bytes, request: Request) -> Entry:
    from migrate.run.migration import migrate_bytes

    with request.project.recording() as reads:
        screened = screen(task, data, request)
    entry = screened or migrate_bytes(task, data, request)
    if isinstance(entry, FileResult):
        # An edit of another module may yet give this one torch, and an editor has to know which.
        return replace(entry, reads=entry.reads | reads)
    return entry


def _write_change(entry: Entry, request: Request) -> Entry:
    """Write a changed source to the disk. Return its entry, or an error if it cannot be written."""
    if not isinstance(entry, FileResult) or not entry.change:
        return entry
    if entry.is_compat_module:  # it was written before the files that call it
        return entry
    old, new = entry.change
    on_disk = request.written.get(entry.path, old)
    if on_disk == new:
        return entry
    try:
        disk.replace(entry.path, on_disk, new)
    except MigrateError as error:
        return FileError(entry.name, str(error))
    return entry

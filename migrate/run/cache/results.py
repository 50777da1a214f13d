"""Finding a file's result in the cache, and putting it there.

The options of a run are of two sorts. Most can change what a rule finds, such as the oldest
supported torch; each set of those has its own shelves. The others make up the *command*: which
rules run, and what is done with their findings. So a file in which `check` found nothing needs no
parser in the `repair` that follows.

A *record* is one command's result for one file, with the evidence that it rests on. A *shelf* is
the cache entry that has the records of one folder's files.
"""

import os
import sys
from contextlib import suppress
from dataclasses import fields, replace
from functools import lru_cache
from pathlib import Path

from migrate.core.document import searchable
from migrate.core.results import CacheRecord, Entry, FileResult
from migrate.core.settings import Settings
from migrate.project.cache_folder import CacheFolder, cache_folder, digest
from migrate.project.project import Project, remembered
from migrate.run.cache.evidence import all_hold, digest_of, evidence_for
from migrate.run.cache.serialising import dumps, loads
from migrate.run.cache.shelves import Shelf
from migrate.run.request import Request, Task

_MISSES = (OSError, ValueError, TypeError, KeyError)
# These fields of a request choose the files, are in a task's settings, or keep a file out of the
# cache.
_NOT_IN_KEY = ("languages", "overrides", "exclude", "project", "observations", "written")
_IN_THE_COMMAND = ("write", "purpose", "makes_fixes", "wants_survey", "wants_limits")

_LONGEST_SHELVED = 50_000  # characters; a longer result, as of a notebook, gets an entry of its own
_APART = "apart "  # the shelf then has this, and the key of that entry


class ResultCache:
    """The cache as the main process of one run sees it. No shelf is written before `close`."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._folder = cache_folder(request.project, "results")
        self._shelves: dict[tuple[str, ...], Shelf] = {}

    def result(self, task: Task, data: bytes) -> FileResult | None:
        """Return what this command gave for a file with these bytes, if that still holds."""
        request = self._request
        with suppress(*_MISSES):
            for record in self._records(task, data):
                is_for_this_command = record.command == _command(request, task)
                if is_for_this_command and all_hold(request.project, record.evidence):
                    stored = _unshelved(request.project, record.result)
                    return replace(stored, name=task.name, path=task.path)
        return None

    def clean_result(self, task: Task, data: bytes) -> FileResult | None:
        """Return a result without findings, if a command with all of the task's rules had none."""
        request = self._request
        if request.wants_survey or request.wants_limits or request.torch_in_use or task.baseline:
            return None
        if b"migrate:" in searchable(data):  # with fewer rules, a suppression may hide nothing
            return None
        with suppress(*_MISSES):
            for record in self._records(task, data):
                is_clean = _shows_no_finding_of(task, record)
                if is_clean and all_hold(request.project, record.evidence):
                    stored = _shelved_result(record.result)
                    return task.result(target=stored.target, declared=stored.declared)
        return None

    def take_record(self, task: Task, entry: Entry) -> Entry:
        """Shelve the record that a result carries, and return the result without it."""
        if not isinstance(entry, FileResult) or entry.record is None:
            return entry
        if self._folder:
            # A worker sends the same lines again in each batch.
            evidence = [sys.intern(line) for line in entry.record.evidence]
            shelf = self._shelf(self._folder, task)
            shelf.add(task.path.name, entry.record._replace(evidence=evidence))
        return replace(entry, record=None)

    def close(self) -> None:
        for shelf in self._shelves.values():
            shelf.save()

    def _records(self, task: Task, data: bytes) -> list[CacheRecord]:
        if self._folder is None or not self._request.is_cached(task):
            return []
        return self._shelf(self._folder, task).records(task.path.name, _content(task, data))

    def _shelf(self, folder: CacheFolder, task: Task) -> Shelf:
        options = _digest_of_options(self._request.project, self._request, task.settings)
        place = (options, os.path.dirname(task.path), os.path.dirname(task.name))
        if place not in self._shelves:
            key = folder.key(ascii(place).encode())
            self._shelves[place] = Shelf(folder, key, task.path.parent)
        return self._shelves[place]


def with_record(task: Task, data: bytes, request: Request, result: FileResult) -> FileResult:
    """Return a file's result with the record for the cache in place of its `reads`."""
    reads = result.reads
    result = replace(result, reads=frozenset())
    # What is written to a source never comes from the cache, and clang-format is not in the key.
    if result.change and (request.write or task.settings.clang_format):
        return result
    with suppress(*_MISSES):
        stored = dumps(replace(result, name="", path=Path()))  # so files with no finding share it
        record = CacheRecord(
            content=_content(task, data),
            command=_command(request, task),
            has_every_level=not task.rules.errors_only and not request.is_a_repair,
            result=_for_a_shelf(request.project, stored),
            evidence=evidence_for(request.project, reads),
        )
        return replace(result, record=record)
    return result


def _for_a_shelf(project: Project, result: str) -> str:
    """Return the line that stands for a serialised result. A long one is written apart."""
    folder = cache_folder(project, "results")
    if len(result) <= _LONGEST_SHELVED or folder is None:
        return result
    key = folder.key(result.encode())
    folder.write(key, [result])
    return _APART + key


def _unshelved(project: Project, line: str) -> FileResult:
    """Return the result that `_for_a_shelf` gave a line for, or raise ValueError."""
    folder = cache_folder(project, "results")
    if not line.startswith(_APART) or folder is None:
        return _shelved_result(line)
    (result,) = folder.read(line.removeprefix(_APART)) or []
    return _parsed_result(result)


def _parsed_result(line: str) -> FileResult:
    result = loads(line)
    if not isinstance(result, FileResult):
        raise ValueError("not a result")
    return result


_shelved_result = lru_cache(maxsize=256)(_parsed_result)  # most files have one of a few


def _shows_no_finding_of(task: Task, record: CacheRecord) -> bool:
    """Tell whether a record is of a parsed file, in which all of the task's rules found nothing."""
    if record.result.startswith(_APART):
        return False
    stored = _shelved_result(record.result)
    have_all_run = record.has_every_level and task.rules.names <= stored.rules
    return stored.was_parsed and have_all_run and not stored.diagnostics


def _content(task: Task, data: bytes) -> str:
    """Return a digest of what belongs to one file alone."""
    kind = (task.kind.language.name, task.kind.extract.__name__)
    return digest(ascii((task.name, kind, task.baseline)).encode() + data)


def _command(request: Request, task: Task) -> str:
    """Return a digest of the rules that run on a file, and of what is done with their findings."""
    rules = task.rules
    unsafe_fixes = task.settings.unsafe_fixes
    return _digest_of_command(
        request.project, request, unsafe_fixes, rules.names, rules.errors_only
    )


@remembered
def _digest_of_command(
    project: Project, request: Request, unsafe_fixes: bool, *rules: frozenset[str]
) -> str:
    asked = [getattr(request, name) for name in _IN_THE_COMMAND]
    return digest_of((asked, unsafe_fixes, rules))


@remembered
def _digest_of_options(project: Project, request: Request, settings: Settings) -> str:
    """Return a digest of each option that is not in the command, so no new one is forgotten."""
    left_out = (*_NOT_IN_KEY, *_IN_THE_COMMAND)
    asked = [
        getattr(request, field.name) for field in fields(request) if field.name not in left_out
    ]
    settings = replace(settings, format="", report=(), jobs=None)  # these change no result
    no_rules: frozenset[str] = frozenset()
    settings = replace(
        settings, select=None, extend_select=no_rules, ignore=no_rules, unsafe_fixes=False
    )
    return digest_of((asked, settings))

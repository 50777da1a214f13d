"""Reusing a file's result for as long as nothing that it rests on has changed.

An entry's key is a digest of the tool, the options and the file. Its first line is the result.
Each other line is evidence: a question that was put to the project's files while the result was
worked out, with a digest of the answer.

A search of all the modules is such a question, and is costly to ask again. So it has an entry of
its own, whose first line is the digest of its answer.
"""

from contextlib import suppress
from dataclasses import fields, replace

from migrate.core.errors import ProjectFileError
from migrate.core.results import FileError, FileResult, Read
from migrate.core.settings import Settings
from migrate.project.cache_folder import CacheFolder, cache_folder, digest
from migrate.project.project import Project, is_derived, remembered
from migrate.run.migration import migrate_bytes
from migrate.run.request import Request, Task
from migrate.run.serialising import dumps, loads

_MISSES = (OSError, ValueError, TypeError, KeyError)
# These choose the files, are in a task's settings, or keep a file out of the cache. Any other field
# of a request is in the key.
_NOT_IN_KEY = ("languages", "overrides", "exclude", "project", "observations", "written")


def stored_result(task: Task, data: bytes, request: Request) -> FileResult | None:
    """Return the result that the cache has for a file with these bytes, if it still holds."""
    project = request.project
    folder = cache_folder(project, "results")
    if folder is None:
        return None
    with suppress(*_MISSES):
        lines = folder.read(_key(folder, task, data, request))
        if lines and all(_still_holds(project, evidence) for evidence in lines[1:]):
            result: FileResult = loads(lines[0])
            return replace(result, rules=task.rules.names)
    return None


def migrate_and_store(task: Task, data: bytes, request: Request) -> FileResult | FileError:
    """Migrate a file's bytes, and keep the result in the cache."""
    result = migrate_bytes(task, data, request)
    if isinstance(result, FileError):
        return result
    reads = result.reads
    result = replace(result, reads=frozenset())
    # What is written to a source never comes from the cache, and clang-format is not in the key.
    if result.change and (request.write or task.settings.clang_format):
        return result
    if folder := cache_folder(request.project, "results"):
        with suppress(*_MISSES):
            evidence = sorted(_evidence(request.project, read) for read in reads)
            stored = dumps(replace(result, rules=frozenset()))  # the key has those
            folder.write(_key(folder, task, data, request), [stored, *evidence])
    return result


def _key(folder: CacheFolder, task: Task, data: bytes, request: Request) -> str:
    rules = task.rules
    options = _digest_of_options(
        request.project, request, task.settings, rules.names, rules.errors_only
    )
    kind = (task.kind.language.name, task.kind.extract.__name__)
    place = ascii((options, task.name, str(task.path), kind, task.baseline))
    return folder.key(place.encode(), data)


@remembered
def _digest_of_options(
    project: Project, request: Request, settings: Settings, *rules: frozenset[str]
) -> str:
    names = [field.name for field in fields(request) if field.name not in _NOT_IN_KEY]
    asked = [getattr(request, name) for name in names]
    settings = replace(settings, format="", report=(), jobs=None)  # these change no result
    return _digest_of((asked, settings, rules))


@remembered
def _evidence(project: Project, read: Read) -> str:
    return f"{dumps(read)}\t{_digest_of_answer(project, read)}"


@remembered
def _still_holds(project: Project, evidence: str) -> bool:
    read, _, answer = evidence.partition("\t")
    return _digest_of_answer(project, loads(read)) == answer


def _digest_of_answer(project: Project, read: Read) -> str:
    try:
        if is_derived(read) and (folder := cache_folder(project, "searches")):
            return _digest_of_search(project, folder, read)
        return _digest_of(project.ask_again(read))
    except ProjectFileError as error:
        return _digest_of(("error", error.path, error.message))


def _digest_of_search(project: Project, folder: CacheFolder, read: Read) -> str:
    """Return the digest of a search's answer. It is made again only if its inputs have changed."""
    key = folder.key(dumps(read).encode())
    lines = folder.read(key)
    if lines and all(_still_holds(project, evidence) for evidence in lines[1:]):
        return lines[0]
    answer = _digest_of(project.ask_again(read))
    evidence = sorted(_evidence(project, asked) for asked in project.inputs_of(read))
    folder.write(key, [answer, *evidence])
    return answer


def _digest_of(value: object) -> str:
    if isinstance(value, bytes):
        return digest(value)
    return digest(dumps(value).encode())

"""Reusing a file's result for as long as nothing that it rests on has changed.

An entry's name is a digest of the tool, the options and the file. Its first line is the result.
Each other line is a question that was put to the project's files, with a digest of the answer.
"""

import os
import sys
from contextlib import suppress
from dataclasses import fields, replace
from hashlib import blake2b
from pathlib import Path

from migrate.core.errors import ProjectFileError
from migrate.core.results import FileError, FileResult, Read
from migrate.core.settings import Settings
from migrate.project.project import Project, remembered
from migrate.run.cache_folder import CacheFolder
from migrate.run.migration import migrate_bytes
from migrate.run.request import Request, Task
from migrate.run.serialising import dumps, loads

_MISSES = (OSError, ValueError, TypeError, KeyError)
_PARSERS = ("libclang", "libcst", "packaging", "pyyaml", "tree_sitter")
# These choose the files or are in a task's settings. Any other field of a request is in the key.
_NOT_IN_KEY = ("languages", "overrides", "exclude", "project")


def stored_result(task: Task, data: bytes, request: Request) -> FileResult | None:
    project = request.project
    if not (folder := _folder(project)):
        return None
    with suppress(*_MISSES):
        lines = folder.read(_key(task, data, request))
        if lines and all(_holds(project, evidence) for evidence in lines[1:]):
            result: FileResult = loads(lines[0])
            return replace(result, rules=task.rules.names)
    return None


def migrate_and_store(task: Task, data: bytes, request: Request) -> FileResult | FileError:
    result = migrate_bytes(task, data, request)
    if isinstance(result, FileError):
        return result
    reads, result = result.reads, replace(result, reads=frozenset())
    # What is written to a source never comes from the cache, and clang-format is not in the key.
    if result.change and (request.write or task.settings.clang_format):
        return result
    if folder := _folder(request.project):
        with suppress(*_MISSES):
            evidence = sorted(_evidence(request.project, read) for read in reads)
            stored = dumps(replace(result, rules=frozenset()))  # the key has those
            folder.write(_key(task, data, request), [stored, *evidence])
    return result


@remembered
def _folder(project: Project) -> CacheFolder | None:
    if folder := CacheFolder.of_user():
        folder.prune()
    return folder


def _key(task: Task, data: bytes, request: Request) -> str:
    rules = task.rules
    options = _options(request.project, request, task.settings, rules.names, rules.errors_only)
    kind = task.kind.language.name, task.kind.extract.__name__
    place = ascii((options, task.name, str(task.path), kind, task.baseline))
    return _digest(place.encode() + b"\n" + data)


@remembered
def _options(project: Project, request: Request, settings: Settings, *rules: frozenset[str]) -> str:
    names = (field.name for field in fields(request) if field.name not in _NOT_IN_KEY)
    asked = [getattr(request, name) for name in names]
    settings = replace(settings, format="", report=(), jobs=None)
    return _digest((_tool(project), asked, settings, rules))


@remembered
def _tool(project: Project) -> str:
    """Its code and tables themselves, since installs from git share one version number."""
    parts = []
    for folder, subfolders, names in os.walk(Path(__file__).parent.parent):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "fixtures", "verify"})
        parts += [(name, _digest(Path(folder, name).read_bytes())) for name in sorted(names)]
    # A listing has the versions too, as in libcst-1.10.0.dist-info.
    installed = (name for top in filter(os.path.isdir, sys.path) for name in os.listdir(top))
    parsers = sorted(name for name in installed if name.lower().startswith(_PARSERS))
    return _digest((parts, parsers, sys.version))


@remembered
def _evidence(project: Project, read: Read) -> str:
    return f"{dumps(read)}\t{_answer(project, read)}"


def _answer(project: Project, read: Read) -> str:
    try:
        answer = project.ask_again(read)
    except ProjectFileError as error:
        answer = "error", error.path, error.message
    return _digest(answer)


@remembered
def _holds(project: Project, evidence: str) -> bool:
    read, _, answer = evidence.partition("\t")
    return _answer(project, loads(read)) == answer


def _digest(value: object) -> str:
    data = value if isinstance(value, bytes) else dumps(value).encode()
    return blake2b(data, digest_size=16).hexdigest()

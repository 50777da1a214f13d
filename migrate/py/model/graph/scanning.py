"""Running a filter over the text of all of a project's modules and notebooks.

A large project needs hundreds of such scans. So the cache keeps what each one let through, with a
*snapshot*: each module's *stamp* at the time, which is a digest of its path and its text. The next
run filters only what differs.
"""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from migrate.core.file_names import NOTEBOOK_SUFFIX
from migrate.project.cache_folder import CacheFolder, cache_folder, digest, digest_of_text
from migrate.project.files import is_python_script, text_of
from migrate.project.index import files_by_name
from migrate.project.project import Project, fact, remembered
from migrate.py.model.graph.filters import FILTERS, Filter, passes

_SUFFIXES = (".py", ".pyw", NOTEBOOK_SUFFIX)
_MOST_FILTERED_AGAIN = 20  # changed modules; so few cost less than storing the scan anew


def modules_passing(
    project: Project, root: Path, text_filter: Filter, word: str = ""
) -> list[Path]:
    """Return the modules and notebooks under `root` whose text `passes` a filter for `word`."""
    return scan(project, root, text_filter.__name__, word)


@fact
def scan(project: Project, root: Path, filter_name: str, word: str) -> list[Path]:
    """Do what `modules_passing` does. The cache stores a fact's arguments, and so takes a name."""
    text_filter = FILTERS[filter_name]
    modules = _modules(project, root)
    folder = cache_folder(project, "scans")
    if folder is None:
        return _in_order(_passing(modules, modules, text_filter, word))

    key = folder.key(ascii((str(root), filter_name, word)).encode())
    old_snapshot, *passed_before = folder.read(key) or [""]
    stamps = _stamps(project, root)
    changed = _changed_since(project, root, folder, old_snapshot)
    passing = [stamps[stamp] for stamp in passed_before if stamp in stamps]
    passing += _passing(changed, modules, text_filter, word)

    if len(changed) > _MOST_FILTERED_AGAIN or not old_snapshot:
        lines = [_stamp_of(project, path) for path in passing]
        folder.write(key, [_stored_snapshot(project, root, folder), *lines])
    return _in_order(passing)


def _passing(
    paths: Iterable[str], texts: dict[str, bytes], text_filter: Filter, word: str
) -> list[str]:
    return [path for path in paths if passes(text_filter, texts[path], word)]


def _in_order(paths: list[str]) -> list[Path]:
    return [_as_path(path) for path in sorted(set(paths), key=_parts)]


_as_path = lru_cache(maxsize=8192)(Path)  # the same object is quick to hash and to compare


def _parts(path: str) -> list[str]:
    return path.split(os.sep)


@remembered
def _changed_since(project: Project, root: Path, folder: CacheFolder, snapshot: str) -> list[str]:
    """Return the modules that differ from a snapshot. If that is gone, all of them do."""
    known = set(folder.read(snapshot) or [])
    return [path for stamp, path in _stamps(project, root).items() if stamp not in known]


@remembered
def _stored_snapshot(project: Project, root: Path, folder: CacheFolder) -> str:
    """Put the stamps of today's modules in the cache, and return the key of that entry."""
    stamps = list(_stamps(project, root))
    key = folder.key("".join(stamps).encode())
    if folder.read(key) is None:
        folder.write(key, stamps)
    return key


@remembered
def _stamps(project: Project, root: Path) -> dict[str, str]:
    """Return the path of each module, by its stamp."""
    with project.unrecorded():
        return {_stamp_of(project, path): path for path in _modules(project, root)}


@remembered
def _stamp_of(project: Project, path: str) -> str:
    return digest(os.fsencode(path) + digest_of_text(project, path).encode())


@remembered
def _modules(project: Project, root: Path) -> dict[str, bytes]:
    """Return each module's text by its path. No read is recorded, so only a fact may use this."""
    paths = []
    for name, namesakes in files_by_name(project, root).items():
        if name.endswith(_SUFFIXES):
            paths.extend(namesakes)
        elif "." not in name:
            paths.extend(path for path in namesakes if is_python_script(Path(path)))
    with project.unrecorded():
        return {path: text_of(project, path) for path in sorted(paths)}

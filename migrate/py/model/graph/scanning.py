"""Running a filter over the text of all of a project's modules and notebooks.

A large project needs hundreds of such scans. So the cache keeps what each one let through, with a
*snapshot*: the digest of each module's text at the time. The next run filters only what differs.
"""

import os
from pathlib import Path
from typing import NamedTuple

from migrate.core.file_names import NOTEBOOK_SUFFIX
from migrate.project.cache_folder import CacheFolder, cache_folder, digest
from migrate.project.files import is_python_script, text_of
from migrate.project.index import files_by_name
from migrate.project.project import Project, fact, remembered
from migrate.py.model.graph.filters import FILTERS, Filter, passes

_SUFFIXES = (".py", ".pyw", NOTEBOOK_SUFFIX)


class _Module(NamedTuple):
    path: Path
    text: bytes


def modules_passing(
    project: Project, root: Path, text_filter: Filter, word: str = ""
) -> list[Path]:
    """Return the modules and notebooks under `root` whose text `passes` a filter for `word`."""
    return scan(project, root, text_filter.__name__, word)


@fact
def scan(project: Project, root: Path, filter_name: str, word: str) -> list[Path]:
    """Do what `modules_passing` does. The cache stores a fact's arguments, and so takes a name."""
    text_filter = FILTERS[filter_name]
    folder = cache_folder(project, "scans")
    if folder is None:
        modules = _modules(project, root)
        return [path for path, text in modules if passes(text_filter, text, word)]

    key = folder.key(ascii((str(root), filter_name, word)).encode())
    old_snapshot, *passed_before = folder.read(key) or [""]
    by_digest = _modules_by_digest(project, root)
    passing = {known for known in passed_before if known in by_digest}
    for changed in _changed_since(project, root, folder, old_snapshot):
        if passes(text_filter, by_digest[changed].text, word):
            passing.add(changed)

    snapshot = _stored_snapshot(project, root, folder)
    if snapshot != old_snapshot:
        folder.write(key, [snapshot, *sorted(passing)])
    return [module.path for known, module in by_digest.items() if known in passing]


@remembered
def _changed_since(project: Project, root: Path, folder: CacheFolder, snapshot: str) -> set[str]:
    """Return the digests of the modules that a snapshot lacks. If it is gone, that is all."""
    return _modules_by_digest(project, root).keys() - (folder.read(snapshot) or [])


@remembered
def _stored_snapshot(project: Project, root: Path, folder: CacheFolder) -> str:
    """Put the digests of today's modules in the cache, and return the key of that entry."""
    digests = list(_modules_by_digest(project, root))
    key = folder.key("".join(digests).encode())
    if folder.read(key) is None:
        folder.write(key, digests)
    return key


@remembered
def _modules_by_digest(project: Project, root: Path) -> dict[str, _Module]:
    """Return the modules in order, each by a digest of its path and its text."""
    by_digest = {}
    for module in _modules(project, root):
        by_digest[digest(os.fsencode(module.path) + b"\0" + module.text)] = module
    return by_digest


@remembered
def _modules(project: Project, root: Path) -> list[_Module]:
    """Return each module's path and text. No read is recorded, so only a fact may use this."""
    paths = []
    for name, namesakes in files_by_name(project, root).items():
        if name.endswith(_SUFFIXES):
            paths.extend(namesakes)
        elif "." not in name:
            paths.extend(path for path in namesakes if is_python_script(Path(path)))
    paths.sort(key=lambda path: path.split(os.sep))
    with project.unrecorded():
        return [_Module(Path(path), text_of(project, path)) for path in paths]

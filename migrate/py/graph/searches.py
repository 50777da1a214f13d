"""Searching the text of a project's Python files."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from migrate.project.files import read_if_possible, text_of
from migrate.project.index import files_by_name, index_root
from migrate.project.project import Project, fact, remembered

_SHARED_START = 9  # characters of a word, as of `_foreach_`

Text = tuple[Path, bytes]


@fact
def modules_with(project: Project, root: Path, word: str, *patterns: str) -> list[Path]:
    return [path for path, _ in _matching(project, root, word, patterns)]


@fact
def notebooks_with(project: Project, root: Path, word: str) -> list[Path]:
    notebooks = _files_ending(project, root, ".ipynb")
    return [path for path in notebooks if word.encode() in text_of(project, str(path))]


def users_of(project: Project, path: Path, changed: Mapping[Path, bytes]) -> list[Path]:
    """The files that seem to import the module at `path`, once `changed` is written."""
    stem = os.fsencode(path.stem)
    use = re.compile(rb"(?:import|from)\s(?:[\w., ]*|[\w. ]*\([^)]*)\b%s\b" % re.escape(stem))
    files = _files_ending(project, index_root(project, path.parent) or path.parent, ".py", ".ipynb")
    texts = ((file, changed.get(file) or read_if_possible(file)) for file in files if file != path)
    return [file for file, text in texts if stem in text and use.search(text)]


@remembered
def _matching(project: Project, root: Path, word: str, patterns: tuple[str, ...]) -> list[Text]:
    """Searches that start alike share those steps."""
    if not patterns:
        literal = word.encode(errors="surrogateescape")
        start = word[:_SHARED_START]
        modules = _texts(project, root) if start == word else _matching(project, root, start, ())
        return [module for module in modules if literal in module[1]]
    if not (modules := _matching(project, root, word, patterns[:-1])):
        return []
    search = re.compile(os.fsencode(patterns[-1])).search
    return [module for module in modules if search(module[1])]


@remembered
def _texts(project: Project, root: Path) -> list[Text]:
    """For facts only: it records no read of its own."""
    modules = _files_ending(project, root, ".py")
    with project.recording():
        return [(path, text_of(project, str(path))) for path in modules]


@remembered
def _files_ending(project: Project, root: Path, *suffixes: str) -> list[Path]:
    named = files_by_name(project, root).items()
    found = (path for name, paths in named if name.endswith(suffixes) for path in paths)
    return [*map(Path, sorted(found, key=lambda path: path.split(os.sep)))]

"""Getting the summary of a module, which is made once for each text, and kept by its content.

A configuration file has no summary. It is only searched for the names of torch.
"""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.core.document import Document
from migrate.core.errors import MigrateError
from migrate.core.file_names import NOTEBOOK_SUFFIX
from migrate.core.notebook import Notebook
from migrate.project.cache_folder import CacheFolder, cache_folder
from migrate.project.context import Context
from migrate.project.files import read_if_possible, text_of
from migrate.project.index import files_by_name
from migrate.project.project import Project, fact, remembered
from migrate.py.model.graph.summary import Summary

if TYPE_CHECKING:
    from migrate.py.model.unit import PyUnit

_CONFIGURATION_SUFFIXES = (".yaml", ".yml", ".json", ".toml", ".cfg", ".ini", ".gin")
_LARGEST_CONFIGURATION = 256 << 10  # bytes; a larger file holds data
# A dotted name of torch as a whole value, as in `_target_: torch.optim.SGD`, and not in a sentence.
_NAME_AS_A_VALUE = re.compile(
    rb"""(?m)[:=\[,-][ \t]*["'@]?(torch(?:\.\w+)+)["']?[ \t]*(?=[,\]}#\r]|$)"""
)
_LARGEST_PARSED = 2 << 20  # bytes of code; a larger module counts as one that does not parse


def parse_module(text: bytes, context: Context) -> "PyUnit | None":
    """Parse a module or notebook for another file's sake. Return None if that fails."""
    from migrate.py.model.unit import PyUnit

    try:
        code = Document.from_python(text).text
        cells = None
        if is_notebook(context.path):
            notebook = Notebook(code)
            code = notebook.code
            cells = notebook.cells
        if len(code) > _LARGEST_PARSED:
            return None
        return PyUnit(code, context, cells)
    except MigrateError:
        return None


def summary_of(project: Project, path: Path) -> Summary | None:
    """Return the summary of the module at `path`, or None if it does not parse."""
    return summary_of_text(project, text_of(project, str(path)), in_cells=is_notebook(path))


def summary_of_text(project: Project, text: bytes, *, in_cells: bool) -> Summary | None:
    """Return the summary of a module's or a notebook's text, or None if it does not parse."""
    return _kept_by_content(cache_folder(project, "summaries"), text, in_cells)


@lru_cache(maxsize=4096)  # it outlives a Project, as in the server, which makes one for each key
def _kept_by_content(folder: CacheFolder | None, text: bytes, in_cells: bool) -> Summary | None:
    if folder is None:
        return _summarise_text(text, in_cells)
    key = folder.key(b"notebook" if in_cells else b"module", text)
    lines = folder.read(key)
    if lines is not None:
        return Summary.from_json(lines[0]) if lines else None
    summary = _summarise_text(text, in_cells)
    folder.write(key, [summary.to_json()] if summary else [])
    return summary


def _summarise_text(text: bytes, in_cells: bool) -> Summary | None:
    unit = parse_module(text, Context(Path("a.ipynb" if in_cells else "a.py")))
    if unit is None:
        return None
    try:
        return unit.summary
    finally:
        unit.release()


@fact
def configurations_naming(project: Project, root: Path, name: str) -> list[Path]:
    """Return the configuration files under `root` that have a dotted name of torch as a value."""
    return _names_in_configurations(project, root).get(name, [])


@remembered
def _names_in_configurations(project: Project, root: Path) -> dict[str, list[Path]]:
    paths_by_name: dict[str, list[Path]] = {}
    for file_name, paths in sorted(files_by_name(project, root).items()):
        if not file_name.endswith(_CONFIGURATION_SUFFIXES):
            continue
        for path in sorted(paths):
            if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_CONFIGURATION:
                continue
            text = read_if_possible(path)
            if b"torch." in text and b'"findings"' not in text:  # which a baseline or a report has
                for name in set(_NAME_AS_A_VALUE.findall(text)):
                    paths_by_name.setdefault(name.decode(), []).append(Path(path))
    return paths_by_name


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == NOTEBOOK_SUFFIX

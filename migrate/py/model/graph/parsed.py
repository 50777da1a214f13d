"""The syntax trees of other modules, for the questions that a summary cannot answer."""

from pathlib import Path
from typing import TYPE_CHECKING

from migrate.core.results import Read
from migrate.project.context import Context
from migrate.project.files import text_of
from migrate.project.project import Project, name_of, remembered
from migrate.py.model.graph import store

if TYPE_CHECKING:
    from migrate.py.model.unit import PyUnit

_MOST_KEPT = 400_000  # bytes of other modules' text; a tree takes about seventy times as much


class ParsedModules:
    """The syntax trees that were made for another file's sake, and are kept for the next one.

    A summary cannot say what a helper function computes, so a guard that calls one needs its tree.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._size = 0
        self._units: dict[Path, PyUnit | None] = {}

    def get(self, path: Path) -> "PyUnit | None":
        # The unit is shared, so what it reads must be recorded for each file that uses it.
        project = self._project.on_behalf_of(Read(name_of(text_of), (str(path),)))
        text = text_of(self._project, str(path))
        if path not in self._units:
            self._units[path] = store.parse_module(text, Context(path, project=project))
            self._size += len(text)
        return self._units[path]

    def trim(self) -> None:
        """Free all the trees, if they are many. They refer to each other: call it between files."""
        if self._size <= _MOST_KEPT:
            return
        for unit in self._units.values():
            if unit is not None:
                unit.release()
        self._units = {}
        self._size = 0


@remembered
def parsed_modules(project: Project) -> ParsedModules:
    return ParsedModules(project)

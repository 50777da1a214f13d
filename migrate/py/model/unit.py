"""One Python module or notebook, as its rules see it."""

from collections.abc import Sequence
from functools import cached_property

from migrate.core.edit import Span
from migrate.project.context import Context
from migrate.project.unit import Unit
from migrate.py.graph.modules import modules_of
from migrate.py.model.names import Names
from migrate.py.syntax.tree import Tree


class PyUnit(Tree, Unit):
    def __init__(self, text: bytes, context: Context, cells: Sequence[Span] | None = None) -> None:
        Tree.__init__(self, text, cells)
        Unit.__init__(self, context)
        self.modules = modules_of(context)

    @cached_property
    def names(self) -> Names:
        return Names(self)

    def module(self, name: str) -> "PyUnit | None":
        """The project's module that this one gets by importing `name`."""
        path = self.modules.find(name)
        return self.modules.parsed(path, PyUnit) if path else None

    def absolute(self, name: str) -> str:
        """A dotted name without the leading dots of a relative import, if the package is known."""
        rest, package = name.lstrip("."), self.package
        level = len(name) - len(rest)
        is_inside = 0 < level <= len(package)
        return ".".join([*package[: len(package) - level + 1], rest]) if is_inside else name

    @cached_property
    def package(self) -> list[str]:
        parts = self.modules.name.split(".")
        return parts if self.context.path.stem == "__init__" else parts[:-1]

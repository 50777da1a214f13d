"""One Python module or notebook, as its rules see it."""

import ast
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from migrate.core.edit import Span
from migrate.project.context import Context
from migrate.project.unit import Unit
from migrate.py.model.graph.modules import Modules
from migrate.py.model.graph.summary import Summary
from migrate.py.model.names import Names
from migrate.py.syntax.tree import Tree


class PyUnit(Tree, Unit):
    """A syntax tree, with what its names mean (`names`) and the project around it (`modules`)."""

    def __init__(self, text: bytes, context: Context, cells: Sequence[Span] | None = None) -> None:
        Tree.__init__(self, text, cells)
        Unit.__init__(self, context)
        self.modules = Modules(context, text, lambda: self.summary)

    @cached_property
    def names(self) -> Names:
        return Names(self)

    @cached_property
    def summary(self) -> Summary:
        from migrate.py.model.graph.summarising import summarise  # which imports this module

        return summarise(self)

    @cached_property
    def imported_modules(self) -> set[Path]:
        """The project's files that define what this one imports."""
        paths = set()
        for alias in self.nodes(ast.alias):
            definition = self.modules.definition(self.names.loaded(alias))
            if definition and definition.module:
                paths.add(definition.module)
        return paths

    def module(self, name: str) -> "PyUnit | None":
        """Return the project's module that this one gets by importing `name`, if it parses."""
        path = self.modules.find(name)
        if path is None:
            return None
        return self.modules.parsed(path)

    def absolute(self, name: str) -> str:
        """Return a dotted name without the dots of a relative import, if the package is known."""
        rest = name.lstrip(".")
        level = len(name) - len(rest)
        if not 0 < level <= len(self.package):
            return name
        return ".".join([*self.package[: len(self.package) - level + 1], rest])

    @cached_property
    def package(self) -> list[str]:
        """The parts of the name of the package that holds this file."""
        parts = self.context.module_name.split(".")
        if self.context.path.stem == "__init__":
            return parts
        return parts[:-1]

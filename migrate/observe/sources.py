"""The project's files as one run of the command saw them."""

import ast
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from migrate.core.document import Document
from migrate.core.edit import Span, Undo
from migrate.core.errors import MigrateError
from migrate.core.file_names import FileType, file_type
from migrate.core.observations import Observations
from migrate.core.results import FileResult, RunResult
from migrate.observe.records import Address
from migrate.project.context import Context
from migrate.project.files import read_if_possible
from migrate.py.model.unit import PyUnit

Node = ast.expr | ast.stmt


class Module:
    """A Python file as it is on the disk, which knows how it came from its original."""

    def __init__(self, file: FileResult, text: bytes, *, is_written: bool) -> None:
        self.path = file.path
        self.text = text
        self._file = file
        self._is_edited = is_written and file.change is not None

    @cached_property
    def unit(self) -> PyUnit | None:
        """The parsed file, or None if it does not parse."""
        undos = [Undo(edits) for edits in self._file.passes] if self._is_edited else []
        context = Context(self.path, observations=Observations(undos=tuple(undos)))
        try:
            return PyUnit(Document.from_python(self.text).text, context)
        except MigrateError:
            return None

    @cached_property
    def nodes(self) -> dict[Address, Node]:
        """Each expression and statement, by its address."""
        if self.unit is None:
            return {}
        return {address_of(node): node for node in self.unit.parent if isinstance(node, Node)}

    def span_in_original(self, node: Node) -> Span:
        assert self.unit is not None
        return self.unit.context.observations.in_original(self.unit.span(node))

    def fixed_by(self, rule: str) -> list[Span]:
        """Return where the findings of a rule stood in the original, if their fixes are written."""
        if not self._is_edited:
            return []
        fixed = [diagnostic for diagnostic in self._file.diagnostics if diagnostic.fixed]
        return [diagnostic.span for diagnostic in fixed if diagnostic.rule == rule]

    def stands_for(self, node: Node, span: Span) -> bool:
        """Tell whether `node` stood at a span of the original, or a fix has put it there."""
        own = self.span_in_original(node)
        if own == span:
            return True
        # What a fix has added at the very end maps to the byte after it.
        return span.start <= own.start and own.end <= span.end + 1 and self.is_edited(node)

    def is_edited(self, node: Node) -> bool:
        """Tell whether a fix has written any part of `node`."""
        if not self._is_edited:
            return False
        assert self.unit is not None and self._file.change is not None
        original = Document.from_python(self._file.change[0]).text
        start, end = self.span_in_original(node)
        return original[start:end] != self.unit.source(node)


class Sources:
    """The files that a repair has read. They are read again here, just before the command runs."""

    def __init__(self, result: RunResult) -> None:
        self.paths = {file.path for file in result.files if file.is_source}
        self._modules = {}
        for file in result.files:
            if file.is_source and file_type(file.name) in (FileType.PYTHON, None):
                text = read_if_possible(file.path)
                self._modules[file.path] = Module(file, text, is_written=result.wrote)

    def __iter__(self) -> Iterator[Module]:
        return iter(self._modules.values())

    def module_at(self, path: Path) -> Module | None:
        """Return the module that ran as `path`, or None if that is not the project's.

        The command may install the project first. Then its installed copy stands for it.
        """
        if path in self._modules:
            return self._modules[path]
        for module in self._by_ending.get(path.parts[-2:], []):
            if module.text == read_if_possible(path):
                return module
        return None

    def changed_since(self) -> list[Path]:
        """Return the modules that something has changed since they were read."""
        return [module.path for module in self if read_if_possible(module.path) != module.text]

    @cached_property
    def _by_ending(self) -> dict[tuple[str, ...], list[Module]]:
        """The modules, by the names of their folder and their file."""
        by_ending: dict[tuple[str, ...], list[Module]] = {}
        for module in self:
            by_ending.setdefault(module.path.parts[-2:], []).append(module)
        return by_ending


def address_of(node: Node) -> Address:
    kind = type(node).__name__
    return Address(
        kind, node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0
    )

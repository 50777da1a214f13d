"""How each kind of file is decoded and parsed, and where each rule's code is.

Parsers and rules are imported on first use, so that a run with no hit loads none.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, cast

from migrate.core.catalogue import BUILD_FILES, Rule
from migrate.core.document import Document
from migrate.core.edit import Edit, Span
from migrate.core.errors import MigrateError
from migrate.core.file_names import FileType, file_type
from migrate.core.finding import Finding
from migrate.core.source import Source
from migrate.cpp import language as cpp
from migrate.project.context import Context
from migrate.project.language import Language
from migrate.py import language as py

if TYPE_CHECKING:
    from migrate.buildfiles.unit import BuildUnit

MIB = 1024 * 1024


class RuleLogic(Protocol):
    """What a rule's module provides."""

    def find(self, unit: Any) -> Iterable[Finding]:
        """Yield the rule's findings in one parsed file."""

    def invariant(self, unit: Any) -> object:
        """Return a value that the rule's fixes must leave equal. Only a rule with fixes has it."""

    def tidy(self, before: Any, after: Any) -> Sequence[Edit]:
        """Return edits of `after` that remove what a pass of fixes left unused. It is optional."""


class FileKind(NamedTuple):
    """How to get from the bytes of one kind of file to its parsed code."""

    language: Language
    size_limit: int  # in bytes
    decode: Callable[[bytes], Document]
    extract: Callable[[bytes], Source]  # finds the code in the decoded text

    def too_large(self) -> MigrateError:
        """Return the error to raise for a file above the size limit."""
        return MigrateError(f"larger than the limit of {self.size_limit // MIB} MiB")


@cache
def logic_of(rule: Rule) -> RuleLogic:
    """Import the module that implements a rule, such as `migrate.py.api.rules.removed_api`."""
    package = f"migrate.{rule.language}"
    if rule.subject:
        package += f".{rule.subject}"
    module = rule.name.replace("-", "_")
    return cast(RuleLogic, import_module(f"{package}.rules.{module}"))


def _extract_cells(text: bytes) -> Source:
    from migrate.core.notebook import Notebook

    return Notebook(text)


def _parse_cmake(code: bytes, context: Context, cells: Sequence[Span] | None) -> "BuildUnit":
    from migrate.buildfiles.cmake.unit import CMakeUnit

    return CMakeUnit(code, context)


def _parse_make(code: bytes, context: Context, cells: Sequence[Span] | None) -> "BuildUnit":
    from migrate.buildfiles.make.unit import MakeUnit

    return MakeUnit(code, context)


CPP = FileKind(cpp.CPP, 20 * MIB, Document.from_cpp, Source)
PYTHON = FileKind(py.PYTHON, 20 * MIB, Document.from_python, Source)
NOTEBOOK = FileKind(py.PYTHON, 200 * MIB, Document.from_python, _extract_cells)
CMAKE = FileKind(Language(BUILD_FILES, _parse_cmake), 2 * MIB, Document.from_cpp, Source)
MAKE = FileKind(Language(BUILD_FILES, _parse_make), 2 * MIB, Document.from_cpp, Source)

_KINDS = {
    FileType.CPP: CPP,
    FileType.PYTHON: PYTHON,
    FileType.NOTEBOOK: NOTEBOOK,
    FileType.CMAKE: CMAKE,
    FileType.MAKE: MAKE,
}


def kind_by_name(name: str) -> FileKind | None:
    """Return how a file of that name is decoded and parsed, or None if it is no source."""
    if type_of_file := file_type(name):
        return _KINDS[type_of_file]
    return None

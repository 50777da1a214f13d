"""How each kind of file is decoded and parsed. Parsers load on first use."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

from migrate.buildfiles import language as buildfiles
from migrate.core.catalogue import Rule
from migrate.core.document import Document
from migrate.core.edit import Edit
from migrate.core.errors import MigrateError
from migrate.core.file_names import FileType, file_type
from migrate.core.finding import Finding
from migrate.core.source import Source
from migrate.cpp import language as cpp
from migrate.project.language import Language
from migrate.py import language as py

MIB = 1024 * 1024


class RuleLogic(Protocol):
    """What a rule's module provides."""

    def find(self, unit: Any) -> Iterable[Finding]: ...

    def invariant(self, unit: Any) -> object:
        """A value that the rule's fixes must leave equal. A rule without fixes has none."""

    def tidy(self, before: Any, after: Any) -> Sequence[Edit]:
        """Optional: edits of `after` that clear away what a pass of fixes has left unused."""


class FileKind(NamedTuple):
    language: Language
    size_limit: int
    decode: Callable[[bytes], Document]
    extract: Callable[[bytes], Source]

    def too_large(self) -> MigrateError:
        return MigrateError(f"larger than the limit of {self.size_limit // MIB} MiB")


@cache
def logic_of(rule: Rule) -> RuleLogic:
    parts = ("migrate", rule.language, rule.subject, "rules", rule.name.replace("-", "_"))
    return cast(RuleLogic, import_module(".".join(filter(None, parts))))


def _extract_cells(text: bytes) -> Source:
    from migrate.core.notebook import Notebook

    return Notebook(text)


CPP = FileKind(cpp.CPP, 20 * MIB, Document.from_cpp, Source)
PYTHON = FileKind(py.PYTHON, 20 * MIB, Document.from_python, Source)
NOTEBOOK = FileKind(py.PYTHON, 200 * MIB, Document.from_python, _extract_cells)
CMAKE = FileKind(buildfiles.CMAKE, 2 * MIB, Document.from_cpp, Source)
MAKE = FileKind(buildfiles.MAKE, 2 * MIB, Document.from_cpp, Source)

_KINDS = {
    FileType.CPP: CPP,
    FileType.PYTHON: PYTHON,
    FileType.NOTEBOOK: NOTEBOOK,
    FileType.CMAKE: CMAKE,
    FileType.MAKE: MAKE,
}


def kind_by_name(name: str) -> FileKind | None:
    """Return how a file of that name is decoded and parsed, or None if it is no source."""
    found = file_type(name)
    return _KINDS[found] if found else None

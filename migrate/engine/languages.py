"""How each kind of file is decoded and parsed. Parsers load on first use."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

from migrate.core.catalogue import Rule
from migrate.core.edit import Edit, Span
from migrate.core.errors import MigrateError
from migrate.core.finding import Finding
from migrate.core.results import Survey
from migrate.core.settings import Context
from migrate.engine.document import Document
from migrate.engine.source import Source

MIB = 1024 * 1024


class Unit(Protocol):
    """A parsed source."""

    @property
    def comments(self) -> Sequence[Span]: ...

    def survey(self) -> Survey: ...


class RuleLogic(Protocol):
    """What a rule's module provides."""

    def find(self, unit: Any) -> Iterable[Finding]: ...

    def meaning(self, unit: Any) -> object:
        """A value that the rule's fixes must leave equal. A rule without fixes has none."""

    def tidy(self, before: Any, after: Any) -> Sequence[Edit]:
        """Optional: edits of `after` that clear away what a pass of fixes has left unused."""


class FileKind(NamedTuple):
    language: str
    size_limit: int
    decode: Callable[[bytes], Document]
    extract: Callable[[bytes], Source]
    parse: Callable[[Source, Context], Unit]

    def too_large(self) -> MigrateError:
        return MigrateError(f"larger than the limit of {self.size_limit // MIB} MiB")


def logic_of(rule: Rule) -> RuleLogic:
    module = f"migrate.{rule.language}.rules.{rule.name.replace('-', '_')}"
    return cast(RuleLogic, import_module(module))


def _parse_cpp(source: Source, context: Context) -> Unit:
    from migrate.cpp.unit import CppUnit

    return CppUnit(source.code, context)


def _parse_python(source: Source, context: Context) -> Unit:
    from migrate.py.unit import PyUnit

    return PyUnit(source.code, context, source.cells)


def _extract_cells(text: bytes) -> Source:
    from migrate.engine.notebook import Notebook

    return Notebook(text)


CPP = FileKind("cpp", 20 * MIB, Document.from_cpp, Source, _parse_cpp)
PYTHON = FileKind("py", 20 * MIB, Document.from_python, Source, _parse_python)
NOTEBOOK = FileKind("py", 200 * MIB, Document.from_python, _extract_cells, _parse_python)

_CPP_SUFFIXES = (
    ".cpp .cc .cxx .c++ .cppm .ixx .h .hh .hpp .hxx .h++ .inl .inc .ipp .tpp .tcc .txx "
    ".cu .cuh .hip .mm .mu .muh .mlu .sycl .xpu"
)
KIND_BY_SUFFIX = {
    **dict.fromkeys(_CPP_SUFFIXES.split(), CPP),
    **dict.fromkeys((".py", ".pyi", ".pyw"), PYTHON),
    ".ipynb": NOTEBOOK,
}

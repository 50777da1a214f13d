"""How each kind of file is decoded and parsed. Parsers load on first use."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

from migrate.buildfiles import language as buildfiles
from migrate.core.catalogue import Rule
from migrate.core.edit import Edit
from migrate.core.errors import MigrateError
from migrate.core.finding import Finding
from migrate.core.language import Language
from migrate.cpp import language as cpp
from migrate.engine.document import Document
from migrate.engine.source import Source
from migrate.py import language as py

MIB = 1024 * 1024


class RuleLogic(Protocol):
    """What a rule's module provides."""

    def find(self, unit: Any) -> Iterable[Finding]: ...

    def meaning(self, unit: Any) -> object:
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
    from migrate.engine.notebook import Notebook

    return Notebook(text)


CPP = FileKind(cpp.CPP, 20 * MIB, Document.from_cpp, Source)
PYTHON = FileKind(py.PYTHON, 20 * MIB, Document.from_python, Source)
NOTEBOOK = FileKind(py.PYTHON, 200 * MIB, Document.from_python, _extract_cells)
CMAKE = FileKind(buildfiles.CMAKE, 2 * MIB, Document.from_cpp, Source)
MAKE = FileKind(buildfiles.MAKE, 2 * MIB, Document.from_cpp, Source)

_CPP_SUFFIXES = (
    ".cpp .cc .cxx .c++ .cppm .ixx .h .hh .hpp .hxx .h++ .inl .inc .ipp .tpp .tcc .txx "
    ".c .cu .cuh .hip .mm .mu .muh .mlu .sycl .xpu"
)
KIND_BY_SUFFIX = {
    **dict.fromkeys(_CPP_SUFFIXES.split(), CPP),
    **dict.fromkeys((".py", ".pyi", ".pyw"), PYTHON),
    ".ipynb": NOTEBOOK,
}
_BUILD_FILE = re.compile(
    r"(cmakelists\.txt|.*\.cmake)|(?:gnu)?makefile(?:\.(?!(?:md|rst|txt|bak|orig|rej)$)\w+)?|.*\.(?:mk|mak)"
)


def kind_by_name(name: str) -> FileKind | None:
    name = os.path.basename(name).lower()
    if kind := KIND_BY_SUFFIX.get(os.path.splitext(name)[1]):
        return kind
    found = _BUILD_FILE.fullmatch(name)
    return None if not found else CMAKE if found[1] else MAKE

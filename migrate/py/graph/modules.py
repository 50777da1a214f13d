"""What a Python file's project says about it: its dotted name, its imports, and its importers."""

import os
import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from migrate.core.document import Document
from migrate.core.errors import MigrateError
from migrate.core.results import Read
from migrate.core.words import UP_TO_A_NAME, words_in
from migrate.project.context import Context
from migrate.project.files import has_file, text_of
from migrate.project.index import index_root
from migrate.project.packages import module_file, module_home, package_of
from migrate.project.project import Key, Project, remembered
from migrate.py.graph.searches import modules_with, notebooks_with

_LARGEST_PARSED = 1 << 20  # bytes, for a module that is read only for another's sake
_MOST_KEPT = 400_000  # bytes of those; a tree takes about seventy times its text


Unit = TypeVar("Unit")
Answer = TypeVar("Answer")
Parser = Callable[[bytes, Context], Unit]


class Modules:
    """The project's Python modules, as one file sees them. Here, there are none."""

    @property
    def name(self) -> str:
        """The file's own dotted name."""
        return ""

    @property
    def stem(self) -> str:
        """The last part of that name."""
        return self.name.rpartition(".")[2]

    def find(self, module: str) -> Path | None:
        """The project's file that this one gets by importing `module`, which may be relative."""
        return None

    def text(self, path: Path) -> bytes:
        return b""

    def words(self, path: Path) -> set[bytes]:
        return set()

    def parsed(self, path: Path, parse: Parser[Unit]) -> Unit | None:
        """Another module, or None if it does not parse."""
        return None

    def ask(
        self, path: Path, parse: Parser[Unit], question: Callable[..., Answer], *arguments: Hashable
    ) -> Answer | None:
        """An answer about another module, which is kept in place of its tree. It holds no node."""
        return None

    def is_taken(self, name: str) -> bool:
        """Whether another module reads that global of this one."""
        return False

    def is_assigned(self, name: str) -> bool:
        """Whether any module sets or patches an attribute of that name."""
        return False

    def others_with(self, word: str, *patterns: bytes) -> list[Path]:
        """The other modules whose text holds `word` and matches each pattern."""
        return []

    def importers_of(self, module: str) -> list[Path]:
        """The other modules that seem to import one of that name, without a package or dots."""
        return []

    def is_shipped(self, module: str) -> bool:
        """Whether this file finds a module without a package, once the project is installed."""
        return True

    def is_imported_by(self, package: str) -> bool:
        return False


def escaped(name: str) -> bytes:
    """A pattern for a name in a module's text. A file's name may be made of any bytes."""
    return re.escape(name.encode(errors="surrogateescape"))


def modules_of(context: Context) -> Modules:
    return ProjectModules(context.project, context.path) if context.project else Modules()


@dataclass(frozen=True)
class ProjectModules(Modules):
    project: Project
    path: Path

    @property
    def name(self) -> str:
        stem = [self.path.stem] if self.path.stem != "__init__" else []
        return ".".join([*package_of(self.project, self.path.parent), *stem])

    def find(self, module: str) -> Path | None:
        return module_file(self.project, self.path.parent, module)

    def text(self, path: Path) -> bytes:
        return text_of(self.project, str(path))

    def words(self, path: Path) -> set[bytes]:
        return _words_of(self.project, path)

    def parsed(self, path: Path, parse: Parser[Unit]) -> Unit | None:
        unit: Unit | None = parsed_modules(self.project).get(path, self.text(path), parse)
        return unit

    def ask(
        self, path: Path, parse: Parser[Unit], question: Callable[..., Answer], *arguments: Hashable
    ) -> Answer | None:
        answer: Answer | None = _answer(self.project, path, parse, question, arguments)
        return answer

    def is_taken(self, name: str) -> bool:
        """By text alone: a wrong match only keeps a name bound."""
        path = self.path
        if path.stem == "__init__" and has_file(self.project, path.parent, f"{name}.py"):
            return False  # a submodule is importable whatever its package binds
        holders = [_last_name(path)]
        for holder in holders if name[0] != "_" else ():  # `import *` passes it on
            others = self.others_with("import *", rb"\b%s\s+import\s+\*" % escaped(holder))
            holders += sorted(set(map(_last_name, others)) - {*holders})
        stem = b"(?:%s)" % b"|".join(map(escaped, holders))
        word, star = escaped(name), rb"|import\s*\*" if name[0] != "_" else b""
        importing = rb"\b%s\s+(?:%s\b%s\b%s)" % (stem, UP_TO_A_NAME, word, star)
        modules = self.others_with(name, stem + rb"(?:\s+import\b|\s+as\s|[.,])")
        notebooks = map(self.text, notebooks_with(self.project, self._root, name))
        for text in (*map(self.text, modules), *map(_as_lines, notebooks)):
            owners = b"|".join([stem, *re.findall(rb"\b%s\s+as\s+(\w+)" % stem, text)])
            reading = rb"""\b(?:%s)(?:\.|,\s*["'])%s\b""" % (owners, word)
            if re.search(importing, text) or re.search(reading, text):
                return True
        return False

    def is_assigned(self, name: str) -> bool:
        word = escaped(name)
        setting = rb"""\.%s\s*[|&]?=(?!=)|(?:patch|setattr)[\w.]*\([^)]*["'.]%s["']""" % (
            word,
            word,
        )
        return bool(re.search(setting, self.text(self.path)) or self.others_with(name, setting))

    def is_imported_by(self, package: str) -> bool:
        """Whether a file of that package imports the package, or lone module, of this file."""
        top = self.name.partition(".")[0]
        importers = self.importers_of(top)
        return any(package_of(self.project, path.parent)[:1] == (package,) for path in importers)

    def importers_of(self, module: str) -> list[Path]:
        name = escaped(module)
        quick = rb"%s\b(?<=[tm\s]\s%s)" % (name, name)  # as it starts with a fixed text
        return self.others_with(module, quick, rb"(?m)^[^\S\n]*(?:from|import)\s+%s\b" % name)

    def is_shipped(self, module: str) -> bool:
        home = module_home(self.project, self.path.parent, module) or self.path
        texts = [
            self.text(self._root / name) for name in ("pyproject.toml", "setup.cfg", "setup.py")
        ]
        if not any(
            re.search(rb"build-system|\[project\]|\[options\]|setup\(", text) for text in texts
        ):
            return home.parent == self.path.parent
        return any(
            re.search(rb"(?s)py[-_]modules.*\b%s\b" % module.encode(), text) for text in texts
        )

    def others_with(self, word: str, *patterns: bytes) -> list[Path]:
        paths = modules_with(self.project, self._root, word, *map(os.fsdecode, patterns))
        return [path for path in paths if path != self.path]

    @property
    def _root(self) -> Path:
        return index_root(self.project, self.path.parent) or self.path.parent


class ParsedModules:
    """The modules that were parsed for others' sake, and are kept for the next file."""

    def __init__(self, project: Project) -> None:
        self._project, self._size = project, 0
        self._units: dict[Path, Any] = {}

    def get(self, path: Path, text: bytes, parse: Parser[Any]) -> Any:
        if path not in self._units:
            view = self._project.on_behalf_of(Read(text_of.__name__, (str(path),)))
            self._units[path] = _parsed(view, path, text, parse)
            self._size += len(text)
        return self._units[path]

    def trim(self) -> None:
        """Call it between files. They all go together, as they refer to one another."""
        if self._size > _MOST_KEPT:
            for unit in filter(None, self._units.values()):
                unit.release()
            self._units, self._size = {}, 0


@remembered
def parsed_modules(project: Project) -> ParsedModules:
    return ParsedModules(project)


@remembered
def _answer(
    project: Project, path: Path, parse: Parser[Any], question: Callable[..., Any], arguments: Key
) -> Any:
    if (unit := _parsed(project, path, text_of(project, str(path)), parse)) is None:
        return None
    try:
        return question(unit, *arguments)
    finally:
        unit.release()


def _parsed(project: Project, path: Path, text: bytes, parse: Parser[Unit]) -> Unit | None:
    context = Context(path, project=project)
    with suppress(MigrateError):
        if len(text) < _LARGEST_PARSED:
            return parse(Document.from_python(text).text, context)
    return None


@remembered
def _words_of(project: Project, path: Path) -> set[bytes]:
    return set(words_in(text_of(project, str(path))))


def _last_name(path: Path) -> str:
    return path.parent.name if path.stem == "__init__" else path.stem


def _as_lines(notebook: bytes) -> bytes:
    """Its code as good as a search needs it, without parsing the JSON."""
    return re.sub(rb'\\n(?:",\s*")?', b"\n", notebook)

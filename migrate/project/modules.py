"""What a Python file's project says about it: its dotted name, its imports, and its importers."""

import os
import re
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from migrate.core.context import Answer, Context, Modules, Parser, Unit, escaped
from migrate.core.errors import MigrateError
from migrate.core.language import release
from migrate.core.results import Read
from migrate.engine.document import Document
from migrate.project.files import has_entry, has_file, read_if_possible, text_of, upwards
from migrate.project.index import files_by_name, index_root
from migrate.project.project import Key, Project, fact, remembered

_SOURCE_FOLDERS = ("", "src", "python", "lib")
_LARGEST_PARSED = 1 << 20  # bytes, for a module that is read only for another's sake
_MOST_KEPT = 400_000  # bytes of those; a tree takes about fifty times its text
_SHARED_START = 9  # characters of a word, as of `_foreach_`

Text = tuple[Path, bytes]


@dataclass(frozen=True)
class ProjectModules(Modules):
    project: Project
    path: Path

    @property
    def name(self) -> str:
        stem = [self.path.stem] if self.path.stem != "__init__" else []
        return ".".join([*_package_of(self.project, self.path.parent), *stem])

    def find(self, module: str) -> Path | None:
        return module_file(self.project, self.path.parent, module)

    def text(self, path: Path) -> bytes:
        return text_of(self.project, str(path))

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
        word, star = escaped(name), rb"|\*" if name[0] != "_" else b""
        listed = rb"(?:\([^)]*?|(?:\\\r?\n|[^\n])*?)\b%s\b" % word
        importing = rb"\b%s\s+import\s+(?:%s%s)" % (stem, listed, star)
        modules = self.others_with(name, stem + rb"(?:\s+import\s|\s+as\s|[.,])")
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
        return any(_package_of(self.project, path.parent)[:1] == (package,) for path in importers)

    def importers_of(self, module: str) -> list[Path]:
        name = escaped(module)
        quick = rb"%s\b(?<=\s%s)" % (name, name)  # as it starts with a fixed text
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


@remembered
def is_in_torch(project: Project, folder: Path) -> bool:
    """In the package itself, or anywhere in a checkout of PyTorch."""
    parts = ("aten/src/ATen", "torch/__init__.py")
    if has_entry(project, folder, "aten") and all((folder / part).exists() for part in parts):
        return True
    is_package = _package_of(project, folder)[:1] == ("torch",)
    return is_package or any(is_in_torch(project, up) for up in upwards(project, folder)[1:2])


@fact
def module_file(project: Project, folder: Path, module: str) -> Path | None:
    """The file that a file in `folder` gets by importing `module`, if it is the project's."""
    parts = module.lstrip(".").split(".")
    for base in _bases(project, folder, module):
        stem = os.path.join(base, *parts)
        for file in (os.path.join(stem, "__init__.py"), *([f"{stem}.py"] if parts[0] else [])):
            if os.path.isfile(file):
                return Path(file)
    return None


@fact
def module_home(project: Project, folder: Path, module: str) -> Path | None:
    """Where the file of `module` is or belongs, seen from a file in `folder`."""
    *package, last = module.split(".")
    paths = [base.joinpath(*package, f"{last}.py") for base in _bases(project, folder, module)]
    if not package:  # a module without a package goes beside the project's packages
        home = index_root(project, folder) or folder
        home = home / "src" if folder.is_relative_to(home / "src") else home
        return next(filter(os.path.isfile, paths), home / f"{last}.py")
    for marker in (f"{last}.py", "__init__.py", os.curdir):
        if found := [path for path in paths if os.path.exists(path.parent / marker)]:
            return found[0]
    return None


def users_of(project: Project, path: Path, changed: Mapping[Path, bytes]) -> list[Path]:
    """The files that seem to import the module at `path`, once `changed` is written."""
    stem = os.fsencode(path.stem)
    use = re.compile(rb"(?:import|from)\s(?:[\w., ]*|[\w. ]*\([^)]*)\b%s\b" % re.escape(stem))
    files = _files_ending(project, index_root(project, path.parent) or path.parent, ".py", ".ipynb")
    texts = ((file, changed.get(file) or read_if_possible(file)) for file in files if file != path)
    return [file for file, text in texts if stem in text and use.search(text)]


@fact
def modules_with(project: Project, root: Path, word: str, *patterns: str) -> list[Path]:
    return [path for path, _ in _matching(project, root, word, patterns)]


@remembered
def _matching(project: Project, root: Path, word: str, patterns: tuple[str, ...]) -> list[Text]:
    """Searches that start alike share those steps."""
    if not patterns:
        literal = word.encode(errors="surrogateescape")
        is_long = len(word) > _SHARED_START
        start = word[:_SHARED_START]
        modules = _matching(project, root, start, ()) if is_long else _module_texts(project, root)
        return [module for module in modules if literal in module[1]]
    if not (modules := _matching(project, root, word, patterns[:-1])):
        return []
    search = re.compile(os.fsencode(patterns[-1])).search
    return [module for module in modules if search(module[1])]


@fact
def notebooks_with(project: Project, root: Path, word: str) -> list[Path]:
    notebooks = _files_ending(project, root, ".ipynb")
    return [path for path in notebooks if word.encode() in text_of(project, str(path))]


def _as_lines(notebook: bytes) -> bytes:
    """Its code as good as a search needs it, without parsing the JSON."""
    return re.sub(rb'\\n(?:",\s*")?', b"\n", notebook)


@remembered
def _module_texts(project: Project, root: Path) -> list[Text]:
    """For facts only: it records no read of its own."""
    modules = _files_ending(project, root, ".py")
    with project.recording():
        return [(path, text_of(project, str(path))) for path in modules]


def _last_name(path: Path) -> str:
    return path.parent.name if path.stem == "__init__" else path.stem


def _bases(project: Project, folder: Path, module: str) -> list[Path]:
    if level := len(module) - len(module.lstrip(".")):
        return [folder, *folder.parents][level - 1 : level]
    return _import_roots(project, folder)


@remembered
def _import_roots(project: Project, folder: Path) -> list[Path]:
    places = ((above, source) for above in upwards(project, folder) for source in _SOURCE_FOLDERS)
    return [above / name for above, name in places if not name or has_entry(project, above, name)]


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
                release(unit)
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
        release(unit)


def _parsed(project: Project, path: Path, text: bytes, parse: Parser[Unit]) -> Unit | None:
    context = Context(path, modules=ProjectModules(project, path))
    with suppress(MigrateError):
        if len(text) < _LARGEST_PARSED:
            return parse(Document.from_python(text).text, context)
    return None


@remembered
def _package_of(project: Project, folder: Path) -> tuple[str, ...]:
    if folder.parent == folder:
        return ()
    above = _package_of(project, folder.parent)
    return (*above, folder.name) if above or has_file(project, folder, "__init__.py") else ()


@remembered
def _files_ending(project: Project, root: Path, *suffixes: str) -> list[Path]:
    named = files_by_name(project, root).items()
    found = (path for name, paths in named if name.endswith(suffixes) for path in paths)
    return [*map(Path, sorted(found, key=lambda path: path.split(os.sep)))]

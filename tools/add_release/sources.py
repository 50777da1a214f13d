"""A release's Python files, parsed."""

import ast
import warnings
from collections.abc import Iterator
from functools import cached_property
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef


class Definition(NamedTuple):
    """A `def` statement."""

    node: FunctionNode
    path: str  # its name, after those of the functions and classes around it: `Module.forward`


class Source:
    """One source file or stub."""

    def __init__(self, path: Path, module: str) -> None:
        self.path = path
        self.module = module
        self.is_package = path.stem == "__init__"
        self.tree = _parse(path)  # None if this Python cannot read it

    @property
    def body(self) -> list[ast.stmt]:
        """The file's statements; none if it cannot be read."""
        return self.tree.body if self.tree else []

    @cached_property
    def lines(self) -> list[str]:
        return self.path.read_text("latin-1").split("\n")

    def imported_module(self, statement: ast.ImportFrom) -> str:
        """Return the full name of the module in a `from` import, or "" if it lies above torch."""
        package = self.module if self.is_package else self.module.rpartition(".")[0]
        try:
            return resolve_name("." * statement.level + (statement.module or ""), package)
        except ImportError:
            return ""

    def function_at(self, line: int) -> Definition | None:
        """Return the function whose code starts at `line`, which is that of its first decorator."""
        return self._functions_by_line.get(line)

    def classes_named(self, path: str) -> list[ast.ClassDef]:
        """Return the class statements for a name such as `Outer.Inner`. An `if` may hold two."""
        return self._classes_by_path.get(path, [])

    @cached_property
    def _functions_by_line(self) -> dict[int, Definition]:
        functions = {}
        for path, node in _definitions(self.body, prefix=""):
            if isinstance(node, FunctionNode):
                first_line = min(part.lineno for part in (node, *node.decorator_list))
                functions[first_line] = Definition(node, path)
        return functions

    @cached_property
    def _classes_by_path(self) -> dict[str, list[ast.ClassDef]]:
        classes: dict[str, list[ast.ClassDef]] = {}
        for path, node in _definitions(self.body, prefix=""):
            if isinstance(node, ast.ClassDef):
                classes.setdefault(path, []).append(node)
        return classes


class Sources:
    """The Python files of a gathered folder."""

    def __init__(self, folder: Path) -> None:
        self.modules = _read_package(folder / "torch", ".py")
        self.stubs = _read_package(folder / "torch", ".pyi")
        foreign = [Source(path, path.stem) for path in (folder / "foreign").glob("*.py")]
        self._by_file = {
            source.path.relative_to(folder).as_posix(): source
            for source in (*self.modules.values(), *foreign)
        }

    def file(self, name: str) -> Source | None:
        """Return the source with a path such as `torch/nn/init.py`, if it was gathered."""
        return self._by_file.get(name)

    def function_at(self, file: str, line: int) -> Definition | None:
        """Return the function whose code starts there. None for generated code, or a lambda."""
        source = self.file(file)
        return source.function_at(line) if source else None


def module_files(package: Path, suffix: str = ".py") -> dict[str, Path]:
    """Return the file of each module in `package`, by the module's name, in order."""
    files = {}
    for path in sorted(package.rglob(f"*{suffix}")):
        parts = path.relative_to(package.parent).with_suffix("").parts
        if all(part.isidentifier() for part in parts):
            name = ".".join(parts).removesuffix(".__init__")
            # A package wins over a file of its name.
            if name not in files or path.stem == "__init__":
                files[name] = path
    return dict(sorted(files.items()))


def dotted_parts(node: ast.expr) -> list[str]:
    """Return the parts of `a.b.c`, or nothing for another kind of expression."""
    if isinstance(node, ast.Name):
        return [node.id]
    if isinstance(node, ast.Attribute):
        start = dotted_parts(node.value)
        if start:
            return [*start, node.attr]
    return []


def _read_package(package: Path, suffix: str) -> dict[str, Source]:
    return {module: Source(path, module) for module, path in module_files(package, suffix).items()}


def _parse(path: Path) -> ast.Module | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(path.read_bytes())
        except SyntaxError:
            return None


def _definitions(
    nodes: list[ast.stmt] | list[ast.AST], prefix: str
) -> Iterator[tuple[str, FunctionNode | ast.ClassDef]]:
    """Yield each function and class in `nodes`, at any depth, after its dotted path."""
    for node in nodes:
        if isinstance(node, FunctionNode | ast.ClassDef):
            yield prefix + node.name, node
            yield from _definitions(node.body, f"{prefix}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from _definitions(list(ast.iter_child_nodes(node)), prefix)

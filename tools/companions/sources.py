"""The names that the sources of one release of a package bind, with their definitions."""

import ast
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_UNPUBLISHED = "pytorch.vision.fb"  # a vendor's own package, so that an import from it fails


class Definition(NamedTuple):
    module: str  # where it is defined, which may be another package's module
    node: ast.stmt | None  # None for a module, and for what another package defines
    is_conditional: bool = False  # it is bound only inside an `if` or a `try`


class Sources:
    """One package, unpacked in a folder."""

    def __init__(self, folder: Path, package: str) -> None:
        self._package = package
        self._trees: dict[str, ast.Module] = {}
        self._packages = set()
        self._members: dict[str, dict[str, Definition]] = {}
        for path in sorted((folder / package).rglob("*.py")):
            module = ".".join(path.relative_to(folder).with_suffix("").parts)
            if path.stem == "__init__":
                module = module.removesuffix(".__init__")
                self._packages.add(module)
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(path.read_bytes())
            if not any(_is_unpublished(statement) for statement in tree.body):
                self._trees[module] = tree

    def names(self) -> dict[str, Definition]:
        """Return every module, and every member of one, by its dotted name."""
        names = {module: Definition(module, None) for module in self._trees}
        for module in self._trees:
            for member, definition in self._members_of(module).items():
                # A function hides the submodule of its name, as with models.alexnet.
                if definition.node or f"{module}.{member}" not in names:
                    names[f"{module}.{member}"] = definition
        return names

    def is_module(self, name: str) -> bool:
        return name in self._trees

    def _members_of(self, module: str) -> dict[str, Definition]:
        if module not in self._members:
            members = self._members[module] = {}  # first, as modules import each other
            tree = self._trees.get(module, ast.Module([], []))
            for statement in _statements(tree.body):
                is_conditional = statement not in tree.body
                for name, definition in self._bound_by(module, statement):
                    members[name] = definition._replace(is_conditional=is_conditional)
        return self._members[module]

    def _bound_by(self, module: str, statement: ast.stmt) -> Iterator[tuple[str, Definition]]:
        match statement:
            case ast.FunctionDef(name) | ast.ClassDef(name):
                yield name, Definition(module, statement)
            case ast.Assign() | ast.AnnAssign():
                for node in ast.walk(statement):
                    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                        yield node.id, Definition(module, statement)
            case ast.Import(aliases):
                for alias in aliases:
                    yield alias.asname or alias.name.partition(".")[0], Definition(alias.name, None)
            case ast.ImportFrom() if not _is_unpublished(statement):
                yield from self._imported_by(module, statement)

    def _imported_by(
        self, module: str, statement: ast.ImportFrom
    ) -> Iterator[tuple[str, Definition]]:
        source = statement.module or ""
        if statement.level:
            parts = module.split(".")
            kept = len(parts) - statement.level + (module in self._packages)
            source = ".".join([*parts[:kept], source]).rstrip(".")
        members = self._members_of(source)
        for alias in statement.names:
            names = _exported(members) if alias.name == "*" else [alias.name]
            for name in names:
                yield alias.asname or name, members.get(name, Definition(source, None))


def _statements(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the statements that run at import, inside an `if`, a `try` or a `with` too."""
    for statement in block:
        yield statement
        if isinstance(statement, ast.If | ast.Try | ast.With):
            for child in ast.iter_child_nodes(statement):
                if isinstance(child, ast.stmt):
                    yield from _statements([child])
                elif isinstance(child, ast.ExceptHandler):
                    yield from _statements(child.body)


def _is_unpublished(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith(
        _UNPUBLISHED
    )


def _exported(members: dict[str, Definition]) -> list[str]:
    """Return the names that `import *` takes from a module."""
    match members.get("__all__"):
        case Definition(node=ast.Assign(value=ast.List(items) | ast.Tuple(items))):
            return [str(item.value) for item in items if isinstance(item, ast.Constant)]
    return [name for name in members if not name.startswith("_")]

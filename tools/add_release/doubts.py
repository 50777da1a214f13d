"""The names that one import lacks, and that another build or a later moment may have.

They come from reading the sources and stubs. To *doubt* a name is to record it as unknown. An
*owner* is the index's key for a module or a class.
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from migrate.releases.facts import ITSELF, Kind
from tools.add_release.column import Column
from tools.add_release.dump import Dump, DumpedObject
from tools.add_release.homes import Homes
from tools.add_release.imported import BOOKKEEPING
from tools.add_release.scope import Scope
from tools.add_release.sources import Source, Sources, dotted_parts

_GENERATED_FOR_EACH_BUILD = ("torch.version",)
_STAR_IMPORT_ROUNDS = 3  # torch's longest chain of star imports is shorter


class Mention(NamedTuple):
    """An attribute chain that some code names, such as `torch._C._cuda_init`."""

    path: list[str]
    is_assigned: bool


class StarImport(NamedTuple):
    importer: str
    origin: str


class Doubts:
    def __init__(self, column: Column, dump: Dump, sources: Sources, homes: Homes) -> None:
        self._column = column
        self._dump = dump
        self._sources = sources
        self._owners = homes.owners
        self._star_imports: list[StarImport] = []

    def record(self) -> None:
        """Doubt every name that the sources or the stubs give, and that the column lacks."""
        for source in self._sources.modules.values():
            if source.tree:
                self._read_module(source, source.tree)
        for module, stub in self._sources.stubs.items():
            if stub.tree and module not in self._sources.modules:
                self._read_stub(module, stub.tree)
        for _ in range(_STAR_IMPORT_ROUNDS):
            for star_import in self._star_imports:
                self._follow(star_import)
        for module in _GENERATED_FOR_EACH_BUILD:
            self._make_extensible(module)

    def _read_module(self, source: Source, tree: ast.Module) -> None:
        """Doubt what a module binds under a condition or later, in itself or in another."""
        module = self._dump.modules.get(source.module)
        owner = self._owners[module] if module else source.module
        scope = Scope(tree.body)
        uncertain = [name for name, bound in scope.bound.items() if not bound.is_certain]
        for name in (*uncertain, *scope.declared):
            self._column.doubt(owner, name)
        for statement in scope.star_imports:
            self._star_imports.append(StarImport(owner, source.imported_module(statement)))
        self._read_classes(module, scope)
        for node in ast.walk(tree):
            if isinstance(node, ast.Global):
                for name in node.names:
                    self._column.doubt(owner, name)
            for mention in _mentions(node, source):
                self._read_mention(module, mention)

    def _read_classes(self, holder: DumpedObject | None, scope: Scope) -> None:
        """Doubt what the classes in `holder`'s scope bind, and what their methods add to them."""
        for name, (statement, _) in scope.bound.items():
            cls = self._dump.member(holder, name)
            if not isinstance(statement, ast.ClassDef) or not cls or cls not in self._owners:
                continue
            body = Scope(statement.body)
            for member in body.bound:
                self._doubt(cls, member)
            self._read_classes(cls, body)
            for node in ast.walk(statement):
                match node:
                    case ast.Attribute(value=ast.Name(id="cls"), ctx=ast.Store()):
                        self._doubt(cls, node.attr)
                    case ast.Call(func=ast.Name(id="setattr"), args=[ast.Name(id=target), *_]):
                        if target in ("cls", name):  # as `Backend.register_backend` does
                            self._make_extensible(self._owners[cls])

    def _read_mention(self, module: DumpedObject | None, mention: Mention) -> None:
        """Doubt a member that code in `module` assigns, or expects of compiled code."""
        first, *between, last = mention.path
        if first == "torch":
            holder = self._dump.follow(self._dump.modules["torch"], between)
        else:
            holder = self._dump.follow(module, [first, *between])
        if not holder:
            return
        is_compiled = (holder.module or holder.name).startswith("torch._C")
        if mention.is_assigned or is_compiled:
            self._doubt(holder, last)

    def _read_stub(self, name: str, tree: ast.Module) -> None:
        """Doubt the compiled module so named, and what its stub declares."""
        package, _, member = name.rpartition(".")
        self._column.doubt(package, member)
        module = self._dump.modules.get(name, self._dump.named(name))
        self._read_declarations(module, tree.body)

    def _read_declarations(self, holder: DumpedObject | None, body: list[ast.stmt]) -> None:
        """Doubt what a stub's `body` declares of a module or a class."""
        if not holder:
            return
        scope = Scope(body)
        for name in scope.declared:
            self._doubt(holder, name)
        for name, (statement, _) in scope.bound.items():
            if not isinstance(statement, ast.Import | ast.ImportFrom):
                self._doubt(holder, name)
            if isinstance(statement, ast.ClassDef):
                self._read_declarations(self._dump.member(holder, name), statement.body)

    def _doubt(self, holder: DumpedObject, member: str) -> None:
        """Doubt a member of a module or a class, unless it is inherited or Python's own."""
        inherits = any(member in base.members for base in self._dump.member_sources(holder))
        if holder in self._owners and member not in BOOKKEEPING and not inherits:
            self._column.doubt(self._owners[holder], member)

    def _make_extensible(self, owner: str) -> None:
        """Record that `owner` may have members that no release of torch gives it."""
        if self._column.has(owner, ITSELF, Kind.CLOSED):
            self._column.remove(owner, ITSELF, Kind.CLOSED)
            self._column.add(owner, ITSELF, Kind.EXTENSIBLE)

    def _follow(self, star_import: StarImport) -> None:
        """Pass names on through `from m import *`, where the import did not show the result."""
        importer, origin = star_import
        if origin == "typing":
            self._make_extensible(importer)
        elif not self._column.has(origin, ITSELF, Kind.CLOSED, Kind.EXTENSIBLE):
            self._column.remove(importer, ITSELF, Kind.CLOSED)
        was_run = self._dump.modules.get(importer) and self._dump.modules.get(origin)
        for member in list(self._column.owners.get(origin, ())):
            is_doubtful = not was_run or self._column.has(origin, member, Kind.MAYBE)
            if is_doubtful and member[0].isalpha():
                self._column.doubt(importer, member)


def _mentions(node: ast.AST, source: Source) -> Iterator[Mention]:
    """Yield the attribute chains that `node` itself names."""
    match node:
        case ast.Attribute(ctx=context):
            if path := dotted_parts(node):
                yield Mention(path, is_assigned=isinstance(context, ast.Store))
        case ast.Call(
            func=ast.Name(id="setattr" | "getattr" | "hasattr" as function),
            args=[holder, ast.Constant(value=str(member)), *_],
        ):
            path = dotted_parts(holder)
            if path and member.isidentifier():
                yield Mention([*path, member], is_assigned=function == "setattr")
        case ast.ImportFrom(names=aliases):
            module = source.imported_module(node)
            for alias in aliases:
                if module.startswith("torch.") and alias.name != "*":
                    yield Mention([*module.split("."), alias.name], is_assigned=False)

"""The questions that one Python file can ask about the rest of its project."""

from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property, partial
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from migrate.core.file_names import is_test_file
from migrate.project.context import Context
from migrate.project.index import index_root
from migrate.project.packages import module_file, package_of
from migrate.project.project import Project, remembered
from migrate.py.model.graph import filters, store
from migrate.py.model.graph.mentions import (
    Sighting,
    Summarised,
    find_handers,
    find_mentions,
    find_name_fragments,
    find_replacements,
    summarised,
)
from migrate.py.model.graph.parsed import parsed_modules
from migrate.py.model.graph.resolving import (
    Symbol,
    definition,
    definition_without_project,
    is_of_the_project,
)
from migrate.py.model.graph.scanning import modules_passing
from migrate.py.model.graph.summary import OWN, Role, Summary
from migrate.py.syntax.dotted import is_under, prefixes

if TYPE_CHECKING:
    from migrate.py.model.unit import PyUnit


class Modules:
    """The project's modules and notebooks, as one file sees them.

    A file without a project sees no other. The file's own part in an answer comes from the text
    at hand, which an edit may have changed, and never from the disk.
    """

    def __init__(
        self, context: Context, text: bytes = b"", summarise: Callable[[], Summary] = Summary
    ) -> None:
        self._project = context.project
        self._path = context.path
        self._own_text_passes = cache(partial(filters.passes, text=text))
        self._summarise = summarise

    def find(self, module: str, importer: Path | None = None) -> Path | None:
        """Return the project's file that this one, or `importer`, gets by importing `module`."""
        if self._project is None:
            return None
        return module_file(self._project, (importer or self._path).parent, module)

    def is_of_the_project(self, name: str) -> bool:
        """Tell whether an imported name starts in one of the project's own files."""
        if self._project is None:
            return False
        return is_of_the_project(self._project, self._path.parent, name)

    def is_a_test(self, path: Path) -> bool:
        """Tell whether the module at `path` belongs to the project's tests."""
        if self._project is None or not path.is_relative_to(self._root):
            return is_test_file(PurePath(path.name))
        return is_test_file(path.relative_to(self._root))

    def parsed(self, path: Path) -> "PyUnit | None":
        """Return the syntax tree of another module, or None if it does not parse."""
        if self._project is None:
            return None
        return parsed_modules(self._project).get(path)

    def definition(self, name: str) -> Symbol | None:
        """Return where a dotted name is defined, through any re-exports; None if that is unsure.

        Start `name` with a colon for a variable that only `import *` or `%run` can have bound.
        """
        own = self._own.summary if name.startswith(OWN) else None
        if self._project is not None:
            return definition(self._project, self._path, own, name)
        return definition_without_project(own, name)

    def torch_name(self, name: str) -> str | None:
        """Return torch's name for what other modules pass on, or None if it is not torch's."""
        found = self.definition(name)
        if found is None or found.module is not None or not is_under(found.name, "torch"):
            return None
        return found.name

    def torch_bases(self, name: str) -> set[str]:
        """Return torch's classes that an imported class is or derives from, without a parse."""
        found = set()
        pending = [self.definition(name)]
        seen = set()
        while pending:
            symbol = pending.pop()
            if symbol is None or symbol in seen:
                continue
            seen.add(symbol)
            if symbol.module is not None:
                pending.extend(self._bases_of(symbol.module, symbol.name))
            elif is_under(symbol.name, "torch"):
                found.add(symbol.name)
        return found

    def _bases_of(self, path: Path, name: str) -> Iterator[Symbol | None]:
        """Yield the definition of each base of a class of another module."""
        summary = self.summary_of(path)
        if summary is None or self._project is None:
            return
        for mention in summary.mentions:
            if mention.role is not Role.BASE or mention.inside != name:
                continue
            own_name = mention.name.removeprefix(OWN)
            if mention.name.startswith(OWN) and own_name in summary.classes:
                yield Symbol(path, own_name)
            else:
                yield definition(self._project, path, summary, mention.name)

    def may_be(self, name: str, others: Collection[str]) -> bool:
        """Tell whether a dotted name may lead, through other modules, to one of these names."""
        symbols = self._own.spellings(name)
        return any(symbol.module is None and symbol.name in others for symbol in symbols)

    def own_targets(self, *roles: Role) -> set[str]:
        """Return the names of other packages that this file mentions in one of these roles."""
        names: set[str] = set()
        for mention in self._own.summary.mentions:
            if mention.role in roles:
                targets = self._own.targets(mention)
                names.update(target.name for target in targets if target.module is None)
        return names

    def mentions(self, name: str, ignored: Collection[Role] = ()) -> list[Sighting]:
        """Return each mention of another package's `name` or its members, this file's first.

        A mention of `name` itself is left out if its role is among `ignored`.
        """
        symbol = Symbol(None, name)
        own = self._own.sightings(symbol, symbol.word)
        found = [sighting for sighting in own if sighting.member or sighting.role not in ignored]
        return found + self._not_own(self._mentions_of(symbol, ignored))

    def replacements(self, name: str) -> list[Sighting]:
        """Return each way in which another package's `name` is, or may be, assigned or patched."""
        return self._every_replacement(Symbol(None, name))

    def replacements_in(self, module: Path, variable: str) -> list[Sighting]:
        """Return each way in which a global of a module of the project is, or may be, patched."""
        return self._every_replacement(Symbol(module, variable))

    def handers(self, module: str) -> list[Path]:
        """Return the files, this one first, that use another package's `module` as a value."""
        paths = [self._path] if self._own.hands_on(Symbol(None, module)) else []
        if self._project is not None:
            others = find_handers(self._project, self._root, module)
            paths += [path for path in others if path != self._path]
        return paths

    def configurations_naming(self, name: str) -> list[Path]:
        """Return the YAML, JSON and like files that have a dotted name of torch as a value."""
        if self._project is None:
            return []
        return store.configurations_naming(self._project, self._root, name)

    def is_out_of_reach_of(self, other: Path) -> bool:
        """Tell whether `other` is a module of tests from which no imports lead to this file."""
        if self._project is None or other == self._path or not _is_test_module(other):
            return False
        loaded = _loaded_by(self._project, other)
        if loaded is None or self._path in loaded:
            return False
        return not any(user.path in loaded for user in self.users())  # as by `import_module`

    def never_meets(self, other: Path) -> bool:
        """Tell whether this file and `other` are modules of tests, and neither imports the other.

        Then each sees no more of the other than what that patches.
        """
        if not _is_test_module(self._path) or not self.is_out_of_reach_of(other):
            return False
        others = Modules(Context(other, project=self._project))
        return others.is_out_of_reach_of(self._path)

    def readers(self, variable: str) -> list[Sighting]:
        """Return the other modules' mentions of a global of this file."""
        if self._path.stem == "__init__" and self.find(f".{variable}"):
            return []  # a submodule can be imported whatever its package binds
        return self._not_own(self._mentions_of(Symbol(self._path, variable)))

    def readers_at_any_depth(self, variable: str) -> Iterator[Sighting]:
        """Yield the mentions of a global, then those of each function or class that holds one."""
        pending = self.readers(variable)
        followed = set()
        while pending:
            reader = pending.pop()
            if reader.role in (Role.IMPORT, Role.STRING, Role.ANNOTATION):
                continue
            yield reader
            holder = Symbol(reader.path, reader.inside)
            if reader.inside and holder not in followed:
                followed.add(holder)
                pending += self._not_own(self._mentions_of(holder))

    def importers(self) -> Iterator[Sighting]:
        """Yield the imports of this file's module, then those of each module that has one."""
        pending = [self._path]
        followed = {self._path}
        while pending:
            for user in self._not_own(self._mentions_of(Symbol(pending.pop(), ""))):
                if user.role is not Role.IMPORT:
                    continue
                yield user
                if not user.inside and user.path not in followed:
                    followed.add(user.path)
                    pending.append(user.path)

    def patchers(self, variable: str) -> list[Sighting]:
        """Return the ways in which other modules replace a global of this file."""
        return self._not_own(self._replacements_of(Symbol(self._path, variable)))

    def users(self) -> list[Sighting]:
        """Return the other modules' mentions of this file's module, or of anything in it."""
        return self._not_own(self._mentions_of(Symbol(self._path, "")))

    def name_fragments(self, word: str) -> list[tuple[Path, str]]:
        """Return each text with `word` in it that some file looks for in functions' names."""
        own = sorted(self._own.summary.name_fragments)
        found = [(self._path, text) for text in own if word in text]
        if self._project is not None:
            for path, text in find_name_fragments(self._project, self._root, word):
                if path != self._path:
                    found.append((path, text))
        return found

    def is_looked_into(self) -> bool:
        """Tell whether another module reads this one's globals by computed names."""
        if self._project is None:
            return False
        for path in modules_passing(self._project, self._root, filters.computed_reads):
            module = summarised(self._project, path)
            if module and any(module.computed_mentions(Symbol(self._path, ""))):
                return True
        return False

    def stores_attribute(self, name: str) -> bool:
        """Tell whether any module, this one too, sets or patches an attribute of that name."""
        return name in self._own.summary.attributes_stored or self.others_store_attribute(name)

    def others_store_attribute(self, name: str) -> bool:
        """Tell whether another module sets or patches an attribute of that name."""
        for path in self._others_passing(filters.as_a_target, name):
            summary = self.summary_of(path)
            if summary is None or name in summary.attributes_stored:
                return True
        return False

    def defines_method(self, name: str) -> bool:
        """Tell whether a class of the project has a method of that name, or may have."""
        may_define_it = self._own_text_passes(filters.as_a_definition, word=name)
        if may_define_it and name in self._own.summary.methods:
            return True
        for path in self._others_passing(filters.as_a_definition, name):
            summary = self.summary_of(path)
            if summary is None or name in summary.methods:
                return True
        return False

    def is_imported_by(self, package: str) -> bool:
        """Tell whether a file of `package` imports the package, or lone module, of this file."""
        if self._project is None:
            return False
        top = Context(self._path, project=self._project).module_name.partition(".")[0]
        for path in self._others_passing(filters.anywhere, top):
            if package_of(self._project, path.parent)[:1] != (package,):
                continue
            summary = store.summary_of(self._project, path)
            if summary is None or any(is_under(module, top) for module in summary.imports):
                return True
        return False

    def summaries_with(self, word: str) -> Iterator[tuple[Path, Summary | None]]:
        """Yield each other module that may hold `word`, with None if it does not parse."""
        for path in self._others_passing(filters.anywhere, word):
            yield path, self.summary_of(path)

    def imports_with(self, word: str, below: Path | None = None) -> Iterator[tuple[str, ...]]:
        """Yield the imports of each other module that may hold `word`, perhaps of one folder."""
        for path in self._others_passing(filters.anywhere, word):
            if below and not path.is_relative_to(below):
                continue
            if summary := self.summary_of(path):
                yield summary.imports

    def summary_of(self, path: Path) -> Summary | None:
        """Return the summary of a module, or None if it does not parse."""
        if path == self._path:
            return self._own.summary
        if self._project is None:
            return None
        return store.summary_of(self._project, path)

    def _others_passing(self, text_filter: filters.Filter, word: str) -> Iterator[Path]:
        """Yield the other modules whose text passes a filter for `word`."""
        if self._project is None:
            return
        for path in modules_passing(self._project, self._root, text_filter, word):
            if path != self._path:
                yield path

    def _mentions_of(self, symbol: Symbol, ignored: Collection[Role] = ()) -> list[Sighting]:
        if self._project is None:
            return []
        roles = tuple(role.value for role in ignored)
        return find_mentions(self._project, self._root, symbol.module, symbol.name, roles)

    def _every_replacement(self, symbol: Symbol) -> list[Sighting]:
        """Return the replacements of a symbol by this file, and then those by the others."""
        own: list[Sighting] = []
        may_set_it = self._own_text_passes(filters.as_a_target, word=symbol.word)
        if may_set_it or self._own_text_passes(filters.computed_stores):
            own.extend(self._own.replacements(symbol))
        return own + self._not_own(self._replacements_of(symbol))

    def _replacements_of(self, symbol: Symbol) -> list[Sighting]:
        if self._project is None:
            return []
        return find_replacements(self._project, self._root, symbol.module, symbol.name)

    def _not_own(self, sightings: list[Sighting]) -> list[Sighting]:
        return [sighting for sighting in sightings if sighting.path != self._path]

    @cached_property
    def _own(self) -> Summarised:
        return Summarised(self._project, self._path, self._summarise())

    @cached_property
    def _root(self) -> Path:
        assert self._project is not None
        return index_root(self._project, self._path.parent) or self._path.parent


@remembered
def _loaded_by(project: Project, start: Path) -> set[Path] | None:
    """Return `start` and the project's modules that it imports, in any number of steps.

    Return None if one of them does not parse.
    """
    loaded = {start}
    pending = [start]
    while pending:
        path = pending.pop()
        summary = store.summary_of(project, path)
        if summary is None:
            return None
        for name in summary.imports:
            dots = name.removesuffix(name.lstrip("."))
            for module in ["", *prefixes(name.lstrip("."))]:
                found = module_file(project, path.parent, dots + module) if dots + module else None
                if found and found not in loaded:
                    loaded.add(found)
                    pending.append(found)
    return loaded


def _is_test_module(path: Path) -> bool:
    """Tell a module that a test runner collects from a helper, or from a conftest.py."""
    return path.stem.startswith("test_") or path.stem.endswith("_test")

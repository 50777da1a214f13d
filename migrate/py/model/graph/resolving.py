"""Following a dotted name through the project's modules, over any number of re-exports.

`definition` is for questions that need a certain answer, such as "is this torch's?".
`spellings` is for those that must miss nothing, such as "may that module read this global?".
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.core.file_names import NOTEBOOK_SUFFIX
from migrate.project.files import has_file
from migrate.project.index import index_root
from migrate.project.packages import folders_holding, module_file, top_level_names
from migrate.project.project import Project, remembered
from migrate.py.model.graph.filters import may_pass_on
from migrate.py.model.graph.store import summary_of
from migrate.py.model.graph.summary import NO_NAME, OWN, Summary
from migrate.py.syntax.dotted import is_under, joined

# Modules that import each other in a circle can make a name grow for ever.
_MOST_STEPS = 1000
_NEVER_THE_PROJECTS = frozenset({*sys.stdlib_module_names, "torch"})


class Symbol(NamedTuple):
    """A dotted name, and the module of the project in whose globals it starts."""

    module: Path | None  # None for a name of another package, such as torch.nn.Linear
    name: str  # empty for the module itself

    @property
    def word(self) -> str:
        """The last part of its name, which any direct mention of it must spell."""
        if self.name or self.module is None:
            return self.name.rpartition(".")[2]
        if self.module.stem == "__init__":
            return self.module.parent.name
        return self.module.stem

    @property
    def owner(self) -> "Symbol":
        """What it is a member of."""
        return Symbol(self.module, self.name.rpartition(".")[0])

    def member(self, name: str) -> "Symbol":
        return Symbol(self.module, joined(self.name, name))

    def is_under(self, other: "Symbol") -> bool:
        """Tell whether this is `other`, or a member of it at any depth."""
        if self.module != other.module:
            return False
        return not other.name or is_under(self.name, other.name)


def is_of_the_project(project: Project, folder: Path, name: str) -> bool:
    """Tell whether a name that a file in `folder` imports starts in one of the project's files."""
    top = name.partition(".")[0]
    if not top:
        return True
    return top not in _NEVER_THE_PROJECTS and top in top_level_names(project, folder)


def definition(project: Project, path: Path, summary: Summary | None, name: str) -> Symbol | None:
    """Return where `name`, as the file at `path` spells it, is defined; None if that is unsure.

    `summary` is that file's own. It is needed only for a name that starts with a colon.
    """
    if summary is not None and name.startswith(OWN):
        own = Symbol(path, name.removeprefix(OWN))
        return _first_definition(project, _wholesale_candidates(project, own, summary))
    return _imported_definition(project, path.parent, name)


def definition_without_project(summary: Summary | None, name: str) -> Symbol | None:
    """Return what `definition` does, for a text that stands alone and sees no other file."""
    if summary is None or not name.startswith(OWN):
        return Symbol(None, name)
    chain = name.removeprefix(OWN)
    for module in reversed(summary.star_imports):
        if _torch_gives(module, chain.partition(".")[0]):
            return Symbol(None, joined(module, chain))
    return None


@remembered
def _imported_definition(project: Project, folder: Path, name: str) -> Symbol | None:
    return _first_definition(project, [_locate(project, folder, name)])


def _first_definition(project: Project, candidates: list[Symbol]) -> Symbol | None:
    """Follow each candidate, from the last to the first, until one leads to a definition."""
    seen: set[Symbol] = set()
    while candidates:
        found = _follow(project, candidates.pop(), seen)
        if isinstance(found, Symbol):
            return found
        candidates.extend(found)
    return None


def _follow(project: Project, symbol: Symbol, seen: set[Symbol]) -> Symbol | list[Symbol]:
    """Follow re-exports from `symbol` to a definition, a module, or another package.

    Where the trail ends short of one, return the places that are left to try, if any.
    """
    while symbol.module is not None and symbol.name:
        folder = symbol.module.parent
        variable, _, rest = symbol.name.partition(".")
        submodule = _submodule(project, symbol.module, variable)
        if symbol in seen or len(seen) > _MOST_STEPS:
            # As where a package has `from . import submodule`.
            return Symbol(submodule, rest) if submodule else []
        seen.add(symbol)
        if not may_pass_on(project, symbol.module, variable):
            return Symbol(submodule, rest) if submodule else symbol
        summary = summary_of(project, symbol.module)
        if summary is None:
            return []
        meanings = summary.bindings.get(variable)
        if meanings is None and submodule:
            symbol = Symbol(submodule, rest)
        elif meanings is None:
            return _wholesale_candidates(project, symbol, summary)
        elif meanings == (NO_NAME,):
            return symbol
        elif len(meanings) == 1:
            symbol = _locate(project, folder, joined(meanings[0], rest))
        else:
            return []
    return symbol


def _wholesale_candidates(project: Project, symbol: Symbol, summary: Summary) -> list[Symbol]:
    """Return where `%run` or `import *` may have got a global that its module does not bind.

    A later one overwrites an earlier one.
    """
    assert symbol.module is not None
    folder = symbol.module.parent
    variable = symbol.name.partition(".")[0]
    sources = [source for source in _run_files(project, folder, summary) if source]
    if not variable.startswith("_"):
        for module in summary.star_imports:
            if not is_of_the_project(project, folder, module):
                sources.append(Symbol(None, module))
            elif file := module_file(project, folder, module):
                sources.append(Symbol(file, ""))
    return [
        source.member(symbol.name) for source in sources if _may_give(project, source, variable)
    ]


def _may_give(project: Project, module: Symbol, variable: str) -> bool:
    """Tell whether `from module import *` is seen to bind `variable`, or to pass others on."""
    if module.module is None:
        return _torch_gives(module.name, variable)
    summary = summary_of(project, module.module)
    if summary is None:
        return False
    return variable in summary.bindings or bool(summary.star_imports or summary.run_files)


def _torch_gives(module: str, variable: str) -> bool:
    """Tell whether `module` is torch's, and `import *` got `variable` from it on some release."""
    if not is_under(module, "torch") or variable.startswith("_"):
        return False
    from migrate.releases import index  # a run that meets no use of torch never loads it

    return bool(index.name(f"{module}.{variable}").present)


def spellings(project: Project, path: Path, summary: Summary, name: str) -> frozenset[Symbol]:
    """Return every symbol that `name` may lead to or through, as the file at `path` spells it.

    If `pkg/__init__.py` has `from torch import nn`, then `pkg.nn.Linear` is both `nn.Linear` in
    that file and `torch.nn.Linear`. `summary` is that of the file at `path`.
    """
    if not name.startswith(OWN):
        return _imported_spellings(project, path.parent, name)
    own = Symbol(path, name.removeprefix(OWN))
    return _closure(project, list(_wholesale_sources(project, own, summary))) | {own}


@remembered
def _imported_spellings(project: Project, folder: Path, name: str) -> frozenset[Symbol]:
    return _closure(project, _possible_places(project, folder, name))


def _closure(project: Project, pending: list[Symbol]) -> frozenset[Symbol]:
    found: set[Symbol] = set()
    while pending and len(found) < _MOST_STEPS:
        symbol = pending.pop(0)
        if symbol not in found:
            found.add(symbol)
            pending.extend(_possible_sources(project, symbol))
    return frozenset(found)


def _possible_sources(project: Project, symbol: Symbol) -> Iterator[Symbol]:
    """Yield each place from which the module of `symbol` may have taken it."""
    if symbol.module is None or not symbol.name:
        return
    variable, _, rest = symbol.name.partition(".")
    if submodule := _submodule(project, symbol.module, variable):
        yield Symbol(submodule, rest)
    if not may_pass_on(project, symbol.module, variable):
        return
    summary = summary_of(project, symbol.module)
    if summary is None:
        return
    for meaning in summary.bindings.get(variable, ()):
        if meaning != NO_NAME:
            yield from _possible_places(project, symbol.module.parent, joined(meaning, rest))
    if variable not in summary.bindings:
        yield from _wholesale_sources(project, symbol, summary)


def _wholesale_sources(project: Project, symbol: Symbol, summary: Summary) -> Iterator[Symbol]:
    """Yield `symbol` as it would be in each module that `import *` or `%run` takes names from."""
    assert symbol.module is not None
    folder = symbol.module.parent
    for module in summary.star_imports:
        for place in _possible_places(project, folder, joined(module, symbol.name)):
            # A longer name shows that the module was not found, and following it would never end.
            if place.module is None or len(place.name) <= len(symbol.name):
                yield place
    for source in _run_files(project, folder, summary):
        if source is not None:
            yield source.member(symbol.name)


def _possible_places(project: Project, folder: Path, name: str) -> list[Symbol]:
    """Return where an imported name may start. Through `sys.path`, that is any namesake module."""
    places = [_locate(project, folder, name)]
    top, _, rest = name.partition(".")
    if top and top not in _NEVER_THE_PROJECTS:
        for home in folders_holding(project, index_root(project, folder) or folder, top):
            places.append(_locate(project, home, f".{name}"))
            if has_file(project, home, top + NOTEBOOK_SUFFIX):
                places.append(Symbol(home / (top + NOTEBOOK_SUFFIX), rest))
    return places


def _locate(project: Project, folder: Path, name: str) -> Symbol:
    """Split an imported name into the innermost module that it passes through, and the rest."""
    parts = name.lstrip(".").split(".")
    dots = name[: len(name) - len(name.lstrip("."))]
    found = Symbol(None, name)
    if not is_of_the_project(project, folder, name):
        return found
    # The last part is left to its package, which may bind that name to something else.
    for count in range(0 if dots else 1, len(parts)):
        file = module_file(project, folder, dots + ".".join(parts[:count]))
        if file is not None:
            found = Symbol(file, ".".join(parts[count:]))
            if file.stem != "__init__":
                return found
    if found.module is None or "." in found.name:  # no package of its own holds the last part
        file = module_file(project, folder, name)
        if file is not None:
            return Symbol(file, "")
    return found


def _submodule(project: Project, package: Path, name: str) -> Path | None:
    if package.stem != "__init__":
        return None
    return module_file(project, package.parent, f".{name}")


def _run_files(project: Project, folder: Path, summary: Summary) -> list[Symbol | None]:
    """Return the modules that a notebook takes in with `%run`, with None for one not found."""
    found: list[Symbol | None] = []
    for written in summary.run_files:
        module = None
        for suffix in ("", ".py", NOTEBOOK_SUFFIX):
            path = (folder / (written + suffix)).resolve()
            if has_file(project, path.parent, path.name):
                module = Symbol(path, "")
                break
        found.append(module)
    return found

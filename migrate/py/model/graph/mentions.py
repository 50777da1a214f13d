"""Finding the modules that mention a symbol, under any of the names that they have for it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.core.results import Read
from migrate.project.files import text_of
from migrate.project.project import Project, derived_fact, is_derived, name_of
from migrate.py.model.graph import filters, store
from migrate.py.model.graph.resolving import Symbol, spellings
from migrate.py.model.graph.scanning import modules_passing, scan
from migrate.py.model.graph.summary import COMPUTED, NO_NAME, OWN, Mention, Role, Summary

CHANGING_ROLES = (Role.STORE, Role.DELETE, Role.UNKNOWN)
_LONG_ENOUGH_TO_TELL = 10  # letters; a private name as long as `_foreach_add` is no coincidence


class Sighting(NamedTuple):
    """One way in which a module mentions the symbol that was asked about."""

    path: Path
    role: Role
    name: str = ""  # as that module's summary spells it; empty if it only seems to mention it
    inside: str = ""  # the global function, class or variable whose definition holds the mention
    member: str = ""  # the `step` of `Scaler.step`, where the symbol is `Scaler`


class Summarised(NamedTuple):
    """A module, ready to be asked what it mentions."""

    project: Project | None  # None for a text that stands alone
    path: Path
    summary: Summary

    def sightings(self, symbol: Symbol, word: str) -> Iterator[Sighting]:
        """Yield this module's mentions of `symbol`, or of its members, that spell `word`."""
        for mention in self.summary.mentions:
            if word not in mention.name or word not in _parts(mention.name):
                continue
            for target in self.targets(mention):
                target = _as_if_computed_for(target, symbol)
                if target.is_under(symbol):
                    member = target.name.removeprefix(symbol.name).lstrip(".")
                    yield Sighting(self.path, mention.role, mention.name, mention.inside, member)
                    break
        if word == symbol.word and symbol.name:
            role = self._role_by_name_alone(symbol)
            if role is not None:
                yield Sighting(self.path, role)

    def replacements(self, symbol: Symbol) -> Iterator[Sighting]:
        """Yield the ways in which this module assigns, deletes or patches `symbol`, or may."""
        for sighting in self.sightings(symbol, symbol.word):
            if sighting.role in CHANGING_ROLES and not sighting.member:
                yield sighting
        for mention in self.computed_mentions(symbol.owner):
            if mention.role in CHANGING_ROLES:
                yield Sighting(self.path, Role.UNKNOWN, mention.name)
        for tail in self.summary.tails_replaced:
            is_its_end = f".{symbol.name}".endswith(f".{tail}")
            if is_its_end or ("." in symbol.name and tail.endswith(f".{symbol.name}")):
                yield Sighting(self.path, Role.UNKNOWN)
                break

    def hands_on(self, module: Symbol) -> bool:
        """Tell whether this module uses another as a value, as `wrap(torch.nn.init)` does."""
        for mention in self.summary.mentions:
            if mention.role is Role.IMPORT and mention.name == f"{module.owner.name}.{COMPUTED}":
                return True  # it imports by a computed name, and nobody can follow the result
            name = mention.name.removesuffix(".__dict__")
            is_candidate = mention.role is Role.VALUE and _parts(name)[-1] == module.word
            if is_candidate and module in self.spellings(name):
                return True
        return False

    def computed_mentions(self, owner: Symbol) -> Iterator[Mention]:
        """Yield the mentions of a member of `owner` by a name that is not in sight."""
        for mention in self.summary.mentions_of_computed_members:
            if owner in self.spellings(mention.name.rpartition(".")[0]):
                yield mention

    def other_names(self, symbol: Symbol, word: str) -> Iterator[str]:
        """Yield the globals under which this module passes on the `symbol` that it calls `word`."""
        for variable, meanings in self.summary.bindings.items():
            for meaning in meanings:
                is_renamed = variable != word and meaning != NO_NAME and word in _parts(meaning)
                if is_renamed and symbol in self.spellings(meaning):
                    yield variable

    def targets(self, mention: Mention) -> frozenset[Symbol]:
        """Return the symbols that a mention may read, or for an assignment those that it sets.

        Setting `backend.nn` changes a global of that module, and not the `torch.nn` that it held.
        """
        owner, _, last = mention.name.rpartition(".")
        if mention.role in (Role.STORE, Role.DELETE) and owner.strip("."):
            return frozenset(symbol.member(last) for symbol in self.spellings(owner))
        return self.spellings(mention.name)

    def spellings(self, name: str) -> frozenset[Symbol]:
        if self.project is not None:
            return spellings(self.project, self.path, self.summary, name)
        if not name.startswith(OWN):
            return frozenset([Symbol(None, name)])
        variable = name.removeprefix(OWN)
        return frozenset(Symbol(None, f"{star}.{variable}") for star in self.summary.star_imports)

    def _role_by_name_alone(self, symbol: Symbol) -> Role | None:
        """Return the role of a mention whose owner is not in sight, if there seems to be one.

        The bare name counts if this module lets go of the symbol's owner, as in `wrap(module)`,
        or if it is a private name of torch that nothing else would have.
        """
        summary = self.summary
        word = symbol.word
        is_in_a_string = word in summary.strings
        is_stored = self._stores_on_an_unknown_owner(word) or (
            is_in_a_string and COMPUTED in summary.attributes_stored
        )
        if not is_stored and not is_in_a_string and word not in summary.attributes_read:
            return None
        if self.hands_on(symbol.owner):
            return Role.UNKNOWN if is_stored else Role.VALUE
        is_telling = symbol.module is None and word[0] == "_" and len(word) >= _LONG_ENOUGH_TO_TELL
        if is_telling and is_stored:
            return Role.UNKNOWN
        if not is_in_a_string:
            return None
        is_beside_its_module = symbol.module is None and self._names_in_a_string(symbol.owner)
        if is_telling or is_beside_its_module or any(self.computed_mentions(symbol.owner)):
            return Role.STRING
        return None

    def _stores_on_an_unknown_owner(self, attribute: str) -> bool:
        if attribute not in self.summary.attributes_stored:
            return False
        for mention in self.summary.mentions:
            is_imported = not mention.name.startswith(OWN)
            if is_imported and mention.role in CHANGING_ROLES and mention.name.endswith(attribute):
                return False
        return True

    def _names_in_a_string(self, module: Symbol) -> bool:
        return any(
            mention.role is Role.STRING and mention.name == module.name
            for mention in self.summary.mentions
        )


# These are facts, so that a cached result rests on their answers, and not on each module's text.


@derived_fact
def find_mentions(
    project: Project, root: Path, module: Path | None, name: str, ignored: tuple[str, ...]
) -> list[Sighting]:
    """Return each mention of a symbol or of its members, by the modules under `root`.

    A mention of the symbol itself is left out if its role is among `ignored`.
    """
    sightings = _every_mention(project, root, Symbol(module, name))
    return [found for found in sightings if found.member or found.role not in ignored]


def _every_mention(project: Project, root: Path, symbol: Symbol) -> list[Sighting]:
    found: list[Sighting] = []
    pending = [symbol.word]
    seen = {symbol.word}
    while pending:
        word = pending.pop()
        for path in _modules_that_may_mention(project, root, symbol, word):
            module = summarised(project, path)
            if module is None:
                found.extend(_in_unparsed_module(project, path, symbol, word))
                continue
            found.extend(module.sightings(symbol, word))
            fresh = set(module.other_names(symbol, word)) - seen
            pending.extend(sorted(fresh))
            seen.update(fresh)
    return found


def _modules_that_may_mention(
    project: Project, root: Path, symbol: Symbol, word: str
) -> list[Path]:
    """Return the modules whose text may mention a symbol as `word`."""
    if symbol.module is None:
        return modules_passing(project, root, filters.as_a_mention, word)
    paths = set()
    is_a_package = symbol.module.stem == "__init__"  # its own modules get at it by dots alone
    if is_a_package or _may_be_imported(project, root, symbol.module):
        paths.update(modules_passing(project, root, filters.as_a_mention, word))
    if filters.passes(filters.as_a_name, text_of(project, str(symbol.module)), word):
        paths.add(symbol.module)
    return sorted(paths)


def _may_be_imported(project: Project, root: Path, module: Path) -> bool:
    """Tell whether another module may have the name of this one. Few have that of a script."""
    naming = modules_passing(project, root, filters.as_a_mention, Symbol(module, "").word)
    return any(path != module for path in naming)


@derived_fact
def find_replacements(
    project: Project, root: Path, module: Path | None, name: str
) -> list[Sighting]:
    """Return the ways in which the modules under `root` assign, delete or patch a symbol."""
    symbol = Symbol(module, name)
    by_name = _modules_that_may_set(project, root, symbol)
    by_computed_name = modules_passing(project, root, filters.computed_stores)
    found: list[Sighting] = []
    for path in sorted({*by_name, *by_computed_name}):
        if other := summarised(project, path):
            found.extend(other.replacements(symbol))
        elif path in by_name and symbol.owner.word:
            found.extend(_in_unparsed_module(project, path, symbol, symbol.word))
    return found


def _modules_that_may_set(project: Project, root: Path, symbol: Symbol) -> list[Path]:
    """Return the modules whose text may assign, delete or patch a symbol by its name.

    A script has globals with common names such as `x`, but no other module has its name. Then only
    one that imports by a computed name can get at them.
    """
    if symbol.module is None or _may_be_imported(project, root, symbol.module):
        return modules_passing(project, root, filters.as_a_target, symbol.word)
    candidates = {symbol.module}
    for function in ("import_module", "__import__"):
        candidates.update(modules_passing(project, root, filters.anywhere, function))
    texts = {path: text_of(project, str(path)) for path in candidates}
    return [path for path in texts if filters.passes(filters.as_a_target, texts[path], symbol.word)]


@derived_fact
def find_handers(project: Project, root: Path, name: str) -> list[Path]:
    """Return the modules under `root` that use another package's module `name` as a value."""
    symbol = Symbol(None, name)
    paths = []
    for path in modules_passing(project, root, filters.as_a_value, symbol.word):
        module = summarised(project, path)
        if module and module.hands_on(symbol):
            paths.append(path)
    return paths


@derived_fact
def find_name_fragments(project: Project, root: Path, word: str) -> list[tuple[Path, str]]:
    """Return each text with `word` in it that a module looks for in functions' names."""
    found: list[tuple[Path, str]] = []
    for path in modules_passing(project, root, filters.anywhere, word):
        summary = store.summary_of(project, path) or Summary()
        found.extend((path, text) for text in sorted(summary.name_fragments) if word in text)
    return found


def is_a_search(read: Read) -> bool:
    """Tell whether a recorded question was put to all the modules, so any can change its answer."""
    return is_derived(read) or read.question == name_of(scan)


def summarised(project: Project, path: Path) -> Summarised | None:
    """Return the module at `path` with its summary, or None if it does not parse."""
    summary = store.summary_of(project, path)
    if summary is None:
        return None
    return Summarised(project, path, summary)


def _in_unparsed_module(project: Project, path: Path, symbol: Symbol, word: str) -> list[Sighting]:
    """Return a sighting if a module that does not parse spells both the symbol and its owner.

    Its role is unknown, unless the word is only ever followed by an opening bracket.
    """
    text = text_of(project, str(path))
    is_direct = word == symbol.word and symbol.name and b"import *" not in text
    if is_direct and not re.search(_whole_word(symbol.owner.word), text):
        return []
    if re.search(_whole_word(word) + rb"(?!\()", text):
        return [Sighting(path, Role.UNKNOWN)]
    if re.search(_whole_word(word), text):
        return [Sighting(path, Role.CALL)]
    return []


def _as_if_computed_for(target: Symbol, wanted: Symbol) -> Symbol:
    """Fill in the computed parts of `torch.*.amp.autocast` from `wanted`, but never its last."""
    if f".{COMPUTED}." not in target.name:
        return target
    parts = target.name.split(".")
    for index, part in enumerate(wanted.name.split(".")[:-1]):
        if index < len(parts) and parts[index] == COMPUTED:
            parts[index] = part
    return Symbol(target.module, ".".join(parts))


def _whole_word(word: str) -> bytes:
    return rb"(?<!\w)%s(?!\w)" % re.escape(os.fsencode(word))


def _parts(name: str) -> list[str]:
    return name.removeprefix(OWN).split(".")

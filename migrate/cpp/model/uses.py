"""The includes and macros of a file that some torch release lacks."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.core.finding import Level
from migrate.core.lines import decode
from migrate.core.version import Target, TorchVersion
from migrate.cpp.model import presence
from migrate.cpp.model.names import condition_to_be_torchs, is_from_outside, is_in_unused_macro
from migrate.cpp.model.reach import reach_at
from migrate.cpp.model.removed import RENAMED
from migrate.cpp.model.unit import CppUnit
from migrate.project.unit import per_unit
from migrate.releases.index import changed_macros
from migrate.releases.reach import Reach
from migrate.releases.sets import NONE, Presence, Releases

# A test that picks the *wanted* headers or macros, by the releases that have them. It runs first,
# so that a name which is not wanted costs no search of the project.
PresenceFilter = Callable[[Presence], bool]


class Use(NamedTuple):
    """An include of one of torch's headers, or a use of one of its macros."""

    span: Span
    name: str
    presence: Presence  # the releases that have the name, and those that lack it
    reach: Reach  # no release is certain if the name may be another's, or may never be expanded
    token: int

    @property
    def lacking(self) -> Releases:
        """The releases that do not have the name."""
        return self.presence.absent

    def level(self, target: Target) -> Level | None:
        """Return the level of the use for a project with that target, or None if all is well."""
        # What an old release lacks stops the whole build there, as a failed import does in Python.
        return self.reach.level(self.lacking, target, at_import=True)

    def removal(self, target: Target) -> TorchVersion | None:
        """Return the release that removed the name, if the newest one to reach it lacks it."""
        newest = self.reach.newest(target)
        if newest is None or newest not in self.lacking:
            return None
        return self.presence.removal(newest)


def all_uses(unit: CppUnit) -> Iterator[Use]:
    """Yield each include, and then each use of a macro, that some release lacks."""
    yield from header_uses(unit, is_wanted=lambda releases: True)
    for use in _possible_macro_uses(unit, is_wanted=lambda releases: True):
        if is_from_outside(unit, use.token):
            yield _allowing_for_doubt(unit, use)


def header_uses(unit: CppUnit, is_wanted: PresenceFilter) -> Iterator[Use]:
    """Yield each wanted include that some release lacks, unless the project has that header."""
    for include in unit.directives.includes:
        name = decode(include.header)
        releases = presence.header(name)
        if releases.absent and is_wanted(releases) and name not in unit.headers.project_includes:
            span = unit.tokens.extent(include.tokens)
            yield Use(span, name, releases, reach_at(unit, include.first), include.first)


def failing_macro_uses(unit: CppUnit, is_wanted: PresenceFilter) -> Iterator[Use]:
    """Yield each use of a wanted macro that fails on a release which the project supports."""
    for use in _possible_macro_uses(unit, is_wanted):
        # The level comes first, so that a use which does not fail costs no search of the project.
        if use.level(unit.context.target) is not None and is_from_outside(unit, use.token):
            yield _allowing_for_doubt(unit, use)


def _possible_macro_uses(unit: CppUnit, is_wanted: PresenceFilter) -> Iterator[Use]:
    """Yield each use of a name that a wanted macro of torch's has, whoever defines it here."""
    wanted = {name.encode() for name in _changed_macros_in(unit) if is_wanted(presence.macro(name))}
    if not wanted:
        return
    for index in unit.tokens.indices_of_any(wanted):
        if unit.is_use(index):
            name = unit.tokens.name(index)
            span = unit.tokens.span(index)
            yield Use(span, name, presence.macro(name), reach_at(unit, index), index)


@per_unit
def _changed_macros_in(unit: CppUnit) -> list[str]:
    """Return the names in the file that are macros in some releases of torch, and not in all."""
    changed = changed_macros()
    names = [decode(word) for word in set(unit.tokens.words)]
    return [name for name in names if name in changed or name in RENAMED]


def _allowing_for_doubt(unit: CppUnit, use: Use) -> Use:
    """Weaken a use to a possible one, if the macro may be another's or may never be expanded."""
    if condition_to_be_torchs(unit, use.name) or is_in_unused_macro(unit, use.token):
        return use._replace(reach=Reach(use.reach.possible, certain=NONE))
    return use

"""The includes and macros of a file that some torch release lacks."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.core.finding import Level
from migrate.core.lines import decode
from migrate.core.version import Target, TorchVersion
from migrate.cpp.model import presence
from migrate.cpp.model.names import doubt, is_from_outside, may_be_unused
from migrate.cpp.model.removed import RENAMED
from migrate.cpp.model.unit import CppUnit
from migrate.releases import index
from migrate.releases.reach import Reach
from migrate.releases.sets import UNKNOWN, Presence, Releases


class Use(NamedTuple):
    span: Span
    name: str
    where: Presence
    reach: Reach  # no release is certain if the name may be another's, or may never be expanded
    token: int

    @property
    def lacking(self) -> Releases:
        return self.where.absent

    def level(self, target: Target) -> Level | None:
        """Its level. What an old release lacks stops the build there, as an import does."""
        return self.reach.level(self.lacking, target, at_import=True)

    def removal(self, target: Target) -> TorchVersion | None:
        """The release that removed it, if it is gone from the newest one that reaches it."""
        newest = self.reach.newest(target)
        return self.where.removal(newest) if newest and newest in self.lacking else None


Wanted = Callable[[Presence], bool]


def uses(unit: CppUnit) -> Iterator[Use]:
    """Each include, and then each use of a macro, that some release lacks."""
    yield from header_uses(unit, lambda where: True)
    yield from macro_uses(unit, lambda where: True, only_failing=False)


def header_uses(unit: CppUnit, is_wanted: Wanted) -> Iterator[Use]:
    """The includes that `is_wanted`. The others cost no search of the project."""
    for line in unit.directives:
        name = decode(line.header)
        where = presence.header(name) if name else UNKNOWN
        if where.absent and is_wanted(where) and name not in unit.headers.found:
            span = unit.tokens.extent(range(line.first, line.stop))
            yield Use(span, name, where, unit.reach(line.first), line.first)


def macro_uses(unit: CppUnit, is_wanted: Wanted, only_failing: bool = True) -> Iterator[Use]:
    """The uses that `is_wanted`. One that does not fail costs no search of the project."""
    changed = index.changed_macros()
    names = (
        name for name in map(decode, set(unit.tokens.words)) if name in changed or name in RENAMED
    )
    wanted = {name.encode() for name in names if is_wanted(presence.macro(name))}
    for token in filter(unit.is_use, unit.tokens.among(wanted) if wanted else ()):
        name = decode(unit.tokens.word(token))
        use = Use(unit.tokens.span(token), name, presence.macro(name), unit.reach(token), token)
        is_fine = only_failing and use.level(unit.context.target) is None
        if not is_fine and is_from_outside(unit, token):
            is_sure = not (doubt(unit, name) or may_be_unused(unit, token))
            yield use if is_sure else use._replace(reach=Reach(use.reach.possible, frozenset()))

"""The uses of one of the project's dispatch macros, in every file that can see it."""

from collections.abc import Iterator
from typing import NamedTuple

from migrate.cpp.dispatch.add_dtype.sums import Sum, Sums
from migrate.cpp.dispatch.sites.in_file import dispatch_uses
from migrate.cpp.model.unit import CppUnit
from migrate.project.context import Context


class Home(NamedTuple):
    """Where a #define is."""

    path: str
    line: int


class SharedUse(NamedTuple):
    path: str
    token: int
    homes: frozenset[Home]
    sums: tuple[Sum, ...]


def uses_of(unit: CppUnit, home: Home) -> list[SharedUse]:
    """As they are on the disk."""
    answers = unit.headers.seeing(home.path).ask(_wrapper_uses, holding=b"")
    return [use for _, uses in answers for use in uses if home in use.homes]


def _wrapper_uses(text: bytes, context: Context) -> list[SharedUse]:
    return list(_described(CppUnit(text, context)))


def _described(unit: CppUnit) -> Iterator[SharedUse]:
    path, uses = str(unit.context.path), dispatch_uses(unit)
    wrapped = [use for use in uses if any(site.origins for site in use.sites)]
    if not wrapped:
        return
    sums = Sums(unit, uses)
    for use in wrapped:
        homes = (Home(own.path or path, own.line) for site in use.sites for own in site.origins)
        found = (
            one for site in use.sites if not site.is_index for one in sums.of(use.tokens, site)
        )
        yield SharedUse(path, use.tokens.start, frozenset(homes), tuple(dict.fromkeys(found)))

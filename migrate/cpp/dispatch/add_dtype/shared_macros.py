"""The uses of one of the project's dispatch macros, in every file that can see it.

A dtype that is added in a #define reaches all of them.
"""

from typing import NamedTuple

from migrate.cpp.dispatch.add_dtype.sums import Sum, sums_in_dispatch
from migrate.cpp.dispatch.sites.in_file import dispatch_uses
from migrate.cpp.dispatch.sites.site import Site
from migrate.cpp.model.unit import CppUnit
from migrate.project.context import Context


class DefineLocation(NamedTuple):
    """Where a #define starts."""

    path: str
    line: int


class MacroUse(NamedTuple):
    """One use of a macro of the project's that holds a dispatch."""

    path: str
    token: int
    defines: frozenset[DefineLocation]  # where its dispatches are written
    sums: tuple[Sum, ...]  # what its body adds up in the dispatched type


def defines_behind(unit: CppUnit, sites: list[Site]) -> list[DefineLocation]:
    """Return the #defines in which some dispatches of a file are written, each once."""
    locations = []
    for site in sites:
        for definition in site.origins:
            path = definition.path or str(unit.context.path)
            locations.append(DefineLocation(path, definition.line))
    return list(dict.fromkeys(locations))


def uses_of_define(unit: CppUnit, define: DefineLocation) -> list[MacroUse]:
    """Return the uses of a #define in the whole project, as its files are on the disk."""
    uses = []
    for uses_in_file in unit.headers.files_that_see(define.path).ask(_macro_uses_in):
        uses += [use for use in uses_in_file if define in use.defines]
    return uses


def _macro_uses_in(text: bytes, context: Context) -> list[MacroUse]:
    """Lex a file, and describe each use in it of a macro that holds a dispatch."""
    unit = CppUnit(text, context)
    macro_uses = []
    for use in dispatch_uses(unit):
        defines = defines_behind(unit, use.sites)
        if not defines:
            continue
        sums = []
        for site in use.sites:
            if not site.is_index:
                sums += sums_in_dispatch(unit, use, site)
        distinct_sums = tuple(dict.fromkeys(sums))
        macro_uses.append(MacroUse(str(context.path), use.name, frozenset(defines), distinct_sums))
    return macro_uses

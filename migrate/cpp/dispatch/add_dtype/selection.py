"""The dispatches that `migrate add-dtype` is pointed at.

The command names lines of the file as it was, and each edit moves those lines. But adding a dtype
changes neither the order nor the number of the dispatches, so they are followed by their position.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from migrate.core.errors import MigrateError
from migrate.cpp.dispatch.sites.in_file import DispatchUse, dispatch_uses
from migrate.cpp.dispatch.sites.torch_macros import torch_site
from migrate.cpp.model import macros
from migrate.cpp.model.reach import reach_at
from migrate.cpp.model.unit import CppUnit
from migrate.project.context import Addition
from migrate.project.unit import per_unit

WHOLE_FILE = 0  # among the lines of an `Addition`, this means that a path was given without a line


class Selected(NamedTuple):
    """A dispatch that the command names."""

    original: DispatchUse  # in the file as it was when the command started
    current: DispatchUse  # in the file with the edits so far


class _Place(NamedTuple):
    """The lines of one dispatch."""

    first_line: int  # that of the macro's name
    lines: range  # for a call in a #define, all the lines of that


@per_unit
def original_file(unit: CppUnit, addition: Addition) -> CppUnit:
    """Return the file as it was when the command started."""
    if unit.text == addition.original:
        return unit
    return CppUnit(addition.original, unit.context)


@per_unit
def selected_dispatches(unit: CppUnit, addition: Addition) -> list[Selected]:
    """Return the dispatches that the command names. Raise MigrateError for a line without one."""
    original = original_file(unit, addition)
    original_uses = _selectable_uses(original)
    lines = addition.lines_in(str(unit.context.path))
    places = [_place_of(original, use) for use in original_uses]
    positions = _positions_on_lines(places, lines - {WHOLE_FILE})

    selected = []
    for position, uses in enumerate(zip(original_uses, _selectable_uses(unit), strict=False)):
        if WHOLE_FILE in lines or position in positions:
            selected.append(Selected(*uses))
    return selected


def _selectable_uses(unit: CppUnit) -> list[DispatchUse]:
    """Return the dispatches in code, and the calls of torch's macros in a #define, in order."""
    uses = list(dispatch_uses(unit))
    for index, call in unit.dispatches.items():
        name = unit.tokens.name(index)
        if name not in macros.DISPATCH_MACROS or not unit.directives.containing(index):
            continue
        if reach_at(unit, index).possible:
            uses.append(DispatchUse(index, call, [torch_site(unit, name, call)]))
    return sorted(uses, key=lambda use: use.name)


def _place_of(unit: CppUnit, use: DispatchUse) -> _Place:
    """Return the lines by which the command can name a dispatch."""
    tokens = use.tokens
    if define := unit.directives.containing(use.name):
        tokens = define.tokens
    start, end = unit.tokens.extent(tokens)
    lines = range(unit.lines.number(start), unit.lines.number(end) + 1)
    return _Place(unit.lines.number(unit.tokens.starts[use.name]), lines)


def _positions_on_lines(places: Sequence[_Place], lines: Collection[int]) -> set[int]:
    """Return the positions of the places that start on each line, or else of the innermost."""
    positions = set()
    for line in sorted(lines):
        around = [place for place in places if line in place.lines]
        if not around:
            raise MigrateError(_no_dispatch_message(places, line))
        chosen = {place for place in around if place.first_line == line}
        if not chosen:
            innermost = around[-1]
            chosen = {place for place in around if place.lines == innermost.lines}
        positions |= {position for position, place in enumerate(places) if place in chosen}
    return positions


def _no_dispatch_message(places: Sequence[_Place], line: int) -> str:
    """Say that a line has no dispatch, and which nearby line has one."""
    message = f"there is no dispatch on line {line}"
    if not places:
        return message
    nearest = min(places, key=lambda place: abs(place.first_line - line))
    return f"{message}; the nearest is on line {nearest.first_line}"

"""The dispatches that `migrate add-dtype` is pointed at."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from migrate.core.errors import MigrateError
from migrate.core.lines import decode
from migrate.cpp.dispatch.sites.in_file import Use
from migrate.cpp.dispatch.sites.torch_macros import torch_site
from migrate.cpp.model import macros
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call


class _Lines(NamedTuple):
    head: int  # of the macro's name
    extent: range  # for a call in a #define, all of that


def with_those_in_defines(unit: CppUnit, uses: Sequence[Use]) -> list[Use]:
    """In order. Adding a dtype changes neither their order nor their number."""
    return sorted([*uses, *_in_defines(unit)], key=lambda use: use.tokens.start)


def on_lines(unit: CppUnit, uses: Sequence[Use], lines: Collection[int]) -> set[int]:
    """The numbers of the `uses` that start on each line, or else of the innermost around it."""
    places, chosen = [_lines_of(unit, use) for use in uses], set[int]()
    for line in sorted(lines):
        starting = [number for number, place in enumerate(places) if place.head == line]
        around = [number for number, place in enumerate(places) if line in place.extent]
        if not around:
            nearest = min(
                (place.head for place in places), key=lambda at: abs(at - line), default=0
            )
            advice = f"; the nearest is on line {nearest}" if nearest else ""
            raise MigrateError(f"there is no dispatch on line {line}{advice}")
        innermost = places[around[-1]].extent
        chosen.update(starting or (at for at in around if places[at].extent == innermost))
    return chosen


def _in_defines(unit: CppUnit) -> Iterator[Use]:
    for index, call in unit.dispatches.items():
        name = decode(unit.tokens.word(index))
        if (
            name in macros.WHOLE
            and unit.directives.containing(index)
            and unit.reach(index).possible
        ):
            stop = call.close + 1 if isinstance(call, Call) else index + 1
            yield Use(range(index, stop), [torch_site(unit, name, call)])


def _lines_of(unit: CppUnit, use: Use) -> _Lines:
    define = unit.directives.containing(use.tokens.start)
    tokens = range(define.first, define.stop) if define else use.tokens
    first, last = map(unit.lines.number, unit.tokens.extent(tokens))
    return _Lines(unit.lines.number(unit.tokens.starts[use.tokens.start]), range(first, last + 1))

"""The dispatches that `migrate add-dtype` names."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

from migrate.core.finding import Finding, Refusal
from migrate.core.lines import decode
from migrate.cpp.dispatch.add_dtype.selection import on_lines, with_those_in_defines
from migrate.cpp.dispatch.add_dtype.shared_macros import Home, uses_of
from migrate.cpp.dispatch.add_dtype.sums import Sum, Sums
from migrate.cpp.dispatch.add_dtype.widening import widened
from migrate.cpp.dispatch.cases_meaning import cases_meaning
from migrate.cpp.dispatch.sites.in_file import Use, dispatch_uses
from migrate.cpp.dispatch.sites.site import Site
from migrate.cpp.dispatch.v2_header import can_have_v2, v2_include
from migrate.cpp.model import macros
from migrate.cpp.model.includes import Include
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.records import Definition
from migrate.project.context import Addition, Context

_SHOWN_SUMS = 3


def find(unit: CppUnit) -> Iterator[Finding]:
    if addition := unit.context.addition:
        yield from _Pass(unit, addition).findings()


def invariant(unit: CppUnit) -> tuple[bytes, bool]:
    """The file without the dtype, where that is to be added; and whether V2's header is there."""
    addition = unit.context.addition
    assert addition
    current = _Pass(unit, addition)
    added = {now.tokens.start: addition.dtype for was, now in current.named if current.lacks(was)}
    names = (decode(unit.tokens.word(index)) for index in unit.dispatches)
    is_owed = not macros.LEGACY.keys().isdisjoint(names)
    has_header = is_owed or macros.V2_HEADER in unit.included
    return cases_meaning(unit, {macros.V2_HEADER}, added), has_header


@lru_cache(maxsize=1)
def _at_first(context: Context, addition: Addition) -> tuple[CppUnit, list[tuple[int, Use]]]:
    """The file as it was, and the named dispatches with their numbers. An edit moves the lines."""
    unit = CppUnit(addition.original, context)
    uses = with_those_in_defines(unit, dispatch_uses(unit))
    lines = addition.lines_in(str(context.path))
    chosen = on_lines(unit, uses, lines - {0})
    return unit, [pair for pair in enumerate(uses) if 0 in lines or pair[0] in chosen]


class _Pass:
    def __init__(self, unit: CppUnit, addition: Addition) -> None:
        self._unit, self._addition, self._dtype = unit, addition, addition.dtype
        self._uses, self._path = dispatch_uses(unit), str(unit.context.path)
        self._original, chosen = _at_first(unit.context, addition)
        now = with_those_in_defines(unit, self._uses)
        self.named = [(was, now[number]) for number, was in chosen if number < len(now)]

    def lacks(self, use: Use) -> list[Site]:
        """Those of its dispatches that are to gain the dtype."""
        return [site for site in use.sites if not site.is_index and self._dtype not in site.dtypes]

    def findings(self) -> Iterator[Finding]:
        for was, now in self.named:
            span = self._unit.tokens.span(now.tokens.start)
            if not self.lacks(was):
                is_index = all(site.is_index for site in was.sites)
                reason = "it is an index dispatch" if is_index else f"it has {self._dtype} already"
                yield Finding.note(span, reason)
            elif not (sites := self.lacks(now)):
                yield from self._consequences(was, now)
            elif now.tokens.start in self._unit.dispatches and not sites[0].origins:
                yield self._to_widen(now, sites[0])
            else:
                yield from self._behind_a_macro(was, now)

    def _to_widen(self, use: Use, site: Site) -> Finding:
        unit, index, dtype = self._unit, use.tokens.start, self._dtype
        if site.is_open or dtype in site.unresolved:
            unknown = " and ".join(f"`{name}`" for name in site.unresolved if name != "...")
            cause = f"{unknown} may be that dtype" if unknown else "its list is not known whole"
            message = f"cannot add {dtype}: {cause}, and one that is listed twice does not compile"
            return Finding(unit.tokens.span(index), message)
        fix = widened(unit, index, dtype, self._include)
        if isinstance(fix, Refusal):
            return Finding(unit.tokens.span(index), f"cannot add {dtype}: {fix}")
        return Finding(unit.tokens.span(index), f"this dispatch lacks {dtype}", fix)

    def _behind_a_macro(self, was: Use, now: Use) -> Iterator[Finding]:
        span, dtype = self._unit.tokens.span(now.tokens.start), self._dtype
        name = decode(self._unit.tokens.word(now.tokens.start))
        homes, sites = self._homes(was), self.lacks(now)
        if not homes:
            yield Finding(span, f"cannot add {dtype}: {name} is not defined in the project")
            return
        places = " ".join(map(_shown, self._homes(now)))
        if any(site.is_by_hand for site in sites):
            yield Finding(span, f"cannot add {dtype}: {name} tests dtypes by hand, at {places}")
        elif all(self._is_named(own) for site in self.lacks(was) for own in site.origins):
            yield Finding.note(span, f"its dtypes are those of {name}, which is done at {places}")
        else:
            count = len({use for home in homes for use in uses_of(self._original, home)})
            shared = f"which {count:,} uses share" if count > 1 else "and this is its only use"
            how = f"migrate add-dtype {dtype.lower()} {places}"
            yield Finding(span, f"{name} gets its dtypes from a #define, {shared}; run `{how}`")

    def _consequences(self, was: Use, now: Use) -> Iterator[Finding]:
        """What to know of a dispatch that has just gained the dtype."""
        unit, dtype, sites = self._unit, self._dtype, self.lacks(was)
        span = unit.tokens.span(now.tokens.start)
        if any(site.origins for site in sites):
            return  # the #define in this file has gained it, and speaks for its uses
        if dtype in macros.NARROW and (sums := self._sums_of(was, now)):
            yield Finding(span, _about_sums(dtype, sums))
        if dtype not in macros.WHOLE_NUMBERS and set(sites[0].dtypes) <= macros.WHOLE_NUMBERS:
            yield Finding(span, f"this had only integers before {dtype}, so it may not compile")

    def _sums_of(self, was: Use, now: Use) -> list[Sum]:
        """Those in its own body, and for a call in a #define, in those of that macro's uses."""
        sums, original = self._sums.of(now.tokens, now.sites[0]), self._original
        if define := original.directives.containing(was.tokens.start):
            home = Home(self._path, original.lines.number(original.tokens.starts[define.first]))
            sums += [found for use in uses_of(original, home) for found in use.sums]
        return list(dict.fromkeys(sums))

    def _homes(self, use: Use) -> list[Home]:
        origins = (own for site in self.lacks(use) for own in site.origins)
        return list(dict.fromkeys(Home(own.path or self._path, own.line) for own in origins))

    def _is_named(self, definition: Definition) -> bool:
        lines = self._addition.lines_in(definition.path or self._path)
        return 0 in lines or any(definition.line <= line <= definition.last_line for line in lines)

    @cached_property
    def _sums(self) -> Sums:
        return Sums(self._unit, self._uses)

    @cached_property
    def _include(self) -> Include:
        unit, starts = self._unit, (now.tokens.start for _, now in self.named if self.lacks(now))
        legacy = [at for at in starts if decode(unit.tokens.word(at)) in macros.LEGACY]
        uses = [index for index in legacy if can_have_v2(unit, index)]
        return v2_include(unit, uses) if uses else Include()


def _about_sums(dtype: str, sums: Sequence[Sum]) -> str:
    shown = [f"`{found.text}` at {_shown(found)}" for found in sums[:_SHOWN_SUMS]]
    shown += [f"{len(sums) - _SHOWN_SUMS:,} more"] * (len(sums) > _SHOWN_SUMS)
    return (
        f"this now accumulates in {dtype}, which can give wrong numbers: "
        f"{', '.join(shown)}. Keep such a sum in float, as at::opmath_type does"
    )


def _shown(place: Home | Sum) -> str:
    with suppress(ValueError):  # on another drive
        return f"{os.path.relpath(place.path)}:{place.line}"
    return f"{place.path}:{place.line}"

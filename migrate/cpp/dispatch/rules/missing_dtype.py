"""The dispatches that `migrate add-dtype` names: their fix, and what to know once it is made.

The rule runs again on the fixed file. It then finds that a dispatch which lacked the dtype has it,
and warns if that can give wrong numbers or fail to compile.
"""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property

from migrate.core.finding import Finding, Refusal
from migrate.cpp.dispatch.add_dtype.selection import (
    WHOLE_FILE,
    Selected,
    original_file,
    selected_dispatches,
)
from migrate.cpp.dispatch.add_dtype.shared_macros import (
    DefineLocation,
    defines_behind,
    uses_of_define,
)
from migrate.cpp.dispatch.add_dtype.sums import Sum, sums_in_dispatch
from migrate.cpp.dispatch.add_dtype.type_tests import TypeTest, type_tests_in_dispatch
from migrate.cpp.dispatch.add_dtype.widening import fix_that_adds
from migrate.cpp.dispatch.invariants import cases_invariant, is_v2_header_accounted_for
from migrate.cpp.dispatch.sites.in_file import DispatchUse
from migrate.cpp.dispatch.sites.site import UNREAD_DTYPES, Site
from migrate.cpp.dispatch.v2_availability import future_v2_calls, plan_v2_include
from migrate.cpp.model import macros
from migrate.cpp.model.includes import IncludePlan
from migrate.cpp.model.unit import CppUnit
from migrate.project.context import Addition

_MOST_PLACES_SHOWN = 3


def invariant(unit: CppUnit) -> tuple[bytes, bool]:
    """Return the tokens without the new dtype where it belongs, and whether V2 has its header."""
    addition = unit.context.addition
    assert addition
    added = {}
    for original, current in selected_dispatches(unit, addition):
        if _sites_lacking(original, addition.dtype):
            added[current.name] = addition.dtype
    return cases_invariant(unit, [macros.V2_HEADER], added), is_v2_header_accounted_for(unit)


def find(unit: CppUnit) -> Iterator[Finding]:
    addition = unit.context.addition
    if addition is None:
        return
    reporter = _Reporter(unit, addition)
    for selected in selected_dispatches(unit, addition):
        yield from reporter.findings(selected)


def _sites_lacking(use: DispatchUse, dtype: str) -> list[Site]:
    """Return those of a use's dispatches that are to gain a dtype. One for an index never is."""
    return [site for site in use.sites if not site.is_index and dtype not in site.dtypes]


class _Reporter:
    """Makes the findings for one version of the file."""

    def __init__(self, unit: CppUnit, addition: Addition) -> None:
        self._unit = unit
        self._addition = addition
        self._dtype = addition.dtype
        self._original_file = original_file(unit, addition)

    def findings(self, selected: Selected) -> list[Finding]:
        """Return what there is to say of one dispatch that the command names."""
        original, current = selected
        if not _sites_lacking(original, self._dtype):
            return [self._nothing_to_add(selected)]
        lacking = _sites_lacking(current, self._dtype)
        if not lacking:
            return self._warnings_after_adding(selected)
        if current.name in self._unit.dispatches and not lacking[0].origins:
            return [self._for_torch_macro(current, lacking[0])]
        return [self._for_project_macro(selected)]

    def _nothing_to_add(self, selected: Selected) -> Finding:
        """Note why a dispatch never needed the dtype."""
        span = self._unit.tokens.span(selected.current.name)
        if all(site.is_index for site in selected.original.sites):
            return Finding.note(span, "it is an index dispatch")
        return Finding.note(span, f"it has {self._dtype} already")

    def _for_torch_macro(self, use: DispatchUse, site: Site) -> Finding:
        """Report a call of one of torch's macros that lacks the dtype, with a fix if it can be."""
        span = self._unit.tokens.span(use.name)
        if site.may_have_any_dtype or self._dtype in site.unresolved:
            return Finding(span, f"cannot add {self._dtype}: {_why_it_may_have_the_dtype(site)}")
        fix = fix_that_adds(self._unit, use.name, self._dtype, self._v2_include)
        if isinstance(fix, Refusal):
            return Finding(span, f"cannot add {self._dtype}: {fix}")
        return Finding(span, f"this dispatch lacks {self._dtype}", fix)

    def _for_project_macro(self, selected: Selected) -> Finding:
        """Report a use of a macro whose dtypes are in its #define, and point to that."""
        unit = self._unit
        dtype = self._dtype
        span = unit.tokens.span(selected.current.name)
        name = unit.tokens.name(selected.current.name)
        original_sites = _sites_lacking(selected.original, dtype)
        current_sites = _sites_lacking(selected.current, dtype)
        defines = defines_behind(unit, original_sites)
        if not defines:
            return Finding(span, f"cannot add {dtype}: {name} is not defined in the project")

        places = " ".join(_shown(define) for define in defines_behind(unit, current_sites))
        if any(site.is_by_hand for site in current_sites):
            return Finding(span, f"cannot add {dtype}: {name} tests dtypes by hand, at {places}")
        if all(self._are_its_defines_selected(site) for site in original_sites):
            return Finding.note(span, f"its dtypes are those of {name}, which is done at {places}")

        uses = set()
        for define in defines:
            uses.update(uses_of_define(self._original_file, define))
        sharing = f"which {len(uses):,} uses share" if len(uses) > 1 else "and this is its only use"
        command = f"migrate add-dtype {dtype.lower()} {places}"
        return Finding(span, f"{name} gets its dtypes from a #define, {sharing}; run `{command}`")

    def _are_its_defines_selected(self, site: Site) -> bool:
        """Tell whether the command also names each #define that a dispatch is written in."""
        for definition in site.origins:
            lines = self._addition.lines_in(definition.path or str(self._unit.context.path))
            its_lines = range(definition.line, definition.last_line + 1)
            if WHOLE_FILE not in lines and lines.isdisjoint(its_lines):
                return False
        return True

    def _warnings_after_adding(self, selected: Selected) -> list[Finding]:
        """Return what to know of a dispatch that has just gained the dtype."""
        dtype = self._dtype
        sites = _sites_lacking(selected.original, dtype)
        if any(site.origins for site in sites):
            return []  # the #define in this file has gained it, and speaks for its uses
        span = self._unit.tokens.span(selected.current.name)
        warnings = []
        if dtype in macros.LOW_PRECISION_DTYPES:
            sums = self._sums_of(selected)
            if sums:
                warnings.append(Finding(span, _warning_about_sums(dtype, sums)))
        if tests := type_tests_in_dispatch(self._unit, selected.current, sites[0], dtype):
            places = ", ".join(_shown(test) for test in tests[:_MOST_PLACES_SHOWN])
            message = (
                f"this tests for its old types at {places}, so {dtype} may take the branch of "
                "another. Give it a branch of its own"
            )
            warnings.append(Finding(span, message))
        had_only_integers = macros.INTEGER_DTYPES.issuperset(sites[0].dtypes)
        if had_only_integers and dtype not in macros.INTEGER_DTYPES:
            message = f"this had only integers before {dtype}, so it may not compile"
            warnings.append(Finding(span, message))
        return warnings

    def _sums_of(self, selected: Selected) -> list[Sum]:
        """Return the sums in a call's body, and if it is in a #define, in that macro's uses."""
        original, current = selected
        sums = sums_in_dispatch(self._unit, current, current.sites[0])
        file = self._original_file
        if define := file.directives.containing(original.name):
            line = file.lines.number(file.tokens.starts[define.first])
            for use in uses_of_define(file, DefineLocation(str(file.context.path), line)):
                sums += use.sums
        return list(dict.fromkeys(sums))

    @cached_property
    def _v2_include(self) -> IncludePlan:
        """The include that serves all the legacy calls which become V2 to gain the dtype."""
        lacking = []
        for _, current in selected_dispatches(self._unit, self._addition):
            if _sites_lacking(current, self._dtype):
                lacking.append(current.name)
        return plan_v2_include(self._unit, future_v2_calls(self._unit, lacking))


def _why_it_may_have_the_dtype(site: Site) -> str:
    """Say which part of a dispatch's list is not known, and why that keeps a dtype out."""
    unknown = [f"`{name}`" for name in site.unresolved if name != UNREAD_DTYPES.name]
    cause = "its list is not known whole"
    if unknown:
        cause = f"{' and '.join(unknown)} may be that dtype"
    return f"{cause}, and one that is listed twice does not compile"


def _warning_about_sums(dtype: str, sums: Sequence[Sum]) -> str:
    """Say that some sums are now kept in a small dtype, and show the first few."""
    shown = [f"`{place.text}` at {_shown(place)}" for place in sums[:_MOST_PLACES_SHOWN]]
    if len(sums) > _MOST_PLACES_SHOWN:
        shown.append(f"{len(sums) - _MOST_PLACES_SHOWN:,} more")
    return (
        f"this now accumulates in {dtype}, which can give wrong numbers: "
        f"{', '.join(shown)}. Keep such a sum in float, as at::opmath_type does"
    )


def _shown(place: DefineLocation | Sum | TypeTest) -> str:
    """Return `path:line`, with the path as the user would type it in the current folder."""
    try:
        return f"{os.path.relpath(place.path)}:{place.line}"
    except ValueError:  # it is on another drive
        return f"{place.path}:{place.line}"

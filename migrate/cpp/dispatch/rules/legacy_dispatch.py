"""AT_DISPATCH_* calls that AT_DISPATCH_V2 can replace, and a reason for each one that stays."""

import re
from collections.abc import Iterator

from migrate.core.edit import Edit, Later, Span
from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.cpp.dispatch.editing.to_v2 import V2Form, v2_edits
from migrate.cpp.dispatch.invariants import conversion_invariant, names_any_macro
from migrate.cpp.dispatch.legacy_call import LegacyCall, doubt_about_conversion, read_convertible
from migrate.cpp.dispatch.v2_availability import can_have_v2, oldest_torch_for, plan_v2_include
from migrate.cpp.model import macros
from migrate.cpp.model.evidence import Swap, doubt_about_older_torch, doubt_about_text
from migrate.cpp.model.fixes import fix_at, is_fallback, level_at
from migrate.cpp.model.includes import IncludePlan
from migrate.cpp.model.reach import reach_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import PASTED
from migrate.releases.sets import since

invariant = conversion_invariant

# Such as AT_DISPATCH_ALL_TYPES_AND9.
_WITH_EXTRAS = re.compile(r"(?P<base>\w+)_AND\d+")


def find(unit: CppUnit) -> Iterator[Finding]:
    redefinitions = {}
    if names_any_macro(unit, macros.LEGACY):  # or else the project need not be searched
        redefinitions = unit.redefinitions(macros.ALL_NAMES_RELIED_ON)

    convertible = []
    for index, call in unit.dispatches.items():
        macro = macros.LEGACY.get(unit.tokens.name(index))
        if macro is None:
            if refusal := _why_other_macro_stays(unit, index):
                yield _staying_call(unit, index, refusal)
            continue
        legacy = read_convertible(unit, macro, call, redefinitions)
        if isinstance(legacy, Refusal):
            yield _staying_call(unit, index, legacy)
        elif macro.older_form and _removal_message(unit, index) and not can_have_v2(unit, index):
            yield _convertible_call(unit, legacy, _to_older_form(unit, legacy))
        elif is_fallback(unit, index, macros.V2_SINCE):
            yield _staying_call(unit, index, _why_fallback_stays(unit, index))
        else:
            convertible.append(legacy)
    yield from _conversions(unit, convertible)


def _conversions(unit: CppUnit, calls: list[LegacyCall]) -> Iterator[Finding]:
    """Report each call with its fix, which also includes V2's header."""
    # A call that is held back must not decide where the include of the others goes.
    uses = [legacy.call.name for legacy in calls]
    allowed = {index for index in uses if can_have_v2(unit, index)}
    include_for_allowed = plan_v2_include(unit, sorted(allowed))
    include_for_all = include_for_allowed
    if len(uses) > len(allowed):
        include_for_all = plan_v2_include(unit, uses)
    for legacy in calls:
        include = include_for_allowed if legacy.call.name in allowed else include_for_all
        yield _convertible_call(unit, legacy, _to_v2(unit, legacy, include))


def _why_other_macro_stays(unit: CppUnit, index: int) -> Refusal | None:
    """Say why a macro that is not a legacy one stays.

    V2, a switch's cases and the project's own macros need no reason, and give None.
    """
    name = unit.tokens.name(index)
    if name in macros.STAYING:
        return Refusal(f"{name} {macros.STAYING[name].reason_to_stay}")
    if unit.dispatches[index] is PASTED and any(known.startswith(name) for known in macros.LEGACY):
        return PASTED
    match = _WITH_EXTRAS.fullmatch(name)
    if match and match["base"] in macros.LEGACY and not unit.redefinitions([name]):
        return Refusal(f"{name} is not a macro of any torch that this release knows")
    return None


def _why_fallback_stays(unit: CppUnit, index: int) -> Refusal:
    """Say that the call at a token is in an #if branch for an older torch, or that it may be."""
    reach = reach_at(unit, index)
    verb = "is" if reach.certain == reach.possible else "may be"
    return Refusal(f"this #if branch {verb} the fallback for a torch without {macros.V2}")


def _staying_call(unit: CppUnit, index: int, refusal: Refusal) -> Finding:
    """Report a call without a fix. That is a note, or an error if torch has removed the macro."""
    span = unit.tokens.span(index)
    extent = _up_to_label(unit, index)
    if removal := _removal_message(unit, index):
        return Finding(span, f"{removal}, and {refusal}", level=Level.ERROR, extent=extent)
    return Finding.note(span, refusal.reason, extent=extent)


def _convertible_call(unit: CppUnit, legacy: LegacyCall, fix: Fix | None) -> Finding:
    """Report a call with its fix. That is a warning, or an error if torch has removed the macro."""
    index = legacy.call.name
    span = unit.tokens.span(index)
    extent = _up_to_label(unit, index)
    if removal := _removal_message(unit, index):
        return Finding(span, removal, fix, Level.ERROR, extent=extent)
    return Finding(span, f"{legacy.macro.name} can be written as {macros.V2}", fix, extent=extent)


def _removal_message(unit: CppUnit, index: int) -> str | None:
    """Say that the macro at a token is gone, if the newest release to reach it has removed it."""
    macro = macros.LEGACY.get(unit.tokens.name(index))
    if not macro or not macro.removed or unit.tokens.is_pasted(index):
        return None
    if level_at(unit, index, since(macro.removed)) is not Level.ERROR:
        return None
    if unit.definitions(macro.name):  # the project supplies it
        return None
    return f"{macro.name} does not exist in torch {macro.removed} and newer"


def _to_v2(unit: CppUnit, legacy: LegacyCall, include: IncludePlan) -> Fix:
    """Make the fix that writes a call as V2."""
    edits = Later(lambda: [*include.edits, *v2_edits(unit, legacy, V2Form())])
    condition = legacy.macro.condition or include.condition or doubt_about_conversion(unit, legacy)
    condition = condition or doubt_about_text(unit, edits, Swap(legacy.macro.name, macros.V2))
    needed = oldest_torch_for(unit, legacy.call.name, macros.V2_SINCE)
    if not condition and not _removal_message(unit, legacy.call.name):
        condition = doubt_about_older_torch(unit, needed)
    return Fix(edits, needed, condition)


def _to_older_form(unit: CppUnit, legacy: LegacyCall) -> Fix | None:
    """Make the fix that replaces a removed macro by a legacy one which torch still has."""
    name, extra_dtype = legacy.macro.older_form
    edits = [
        Edit(*unit.tokens.span(legacy.call.name), name.encode()),
        Edit.insert(unit.tokens.starts[legacy.type_argument.start], extra_dtype.encode() + b", "),
    ]
    return fix_at(unit, legacy.call.name, edits, condition=legacy.macro.condition)


def _up_to_label(unit: CppUnit, index: int) -> Span | None:
    """Return a call up to the end of its NAME, so that a baseline outlives an edit of the body."""
    call = unit.dispatches[index]
    if isinstance(call, Refusal):
        return None
    macro = macros.LEGACY_OR_STAYING.get(unit.tokens.name(index))
    extras = macro.extras if macro else 0
    before_body = call.arguments()[: extras + 2]
    return Span(unit.tokens.starts[index], unit.tokens.starts[before_body[-1].stop])

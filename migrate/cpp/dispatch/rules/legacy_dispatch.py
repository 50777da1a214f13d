"""AT_DISPATCH_* calls that AT_DISPATCH_V2 can replace."""

import re
from collections.abc import Iterator

from migrate.core.edit import Edit, Later, Span
from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.core.lines import decode
from migrate.cpp.dispatch.dispatch_meaning import dispatch_meaning
from migrate.cpp.dispatch.editing.to_v2 import v2_edits
from migrate.cpp.dispatch.legacy_call import LegacyCall, examined
from migrate.cpp.dispatch.v2_header import can_have_v2, floor_for_v2, is_fallback, v2_include
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import fix_at, level_at
from migrate.cpp.model.includes import Include
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import PASTED, Call
from migrate.releases.sets import since

invariant = dispatch_meaning


def find(unit: CppUnit) -> Iterator[Finding]:
    names = {index: decode(unit.tokens.word(index)) for index in unit.dispatches}
    has_legacy = any(name in macros.LEGACY for name in names.values())
    definers = unit.definers(macros.ALL_NAMES) if has_legacy else {}
    convertible = []
    for index, call in unit.dispatches.items():
        if macro := macros.LEGACY.get(names[index]):
            parts = examined(unit, macro, call, definers)
            if isinstance(parts, Refusal):
                yield _left(unit, index, parts)
            elif _is_repaired_without_v2(unit, parts):
                yield _finding(unit, parts, _to_older_form(unit, parts))
            elif is_fallback(unit, index):
                yield _left(unit, index, _fallback(unit, index))
            else:
                convertible.append(parts)
        elif refusal := _why_it_stays(unit, names[index], call):
            yield _left(unit, index, refusal)

    yield from _conversions(unit, convertible)


def _conversions(unit: CppUnit, calls: list[LegacyCall]) -> Iterator[Finding]:
    # A call that is held back must not decide where the include of the others goes.
    uses = [legacy.call.name for legacy in calls]
    allowed = {index for index in uses if can_have_v2(unit, index)}
    for_allowed = v2_include(unit, sorted(allowed)) if allowed else Include()
    for_all = v2_include(unit, uses) if len(uses) > len(allowed) else for_allowed
    for legacy in calls:
        include = for_allowed if legacy.call.name in allowed else for_all
        yield _finding(unit, legacy, _to_v2(unit, legacy, include))


def _why_it_stays(unit: CppUnit, name: str, call: Call | Refusal) -> Refusal | None:
    """The reason for a macro with no V2 form. V2, a switch's cases and own macros need none."""
    if name in macros.STAYING:
        return Refusal(f"{name} {macros.STAYING[name].reason_to_stay}")
    if call is PASTED and any(known.startswith(name) for known in macros.LEGACY):
        return PASTED
    family = re.fullmatch(r"(\w+)_AND\d+", name)
    if family and family[1] in macros.LEGACY and not unit.definers([name]):
        return Refusal(f"{name} is not a macro of any torch that this release knows")
    return None


def _fallback(unit: CppUnit, index: int) -> Refusal:
    reach = unit.reach(index)
    verb = "is" if reach.certain == reach.possible else "may be"
    return Refusal(f"this #if branch {verb} the fallback for a torch without {macros.V2}")


def _left(unit: CppUnit, index: int, refusal: Refusal) -> Finding:
    span, extent = unit.tokens.span(index), _head(unit, unit.dispatches[index])
    if _is_gone(unit, index):
        return Finding(
            span, f"{_gone(unit, index)}, and {refusal}", None, Level.ERROR, extent=extent
        )
    return Finding.note(span, refusal.reason, extent=extent)


def _finding(unit: CppUnit, legacy: LegacyCall, fix: Fix | None) -> Finding:
    index = legacy.call.name
    span, extent = unit.tokens.span(index), _head(unit, legacy.call)
    if _is_gone(unit, index):
        return Finding(span, _gone(unit, index), fix, Level.ERROR, extent=extent)
    return Finding(span, f"{legacy.macro.name} can be written as {macros.V2}", fix, extent=extent)


def _is_gone(unit: CppUnit, index: int) -> bool:
    """Whether the newest release that reaches the macro has removed it."""
    macro = macros.LEGACY.get(decode(unit.tokens.word(index)))
    if not macro or not macro.removed or unit.tokens.is_pasted(index):
        return False
    is_error = level_at(unit, index, since(macro.removed)) is Level.ERROR
    return is_error and not unit.definitions(macro.name)


def _gone(unit: CppUnit, index: int) -> str:
    macro = macros.LEGACY[decode(unit.tokens.word(index))]
    return f"{macro.name} does not exist in torch {macro.removed} and newer"


def _is_repaired_without_v2(unit: CppUnit, legacy: LegacyCall) -> bool:
    index = legacy.call.name
    return bool(legacy.macro.older_form) and _is_gone(unit, index) and not can_have_v2(unit, index)


def _to_v2(unit: CppUnit, legacy: LegacyCall, include: Include) -> Fix:
    edits = Later(lambda: [*include.edits, *v2_edits(unit, legacy)])
    condition = legacy.macro.condition or include.condition
    return Fix(edits, floor_for_v2(unit, legacy.call.name), condition)


def _to_older_form(unit: CppUnit, legacy: LegacyCall) -> Fix | None:
    """The fix that writes a legacy macro which torch still has."""
    name, extra = (word.encode() for word in legacy.macro.older_form)
    rename = Edit(*unit.tokens.span(legacy.call.name), name)
    addition = Edit.insert(unit.tokens.starts[legacy.dtype.start], extra + b", ")
    return fix_at(unit, legacy.call.name, [rename, addition], condition=legacy.macro.condition)


def _head(unit: CppUnit, call: Call | Refusal) -> Span | None:
    """The call up to its NAME, so that a baseline outlives an edit of the body."""
    if isinstance(call, Refusal):
        return None
    name = decode(unit.tokens.word(call.name))
    macro = macros.LEGACY.get(name) or macros.STAYING.get(name)
    ends = [*call.commas, call.close][: (macro.extras if macro else 0) + 2]
    return Span(unit.tokens.starts[call.name], unit.tokens.starts[ends[-1]])

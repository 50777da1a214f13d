"""The fix that gives one call of one of torch's macros another dtype."""

from migrate.core.edit import Edit
from migrate.core.finding import Fix, Refusal
from migrate.core.lines import decode
from migrate.core.version import ANY_TORCH
from migrate.cpp.dispatch.editing.layout import aligned, appended, prepended, spelled_like
from migrate.cpp.dispatch.editing.to_v2 import V2_FORM, v2_edits
from migrate.cpp.dispatch.legacy_call import LegacyCall, examined
from migrate.cpp.dispatch.sites.torch_macros import cases_of
from migrate.cpp.dispatch.v2_call import read_v2
from migrate.cpp.dispatch.v2_header import can_have_v2, floor_for_v2
from migrate.cpp.model import macros, presence
from migrate.cpp.model.includes import Include
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call
from migrate.releases import index as releases
from migrate.releases.reach import supported
from migrate.releases.sets import NEWEST, Presence, Releases


def widened(unit: CppUnit, index: int, dtype: str, include: Include) -> Fix | Refusal:
    """For the call at a token, which lacks `dtype`. `include` is what V2 would need."""
    name, call = decode(unit.tokens.word(index)), unit.dispatches[index]
    if isinstance(call, Refusal):
        return call
    known = releases.name(f"torch.{dtype.lower()}")
    if NEWEST in known.present and (lacking := _lacking(unit, index, known)):
        return Refusal(f"torch {max(lacking)} has no {dtype}; give a newer --target-torch")
    if name in macros.LEGACY:
        legacy = examined(unit, macros.LEGACY[name], call, unit.definers(macros.ALL_NAMES))
        return legacy if isinstance(legacy, Refusal) else _legacy(unit, legacy, dtype, include)
    if name in macros.SWITCHES:
        return _switch(unit, name, call, dtype)
    if name in macros.STAYING:
        return Refusal(f"{name} {macros.STAYING[name].reason_to_stay}")
    v2 = read_v2(unit, call)
    if not v2 or v2.misplaced or v2.trailing_comma or not v2.dtypes:
        return Refusal("its arguments are not those of V2; `migrate check` says what is wrong")
    prefix = macros.HEADER_ONLY_DTYPE if v2.is_header_only else "at::k"
    edits = appended(unit, call, v2.dtypes[-1], spelled_like(unit, v2.dtypes, dtype, prefix))
    return Fix.of(aligned(unit, call, edits), ANY_TORCH)


def _legacy(unit: CppUnit, legacy: LegacyCall, dtype: str, include: Include) -> Fix | Refusal:
    index = legacy.call.name
    if legacy.macro.condition:
        return Refusal(f"torch has removed {legacy.macro.name}, so `migrate repair` comes first")
    if can_have_v2(unit, index) and not include.condition:
        form = V2_FORM._replace(added=(spelled_like(unit, legacy.extras, dtype),))
        return Fix.of([*include.edits, *v2_edits(unit, legacy, form)], floor_for_v2(unit, index))
    if not (larger := _next_macro(unit, legacy)):
        needs = (
            include.condition if can_have_v2(unit, index) else f"the target is {macros.V2_SINCE}"
        )
        return Refusal(
            f"no macro has one dtype more than {legacy.macro.name}, and V2 works only if {needs}"
        )
    # What the old macro implied, as _AND_HALF does, is spelled out. It has no extras then.
    added = [*legacy.macro.dtypes[len(larger.dtypes) :], dtype]
    texts = [spelled_like(unit, legacy.extras, name) for name in added]
    rename = Edit(*unit.tokens.span(index), larger.name.encode())
    edits = [rename, prepended(unit, legacy.call, legacy.dtype, texts)]
    return Fix.of(aligned(unit, legacy.call, edits), ANY_TORCH)


def _next_macro(unit: CppUnit, legacy: LegacyCall) -> macros.Macro | None:
    """A legacy macro with room for the same cases and one more, wherever the call builds now."""
    old, index = legacy.macro, legacy.call.name
    failing = _lacking(unit, index, presence.macro(old.name)) if not old.removed else frozenset()
    fitting = [
        new
        for new in macros.LEGACY.values()
        if new.extras
        and old.dtypes[: len(new.dtypes)] == new.dtypes
        and len(new.dtypes) + new.extras == len(old.dtypes) + old.extras + 1
        and (new.dtypes == old.dtypes or not old.extras)
        and _lacking(unit, index, presence.macro(new.name)) <= failing
        and (new.since == macros.V2_SINCE or not unit.context.target.blocker(new.since))
        and not unit.definers([new.name, new.case_name])
    ]
    return max(fitting, key=lambda new: len(new.dtypes), default=None)


def _switch(unit: CppUnit, name: str, call: Call, dtype: str) -> Fix | Refusal:
    cases = cases_of(unit, name, call)
    bodies, last = {body for case in cases for body in case.bodies}, cases[-1].call
    is_plain = not macros.SWITCHES[name] and all(case.binds == macros.SCALAR for case in cases)
    if len(bodies) != 1 or b"{" in (body := min(bodies)) or not is_plain or not last:
        return Refusal("its cases have bodies of their own, so the new one has to be written")
    if not call.define and unit.directives.between(call.name, call.close):
        return Refusal("an #if chooses among its cases")
    is_header_only = name.startswith("THO_")
    listed = [case.call.arguments()[0] for case in cases if case.call]
    prefix = macros.HEADER_ONLY_DTYPE if is_header_only else "at::k"
    text = b"%s(%s, %s)" % (
        name.replace("SWITCH", "CASE").encode(),
        spelled_like(unit, listed, dtype, prefix),
        b" ".join(body),
    )
    edits = appended(unit, call, range(last.name, last.close + 1), text, comma=b"")
    return Fix.of(aligned(unit, call, edits), ANY_TORCH)


def _lacking(unit: CppUnit, index: int, where: Presence) -> Releases:
    """The releases that must build the token, and do not have something."""
    target = unit.context.target
    reaching = unit.reach(index).possible & supported(target)
    return where.absent & (reaching if target.floor else {max(reaching, default=NEWEST)})

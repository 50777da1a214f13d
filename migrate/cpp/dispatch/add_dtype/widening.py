"""The fix that gives one call of one of torch's macros another dtype."""

from migrate.core.edit import Edit
from migrate.core.finding import Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.cpp.dispatch.editing.adding import append_item, prepend_arguments, spelled_like
from migrate.cpp.dispatch.editing.backslashes import with_aligned_backslashes
from migrate.cpp.dispatch.editing.to_v2 import V2Form, v2_edits
from migrate.cpp.dispatch.legacy_call import LegacyCall, doubt_about_conversion, read_convertible
from migrate.cpp.dispatch.sites.torch_macros import Cases, all_bodies, cases_of
from migrate.cpp.dispatch.v2_availability import can_have_v2, oldest_torch_for
from migrate.cpp.dispatch.v2_call import read_v2
from migrate.cpp.model import macros, presence
from migrate.cpp.model.includes import IncludePlan
from migrate.cpp.model.reach import reach_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call
from migrate.releases import index as release_index
from migrate.releases.reach import supported
from migrate.releases.sets import NEWEST, NONE, Presence, Releases


def fix_that_adds(unit: CppUnit, index: int, dtype: str, v2_include: IncludePlan) -> Fix | Refusal:
    """Make the fix that adds `dtype` to the call at a token, or say why there is none.

    `v2_include` is what the file needs if a legacy call has to become V2 for that.
    """
    call = unit.dispatches[index]
    if isinstance(call, Refusal):
        return call
    # The index knows a dtype by its Python name, if that is the C++ name in lower case.
    having_dtype = release_index.name(f"torch.{dtype.lower()}")
    if NEWEST in having_dtype.present:
        lacking = _lacking_releases(unit, index, having_dtype)
        if lacking:
            return Refusal(f"torch {max(lacking)} has no {dtype}; give a newer --target-torch")

    name = unit.tokens.name(index)
    if name in macros.LEGACY:
        return _add_to_legacy(unit, macros.LEGACY[name], call, dtype, v2_include)
    if name in macros.SWITCHES:
        return _add_to_switch(unit, name, call, dtype)
    if name in macros.STAYING:
        return Refusal(f"{name} {macros.STAYING[name].reason_to_stay}")
    return _add_to_v2(unit, call, dtype)


def _add_to_v2(unit: CppUnit, call: Call, dtype: str) -> Fix | Refusal:
    """Put the dtype at the end of a V2 call's list."""
    v2 = read_v2(unit, call)
    if not v2 or v2.misplaced or v2.trailing_comma is not None or not v2.dtypes:
        return Refusal("its arguments are not those of V2; `migrate check` says what is wrong")
    text = spelled_like(unit, v2.dtypes, dtype, is_header_only=v2.is_header_only)
    edits = append_item(unit, call, v2.dtypes[-1], text)
    return Fix.of(with_aligned_backslashes(unit, call.define, edits), ANY_TORCH)


def _add_to_legacy(
    unit: CppUnit, macro: macros.Macro, call: Call, dtype: str, v2_include: IncludePlan
) -> Fix | Refusal:
    """Make a legacy call V2 with the dtype. Where V2 is not safe, take a larger legacy macro."""
    legacy = read_convertible(unit, macro, call, unit.redefinitions(macros.ALL_NAMES_RELIED_ON))
    if isinstance(legacy, Refusal):
        return legacy
    if macro.condition:
        return Refusal(f"torch has removed {macro.name}, so `migrate repair` comes first")

    if can_have_v2(unit, call.name):
        v2_condition = v2_include.condition or doubt_about_conversion(unit, legacy)
    else:
        v2_condition = f"the target is {macros.V2_SINCE}"
    if v2_condition is None:
        form = V2Form(added_dtypes=(spelled_like(unit, legacy.extras, dtype),))
        edits = [*v2_include.edits, *v2_edits(unit, legacy, form)]
        return Fix.of(edits, oldest_torch_for(unit, call.name, macros.V2_SINCE))
    if larger := _larger_macro(unit, legacy):
        return _change_macro(unit, legacy, larger, dtype)
    return Refusal(
        f"no macro has one dtype more than {macro.name}, and V2 works only if {v2_condition}"
    )


def _change_macro(unit: CppUnit, legacy: LegacyCall, larger: macros.Macro, dtype: str) -> Fix:
    """Rename a legacy call to a `larger` macro, and give it the dtype as its last extra one."""
    # What the old name implied, as _AND_HALF does, is spelled out. The call has no extras then.
    implied = legacy.macro.dtypes[len(larger.dtypes) :]
    texts = [spelled_like(unit, legacy.extras, name) for name in (*implied, dtype)]
    edits = [
        Edit(*unit.tokens.span(legacy.call.name), larger.name.encode()),
        prepend_arguments(unit, legacy.call, legacy.type_argument, texts),
    ]
    return Fix.of(with_aligned_backslashes(unit, legacy.call.define, edits), ANY_TORCH)


def _larger_macro(unit: CppUnit, legacy: LegacyCall) -> macros.Macro | None:
    """Find a legacy macro with room for one more dtype, which builds wherever the call does now."""
    index = legacy.call.name
    failing_now = NONE
    if not legacy.macro.removed:
        failing_now = _lacking_releases(unit, index, presence.macro(legacy.macro.name))

    candidates = []
    for macro in macros.LEGACY.values():
        if not _has_room_for_one_more(legacy.macro, macro):
            continue
        if not _lacking_releases(unit, index, presence.macro(macro.name)) <= failing_now:
            continue
        is_newer_than_v2 = macro.since != macros.V2_SINCE
        if is_newer_than_v2 and unit.context.target.blocker(macro.since):
            continue
        if not unit.redefinitions([macro.name, macro.case_name]):
            candidates.append(macro)
    return max(candidates, key=lambda macro: len(macro.dtypes), default=None)


def _has_room_for_one_more(old: macros.Macro, new: macros.Macro) -> bool:
    """Tell whether `new` can have the cases of `old` in their order, and then one more."""
    if not new.extras or len(new.dtypes) + new.extras != len(old.dtypes) + old.extras + 1:
        return False
    if old.extras:
        return new.dtypes == old.dtypes
    return new.dtypes == old.dtypes[: len(new.dtypes)]


def _add_to_switch(unit: CppUnit, name: str, call: Call, dtype: str) -> Fix | Refusal:
    """Add a case to a switch, with the body that all its other cases have."""
    cases = cases_of(unit, name, call)
    body = _shared_body(cases)
    last_case = cases[-1].call
    takes_other_macros = macros.SWITCHES[name] > 0
    if body is None or last_case is None or takes_other_macros:
        return Refusal("its cases have bodies of their own, so the new one has to be written")
    if not call.define and unit.directives.between(call.name, call.close):
        return Refusal("an #if chooses among its cases")

    case_macro = name.replace("SWITCH", "CASE").encode()
    other_dtypes = [case.call.arguments()[0] for case in cases if case.call]
    new_dtype = spelled_like(unit, other_dtypes, dtype, is_header_only=name.startswith("THO_"))
    text = b"%s(%s, %s)" % (case_macro, new_dtype, body)
    edits = append_item(unit, call, last_case.tokens, text, is_case=True)
    return Fix.of(with_aligned_backslashes(unit, call.define, edits), ANY_TORCH)


def _shared_body(cases: list[Cases]) -> bytes | None:
    """Return the body that all the cases run with `scalar_t`, if it is no block to be copied."""
    bodies = all_bodies(cases)
    if len(bodies) != 1 or any(case.binds != macros.SCALAR_T for case in cases):
        return None
    (body,) = bodies
    if b"{" in body:
        return None
    return b" ".join(body)


def _lacking_releases(unit: CppUnit, index: int, having: Presence) -> Releases:
    """Return the releases that must build a token, and are not among those `having` something."""
    target = unit.context.target
    reaching = reach_at(unit, index).possible & supported(target)
    if target.floor:
        return having.absent & reaching
    # A project that states no oldest torch is held only to the newest.
    return having.absent & {max(reaching, default=NEWEST)}

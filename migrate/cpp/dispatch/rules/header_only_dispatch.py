"""Legacy and V2 calls that THO_DISPATCH_V2 can replace, which needs only torch's headers."""

from collections.abc import Iterator, Sequence

from migrate.core.edit import Edit, Later
from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import TorchVersion
from migrate.cpp.dispatch.editing.to_header_only import header_only_edits
from migrate.cpp.dispatch.invariants import cases_invariant, names_any_macro
from migrate.cpp.dispatch.legacy_call import LegacyCall, read_convertible
from migrate.cpp.dispatch.v2_availability import oldest_torch_for
from migrate.cpp.dispatch.v2_call import V2Call, can_edit_body, read_v2
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import is_fallback
from migrate.cpp.model.includes import IncludePlan, plan_include
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call
from migrate.project.unit import per_unit

_MESSAGE = (
    f"this dispatch can be written as {macros.HEADER_ONLY_V2}, which for a dtype that is not "
    "listed throws std::runtime_error, and not c10::NotImplementedError"
)
_CONDITION = "no caller needs a wrong dtype to throw c10::Error, and not std::runtime_error"
_CONVERTIBLE = {*macros.LEGACY, macros.V2}
_NAMES_WRITTEN = {macros.HEADER_ONLY_V2, "torch", "headeronly", "ScalarType"}


def invariant(unit: CppUnit) -> tuple[bytes, bool]:
    """Return the tokens with each dispatch as its cases, and whether the headers are seen to.

    They are if the file includes them, or still has a call whose conversion will bring them.
    """
    has_headers = unit.included.issuperset(macros.HEADER_ONLY_HEADERS)
    tokens = cases_invariant(unit, macros.HEADER_ONLY_HEADERS, added={})
    return tokens, has_headers or names_any_macro(unit, _CONVERTIBLE)


def find(unit: CppUnit) -> Iterator[Finding]:
    redefinitions = redefined_names(unit)
    convertible: list[LegacyCall | V2Call] = []
    for index in unit.dispatches:
        name = unit.tokens.name(index)
        if name not in _CONVERTIBLE and name not in macros.STAYING:
            continue
        parts = read_call(unit, index, redefinitions)
        if isinstance(parts, Refusal):
            yield Finding.note(unit.tokens.span(index), parts.reason)
        else:
            convertible.append(parts)
    if not convertible:
        return

    # A call that is held back must not decide where the includes of the others go.
    uses = [parts.call.name for parts in convertible]
    allowed = [use for use in uses if not unit.context.target.blocker(_oldest_torch(unit, use))]
    includes = _plan_includes(unit, allowed or uses)
    for parts in convertible:
        yield _conversion(unit, parts, includes)


@per_unit
def redefined_names(unit: CppUnit) -> dict[str, str]:
    """Map each name that a conversion relies on, and that the project defines, to where it does."""
    return unit.redefinitions(macros.ALL_NAMES_RELIED_ON | _NAMES_WRITTEN)


def read_call(
    unit: CppUnit, index: int, redefinitions: dict[str, str]
) -> LegacyCall | V2Call | Refusal:
    """Return the parts of the call at a token, or why it cannot be converted."""
    name = unit.tokens.name(index)
    if name in macros.STAYING:
        return _why_it_stays(macros.STAYING[name])
    if is_fallback(unit, index, macros.HEADER_ONLY_SINCE):
        return Refusal(f"this #if branch may be for a torch without {macros.HEADER_ONLY_V2}")
    for needed in sorted(_NAMES_WRITTEN | {name}):
        if needed in redefinitions:
            return Refusal(f"{redefinitions[needed]} redefines {needed}")
        if needed.encode() in unit.parameters_at(index):
            return Refusal(f"the #define redefines {needed}")
    call = unit.dispatches[index]
    if isinstance(call, Refusal):
        return call
    if name == macros.V2:
        return _read_v2_call(unit, call)
    return read_convertible(unit, macros.LEGACY[name], call, redefinitions)


def _why_it_stays(macro: macros.Macro) -> Refusal:
    """Say why a macro without a V2 form stays, and what a person could write in its place."""
    if macro.name in macros.SWITCHES:
        needs = "THO_DISPATCH_CASE for each dtype"
    else:
        needs = f"{macros.HEADER_ONLY_TEMPLATE} and a case macro"
    return Refusal(f"{macro.name} {macro.reason_to_stay}; its header-only form takes {needs}")


def _read_v2_call(unit: CppUnit, call: Call) -> V2Call | Refusal:
    """Return the parts of an AT_DISPATCH_V2 call, or why it cannot be converted."""
    v2 = read_v2(unit, call)
    if not v2 or v2.misplaced or not can_edit_body(unit, v2):
        return Refusal("its arguments cannot be read as those of V2")
    if not call.define and unit.directives.between(v2.body.stop, call.close):
        return Refusal("an #if chooses among its dtypes")
    is_body_split = len(v2.body) > len(call.arguments()[2])
    if is_body_split:
        return Refusal("its body lacks AT_WRAP, which `migrate repair` adds")
    return v2


def _oldest_torch(unit: CppUnit, index: int) -> TorchVersion:
    """Return the oldest torch that a project can keep, if the call at a token is converted."""
    return oldest_torch_for(unit, index, macros.HEADER_ONLY_SINCE)


def _plan_includes(unit: CppUnit, uses: Sequence[int]) -> IncludePlan:
    """Plan the includes of all the headers. Those that go to one place make one edit."""
    text_by_offset: dict[int, bytes] = {}
    condition = None
    for header in macros.HEADER_ONLY_HEADERS:
        plan = plan_include(unit, header, uses)
        condition = condition or plan.condition
        for edit in plan.edits:
            if edit.start in text_by_offset:
                text_by_offset[edit.start] = _join_includes(text_by_offset[edit.start], edit.text)
            else:
                text_by_offset[edit.start] = edit.text
    edits = tuple(Edit.insert(offset, text) for offset, text in text_by_offset.items())
    return IncludePlan(edits, condition)


def _join_includes(first: bytes, second: bytes) -> bytes:
    """Join the texts of two includes. At the top of a file each has a blank line; one is enough."""
    lines = first.splitlines(keepends=True)
    if not lines[-1].rstrip(b"\r\n"):
        lines.pop()
    return b"".join(lines) + second.lstrip(b"\r\n")


def _conversion(unit: CppUnit, parts: LegacyCall | V2Call, includes: IncludePlan) -> Finding:
    """Report a call with the fix that converts it. The fix is never a safe one."""
    conditions = [_CONDITION]
    if isinstance(parts, LegacyCall) and parts.macro.condition:
        conditions.append(parts.macro.condition)
    if includes.condition:
        conditions.append(includes.condition)
    index = parts.call.name
    edits = Later(lambda: [*includes.edits, *header_only_edits(unit, parts)])
    fix = Fix(edits, _oldest_torch(unit, index), ", and ".join(conditions))
    up_to_label = unit.tokens.extent(range(index, parts.label.stop))
    return Finding(unit.tokens.span(index), _MESSAGE, fix, extent=up_to_label)

"""Legacy and V2 calls that THO_DISPATCH_V2 can replace."""

from collections.abc import Iterator, Sequence

from migrate.core.edit import Edit, Later
from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.lines import decode
from migrate.core.version import TorchVersion
from migrate.cpp.dispatch.cases_meaning import cases_meaning
from migrate.cpp.dispatch.editing.to_header_only import header_only_edits
from migrate.cpp.dispatch.legacy_call import LegacyCall, examined
from migrate.cpp.dispatch.v2_call import V2Call, can_edit_body, read_v2
from migrate.cpp.dispatch.v2_header import floor_for_v2
from migrate.cpp.model import macros
from migrate.cpp.model.includes import Include, include
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call

_MESSAGE = (
    f"this dispatch can be written as {macros.HEADER_ONLY_V2}, which for a dtype that is not "
    "listed throws std::runtime_error, and not c10::NotImplementedError"
)
_CONDITION = "no caller needs a wrong dtype to throw c10::Error, and not std::runtime_error"
_WRITTEN = {macros.HEADER_ONLY_V2, "torch", "headeronly", "ScalarType"}


def find(unit: CppUnit) -> Iterator[Finding]:
    calls: list[LegacyCall | V2Call] = []
    definers = unit.definers(macros.ALL_NAMES | _WRITTEN)
    for index, call in unit.dispatches.items():
        name = decode(unit.tokens.word(index))
        if name in (*macros.LEGACY, *macros.STAYING, macros.V2):
            parts = _examine(unit, index, name, call, definers)
            if isinstance(parts, Refusal):
                yield Finding.note(unit.tokens.span(index), parts.reason)
            else:
                calls.append(parts)
    uses = [parts.call.name for parts in calls]
    allowed = [index for index in uses if not unit.context.target.blocker(_floor(unit, index))]
    includes = _includes(unit, allowed or uses) if uses else Include()
    yield from (_finding(unit, parts, includes) for parts in calls)


def invariant(unit: CppUnit) -> tuple[bytes, bool]:
    """With whether the headers are there, or are still owed to a call."""
    names = {decode(unit.tokens.word(index)) for index in unit.dispatches}
    is_owed = not names.isdisjoint((*macros.LEGACY, macros.V2))
    headers = set(macros.HEADER_ONLY_HEADERS)
    return cases_meaning(unit, headers, {}), is_owed or headers <= unit.included


def _examine(
    unit: CppUnit, index: int, name: str, call: Call | Refusal, definers: dict[str, str]
) -> LegacyCall | V2Call | Refusal:
    if staying := macros.STAYING.get(name):
        how = "THO_DISPATCH_CASE for each dtype"
        how = how if name in macros.SWITCHES else f"{macros.HEADER_ONLY_TEMPLATE} and a case macro"
        return Refusal(f"{name} {staying.reason_to_stay}; its header-only form takes {how}")
    if unit.reach(index).is_fallback(macros.HEADER_ONLY_SINCE, unit.context.target):
        return Refusal(f"this #if branch may be for a torch without {macros.HEADER_ONLY_V2}")
    for written in sorted(_WRITTEN | {name}):
        if written in definers or written.encode() in unit.parameters_at(index):
            return Refusal(f"{definers.get(written, 'the #define')} redefines {written}")
    if isinstance(call, Refusal):
        return call
    if name != macros.V2:
        return examined(unit, macros.LEGACY[name], call, definers)
    v2 = read_v2(unit, call)
    if not v2 or v2.misplaced or not can_edit_body(unit, v2):
        return Refusal("its arguments cannot be read as those of V2")
    if not call.define and unit.directives.between(v2.body.stop, call.close):
        return Refusal("an #if chooses among its dtypes")
    if len(call.arguments()[2]) < len(v2.body):
        return Refusal("its body lacks AT_WRAP, which `migrate repair` adds")
    return v2


def _floor(unit: CppUnit, index: int) -> TorchVersion:
    return floor_for_v2(unit, index, macros.HEADER_ONLY_SINCE)


def _includes(unit: CppUnit, uses: Sequence[int]) -> Include:
    found = [include(unit, header, uses) for header in macros.HEADER_ONLY_HEADERS]
    by_place: dict[int, bytes] = {}
    for edit in (edit for one in found for edit in one.edits):
        earlier = by_place.get(edit.start, b"")
        # At the top of a file each brings a blank line, and one is enough.
        is_spaced = earlier.splitlines()[-1:] == [b""]
        earlier = b"".join(earlier.splitlines(keepends=True)[: -1 if is_spaced else None])
        by_place[edit.start] = earlier + (edit.text.lstrip(b"\r\n") if earlier else edit.text)
    edits = tuple(Edit.insert(*pair) for pair in by_place.items())
    return Include(edits, next((one.condition for one in found if one.condition), None))


def _finding(unit: CppUnit, parts: LegacyCall | V2Call, includes: Include) -> Finding:
    index = parts.call.name
    own = parts.macro.condition if isinstance(parts, LegacyCall) else None
    condition = ", and ".join(filter(None, (_CONDITION, own, includes.condition)))
    edits = Later(lambda: [*includes.edits, *header_only_edits(unit, parts)])
    head = unit.tokens.extent(range(index, parts.label.stop))
    return Finding(
        unit.tokens.span(index), _MESSAGE, Fix(edits, _floor(unit, index), condition), extent=head
    )

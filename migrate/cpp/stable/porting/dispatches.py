"""The dispatch macros, which become THO_DISPATCH_V2 as under the rule header-only-dispatch."""

from migrate.core.edit import Edit, EditSet
from migrate.core.finding import Refusal
from migrate.cpp.dispatch.editing.to_header_only import header_only_edits
from migrate.cpp.dispatch.legacy_call import LegacyCall
from migrate.cpp.dispatch.rules.header_only_dispatch import read_call, redefined_names
from migrate.cpp.dispatch.v2_call import V2Call
from migrate.cpp.model import macros
from migrate.cpp.stable.porting.draft import Draft
from migrate.cpp.stable.reading.source import Source


def check_dispatches(draft: Draft) -> None:
    """Count the dispatches of the old text, and block those that cannot be converted."""
    for index, call in _read_calls(draft.source).items():
        name = draft.source.tokens.name(index)
        if isinstance(call, Refusal):
            draft.block(range(index, index + 1), f"{name} is not ported: {call}")
        elif isinstance(call, LegacyCall) and call.macro.removed:
            reason = f"today's torch has no {name}; run `migrate repair --unsafe-fixes` first"
            draft.block(range(index, index + 1), reason, is_repairable=True)
        else:
            draft.counts["AT_DISPATCH"] += 1


def dispatch_edits(source: Source) -> list[Edit]:
    """Return the edits for as many dispatches as one pass can convert; none once all are."""
    chosen = EditSet()
    defines = set()
    for call in reversed(_read_calls(source).values()):
        assert not isinstance(call, Refusal), call
        # Each conversion aligns its macro's backslashes, so a macro takes one in a pass.
        define = call.call.define
        if define in defines:
            continue
        is_chosen = chosen.try_add(header_only_edits(source, call))
        if is_chosen and define:
            defines.add(define)
    return chosen.edits


def _read_calls(source: Source) -> dict[int, LegacyCall | V2Call | Refusal]:
    """Return the parts of each call of one of torch's dispatch macros, by the token of its name."""
    calls = {}
    for index in source.dispatches:
        name = source.tokens.name(index)
        is_convertible = name in macros.LEGACY or name == macros.V2
        if is_convertible and source.is_code(index) and not source.macros_named(name.encode()):
            calls[index] = read_call(source, index, redefined_names(source))
    return calls

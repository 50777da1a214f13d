"""Macros that torch has removed, and that did not just change their name."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Level, Refusal
from migrate.cpp.model.fixes import fix_at, level_at
from migrate.cpp.model.macros import LEGACY
from migrate.cpp.model.meaning import blank, joined, words_without
from migrate.cpp.model.names import doubt
from migrate.cpp.model.removed import ADVICE, RENAMED, modern_equivalent
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.model.uses import macro_uses
from migrate.cpp.repairs.case_type import CASE_TYPE, CONDITION, operands, written_out
from migrate.cpp.repairs.gone import gone_message, may_be_gone
from migrate.cpp.syntax.calls import Call, Calls, delimit


def invariant(unit: CppUnit) -> object:
    """The tokens, with each AT_PRIVATE_CASE_TYPE as torch expanded it."""
    words = words_without(unit, lambda header: False)
    for call in _case_types(unit).values():
        if isinstance(call, Call) and not isinstance(found := operands(unit, call), Refusal):
            dtype, scalar, _ = found
            blank(words, call.name, dtype.start)
            words[call.name] = b"case"
            words[dtype.stop], words[scalar.stop] = b": { using scalar_t =", b"; return"
            words[call.close] = words[call.close].replace(b")", b"( ) ; }")
    return joined(words)


def find(unit: CppUnit) -> Iterator[Finding]:
    target, case_types = unit.context.target, _case_types(unit)
    for use in macro_uses(unit, may_be_gone):
        if use.name in RENAMED or use.name in LEGACY or modern_equivalent(use.name):
            continue
        if (removal := use.removal(target)) is None or (level := use.level(target)) is None:
            continue
        message, fix = gone_message(use, removal), None
        if use.name in ADVICE:
            message = f"{message}; use {ADVICE[use.name]}"
        if use.token in case_types and level_at(unit, use.token, use.lacking) is Level.ERROR:
            if isinstance(edits := written_out(unit, case_types[use.token]), Refusal):
                message = f"{message}. {edits}"
            else:
                fix = fix_at(unit, use.token, edits, condition=doubt(unit, use.name) or CONDITION)
        yield Finding(use.span, message, fix, level, "use")


def _case_types(unit: CppUnit) -> Calls:
    names = filter(unit.is_use, unit.indices_of(CASE_TYPE.encode()))
    return delimit(unit.tokens, unit.directives, names)

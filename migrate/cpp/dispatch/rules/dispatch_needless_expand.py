"""AT_EXPAND around a single dtype, where it is noise, or around several, where it fails."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding
from migrate.cpp.dispatch.dtype_lists import single_dtype
from migrate.cpp.dispatch.invariants import v2_repair_invariant
from migrate.cpp.dispatch.v2_call import mistake_finding, v2_calls
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import has_bare_comma, is_wrapped, unwrapped

invariant = v2_repair_invariant


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        for argument in v2.dtypes:
            if not is_wrapped(unit.tokens.words, argument, b"AT_EXPAND"):
                continue
            if unit.definitions("AT_EXPAND"):  # then it is the project's own, and may do anything
                return
            inside = unwrapped(unit.tokens.words, argument, b"AT_EXPAND")
            holds_several = has_bare_comma(unit.tokens.words, inside)
            if holds_several:
                message = "AT_EXPAND takes one argument"
            elif single_dtype(unit.spelling(inside)):
                message = "a single dtype needs no AT_EXPAND"
            else:
                continue
            name_and_parentheses = (argument[0], argument[1], argument[-1])
            edits = [Edit.delete(*unit.tokens.span(index)) for index in name_and_parentheses]
            fix = fix_at(unit, v2.call.name, edits)
            span = unit.tokens.extent(argument)
            yield mistake_finding(unit, v2, span, message, fix, breaks=holds_several)

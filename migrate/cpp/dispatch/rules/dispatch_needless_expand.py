"""AT_EXPAND around a dtype, where it is noise, or around several, where it fails."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding
from migrate.core.lines import decode
from migrate.cpp.dispatch.dtype_lists import single_dtype
from migrate.cpp.dispatch.v2_call import (
    has_comma,
    is_wrapped,
    mistake,
    v2_calls,
)
from migrate.cpp.dispatch.v2_meaning import v2_meaning
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.unit import CppUnit

invariant = v2_meaning


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        for argument in (dtype for dtype in v2.dtypes if is_wrapped(unit, dtype, b"AT_EXPAND")):
            if unit.definitions("AT_EXPAND"):
                return
            inner = argument[2:-1]
            if are_several := has_comma(unit, inner):
                message = "AT_EXPAND takes one argument"
            elif single_dtype(decode(b"".join(unit.words(inner)))):
                message = "a single dtype needs no AT_EXPAND"
            else:
                continue
            edits = [Edit.delete(*unit.tokens.span(argument[at])) for at in (0, 1, -1)]
            fix = fix_at(unit, v2.call.name, edits)
            yield mistake(unit, v2, unit.tokens.extent(argument), message, fix, breaks=are_several)

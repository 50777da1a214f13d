"""A group that torch does not have, or that the project's oldest torch does not."""

import re
from collections.abc import Iterator

from migrate.core.catalogue import suggestion
from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix
from migrate.core.lines import decode
from migrate.cpp.dispatch.v2_call import (
    is_wrapped,
    mistake,
    v2_calls,
)
from migrate.cpp.dispatch.v2_meaning import v2_meaning
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import fix_at, level_at
from migrate.cpp.model.unit import CppUnit
from migrate.releases.reach import supported
from migrate.releases.sets import before, since

invariant = v2_meaning


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        for argument in v2.dtypes:
            inner = argument[2:-1] if is_wrapped(unit, argument, b"AT_EXPAND") else argument
            name = decode(b"".join(unit.words(inner)))
            if not re.fullmatch(r"AT_\w*TYPES\w*", name) or unit.definitions(name):
                continue
            if name.encode() in unit.parameters_at(inner.start):
                continue
            span = unit.tokens.extent(inner)
            if group := macros.GROUPS.get(name):
                lacking = since(macros.V2_SINCE) & before(group.since)
                if (level := level_at(unit, inner.start, lacking)) is not None:
                    oldest = min(supported(unit.context.target))
                    message = f"{name} needs torch {group.since}, and the project supports {oldest}"
                    yield Finding(span, message, None, level, extent=v2.extent)
            elif not unit.may_get_more(from_torch=False):
                advice, fix = _correction(unit, name, argument)
                yield mistake(unit, v2, span, f"torch has no group {name}; {advice}", fix)


def _correction(unit: CppUnit, name: str, argument: range) -> tuple[str, Fix | None]:
    """What to write for a guessed group: the dtypes of its legacy namesake, if it has one."""
    legacy = macros.LEGACY.get(name.replace("AT_", "AT_DISPATCH_", 1))
    if legacy is None or legacy.extras or legacy.removed:
        return suggestion(name, macros.GROUPS), None
    spelling, span = ", ".join(legacy.v2), unit.tokens.extent(argument)
    fix = fix_at(unit, argument.start, [Edit(*span, spelling.encode())])
    return f"write {spelling}", None if unit.tokens.comments_in(*span) else fix

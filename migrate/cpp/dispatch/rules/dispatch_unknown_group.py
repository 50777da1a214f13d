"""A group of dtypes that torch does not have, or that the project's oldest torch does not."""

import re
from collections.abc import Iterator

from migrate.core.catalogue import suggestion
from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix
from migrate.cpp.dispatch.invariants import v2_repair_invariant
from migrate.cpp.dispatch.v2_call import V2Call, mistake_finding, v2_calls
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import fix_at, level_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import unwrapped
from migrate.releases.reach import supported
from migrate.releases.sets import before, since

invariant = v2_repair_invariant

_LIKE_A_GROUP = re.compile(r"AT_\w*TYPES\w*")


def find(unit: CppUnit) -> Iterator[Finding]:
    for v2 in v2_calls(unit):
        for argument in v2.dtypes:
            if finding := _check_argument(unit, v2, argument):
                yield finding


def _check_argument(unit: CppUnit, v2: V2Call, argument: range) -> Finding | None:
    """Report an argument that is named like one of torch's groups, and that some torch lacks."""
    tokens = unwrapped(unit.tokens.words, argument, b"AT_EXPAND")
    name = unit.spelling(tokens)
    if not _LIKE_A_GROUP.fullmatch(name):
        return None
    if unit.definitions(name) or name.encode() in unit.parameters_at(tokens.start):
        return None
    if name in macros.GROUPS:
        return _too_new_group(unit, v2, tokens, name)
    if unit.has_unknown_headers:  # one of them may define it
        return None

    # A group that someone guessed at means the dtypes of its legacy namesake, if it has one.
    legacy = macros.legacy_namesake(name)
    if legacy is None or legacy.extras or legacy.removed:
        advice = suggestion(name, macros.GROUPS)
        fix = None
    else:
        replacement = ", ".join(legacy.v2)
        advice = f"write {replacement}"
        fix = _replace_argument(unit, argument, replacement)
    message = f"torch has no group {name}; {advice}"
    return mistake_finding(unit, v2, unit.tokens.extent(tokens), message, fix)


def _too_new_group(unit: CppUnit, v2: V2Call, tokens: range, name: str) -> Finding | None:
    """Report a real group, if it came later than V2 and a supported release lacks it."""
    arrival = macros.GROUPS[name].since
    level = level_at(unit, tokens.start, since(macros.V2_SINCE) & before(arrival))
    if level is None:
        return None
    oldest = min(supported(unit.context.target))
    message = f"{name} needs torch {arrival}, and the project supports {oldest}"
    return Finding(unit.tokens.extent(tokens), message, level=level, extent=v2.extent)


def _replace_argument(unit: CppUnit, argument: range, replacement: str) -> Fix | None:
    """Make the fix that replaces an argument, or None if that would lose a comment."""
    span = unit.tokens.extent(argument)
    if unit.tokens.comments_in(*span):
        return None
    condition = "those dtypes are meant, and no build defines the name"
    return fix_at(unit, argument.start, [Edit(*span, replacement.encode())], condition=condition)

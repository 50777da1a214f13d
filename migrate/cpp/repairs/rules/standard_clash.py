"""A global `lerp` on three floats, which <math.h> has too in the C++20 that torch builds with."""

import re
from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.cpp.model.fixes import level_at
from migrate.cpp.model.unit import CppUnit
from migrate.releases.toolchains import STANDARDS

# With a space between tokens: `float lerp ( float a , const float b , float )`.
_PARAMETER = rb"(?:const )?(?P=type)(?: const)?(?: \w+)?"
_SIGNATURE = re.compile(rb"(?P<type>float|double) lerp \( %s \)" % b" , ".join([_PARAMETER] * 3))
_LONGEST_SIGNATURE = 20  # tokens


def find(unit: CppUnit) -> Iterator[Finding]:
    for index in unit.tokens.indices_of(b"lerp"):
        if not _declares_clashing_lerp(unit, index):
            continue
        needing_cpp_20 = STANDARDS["17"].rejecting
        level = level_at(unit, index, needing_cpp_20)
        if level is None or unit.definitions("lerp"):
            continue
        # Without torch, or under an #if, the file may never be built as C++20.
        if not unit.mentions_torch or unit.directives.conditions_at(index):
            level = Level.NOTE
        message = "this lerp conflicts with that of C++20, which torch needs; rename it"
        yield Finding(unit.tokens.span(index), message, level=level)


def _declares_clashing_lerp(unit: CppUnit, index: int) -> bool:
    """Tell whether the `lerp` at a token is a global function with the standard's signature."""
    return_type = max(index - 1, 0)
    signature = b" ".join(unit.words(range(return_type, index + _LONGEST_SIGNATURE)))
    if not _SIGNATURE.match(signature):
        return False
    return unit.structure.is_global(unit.tokens.starts[index])

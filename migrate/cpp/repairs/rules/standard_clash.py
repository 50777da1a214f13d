"""A global `lerp` on three floats, which <math.h> has too in the C++20 that torch builds with."""

import re
from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.cpp.model.fixes import level_at
from migrate.cpp.model.unit import CppUnit
from migrate.releases.toolchains import STANDARDS

_PARAMETER = rb"(?:const )?\1(?: const)?(?: \w+)?"
_SIGNATURE = re.compile(rb"(float|double) lerp \( %s , %s , %s \)" % ((_PARAMETER,) * 3))
_LONGEST = 20  # tokens


def find(unit: CppUnit) -> Iterator[Finding]:
    for index in unit.indices_of(b"lerp"):
        ahead = b" ".join(unit.words(range(max(index - 1, 0), index + _LONGEST)))
        if not _SIGNATURE.match(ahead) or not unit.structure.is_global(unit.tokens.starts[index]):
            continue
        level = level_at(unit, index, STANDARDS["17"].rejecting)
        if level is None or unit.definitions("lerp"):
            continue
        message = "this lerp conflicts with that of C++20, which torch needs; rename it"
        is_certain = unit.mentions_torch and not unit.directives.conditions_at(index)
        yield Finding(unit.tokens.span(index), message, None, level if is_certain else Level.NOTE)

"""A pinned C++ standard that torch's headers reject. Nothing adds another, so it is raised."""

import re
from collections.abc import Iterator

from migrate.buildfiles.unit import BuildUnit, Exposure
from migrate.buildfiles.values import Value
from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding, Fix, Level
from migrate.core.version import ANY_TORCH
from migrate.releases.reach import supported
from migrate.releases.sets import before
from migrate.releases.toolchains import (
    CMAKE_PASSES_STANDARD_ON,
    STANDARD_FLAG,
    STANDARDS,
    standard_needed_by,
)

_SPELLINGS = "|".join(STANDARDS).encode()
_FLAG = re.compile(STANDARD_FLAG.pattern.encode())
_FEATURE = re.compile(rb"\b(?:cxx|cuda)_std_(?P<standard>%s)\b" % _SPELLINGS)
_ALONE = re.compile(
    rb"""(?<![^\s;"'=(])(?:(?:c|gnu)\+\+)?(?P<standard>%s)(?![^\s;"'])""" % _SPELLINGS
)
_SETTINGS = ("CMAKE_CXX_STANDARD", "CMAKE_CUDA_STANDARD", "CXX_STANDARD", "CUDA_STANDARD")


def invariant(unit: BuildUnit) -> object:
    """Every word, with any standard for any other."""
    standard = re.compile(rb"(?<![^\W_])(?:%s)\b" % _SPELLINGS)
    return [standard.sub(b"NN", statement).split() for statement in unit.statements]


def find(unit: BuildUnit) -> Iterator[Finding]:
    holders = unit.flows.into(_SETTINGS) | unit.feeding(rb"(?:std[=:](?:(?:c|gnu)\+\+)?|_std_)")
    seen = set()
    for value in unit.values:
        patterns = (_FLAG, _FEATURE, *([_ALONE] if value.name in holders else []))
        for pin in (pin for pattern in patterns for pin in value.matches(pattern)):
            if pin.end() not in seen and (finding := _finding(unit, value, pin)):
                seen.add(pin.end())
                yield finding


def _finding(unit: BuildUnit, value: Value, pin: re.Match[bytes]) -> Finding | None:
    standard, target = STANDARDS[pin["standard"].decode()], unit.context.target
    rejecting, reach = standard.rejecting, value.guard.reach
    if not (rejecting & reach.possible & supported(target) and unit.uses_torch):
        return None
    if (exposure := unit.exposure(value)) is Exposure.OUTRANKED:
        rejecting &= before(CMAKE_PASSES_STANDARD_ON)
    level = reach.level(rejecting, target, at_import=False)
    if exposure is Exposure.NONE or level is None:
        return None
    newest = max(rejecting & reach.possible & supported(target))
    span, needed = Span(*pin.span()), standard_needed_by(newest).year
    cause = f"torch {standard.rejected} and newer reject C++{pin['standard'].decode()}"
    if exposure is Exposure.OUTRANKED and level is not Level.ERROR:
        overruled = f"only from {CMAKE_PASSES_STANDARD_ON} on does linking torch overrule the pin"
        return Finding.note(span, f"{cause}, and {overruled}", "flag")
    if exposure is Exposure.UNKNOWN or level is not Level.ERROR:
        advice = f"if this is used on torch's headers, raise it to {needed}"
        return Finding.note(span, f"{cause}; {advice}", "flag")
    condition = f"your compilers, and the project's own code, take C++{needed}"
    fix = Fix.of([Edit(*pin.span("standard"), b"%d" % needed)], ANY_TORCH, condition)
    return Finding(span, f"{cause}; raise it to {needed}", fix, Level.ERROR, "flag")

"""A build file pins a C++ standard that torch's headers reject.

The fix raises the pin. It cannot drop it, since nothing else would then ask for a newer standard.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from migrate.buildfiles.unit import BuildUnit, Exposure
from migrate.buildfiles.values import Value
from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding, Fix, Level
from migrate.core.version import ANY_TORCH
from migrate.project.surroundings import uses_only_stable_headers
from migrate.project.unit import per_unit
from migrate.releases.reach import supported
from migrate.releases.sets import before
from migrate.releases.toolchains import (
    CMAKE_PASSES_STANDARD_ON,
    STABLE_STANDARD,
    STANDARD_FLAG,
    STANDARDS,
    standard_needed_by,
)

_SPELLINGS = "|".join(STANDARDS).encode()
_ANY_STANDARD = re.compile(rb"(?<![^\W_])(?:%s)\b" % _SPELLINGS)  # as in c++14 or std_14
# The three ways to write a pin: `-std=c++14`, `cxx_std_14`, and a whole word `14` or `c++14`.
_FLAG = re.compile(STANDARD_FLAG.pattern.encode())
_FEATURE = re.compile(rb"\b(?:cxx|cuda)_std_(?P<standard>%s)\b" % _SPELLINGS)
_BARE_STANDARD = re.compile(
    rb"""
    (?<![^\s;"'=(])  # at the start of a word
    (?:(?:c|gnu)\+\+)? (?P<standard>%s)
    (?![^\s;"'])     # and up to its end
    """
    % _SPELLINGS,
    re.VERBOSE,
)
# A bare one is a pin only if it ends up in one of these, or as in `-std=c++${STD}`.
_CMAKE_SETTINGS = ("CMAKE_CXX_STANDARD", "CMAKE_CUDA_STANDARD", "CXX_STANDARD", "CUDA_STANDARD")
_BEFORE_A_STANDARD = rb"(?:std[=: ](?:(?:c|gnu)\+\+)?|_std_)"


def find(unit: BuildUnit) -> Iterator[Finding]:
    standard_variables = unit.flows.with_inputs(_CMAKE_SETTINGS)
    standard_variables |= unit.variables_after(_BEFORE_A_STANDARD)
    reported_ends = set()  # two patterns can match one pin, and two values can share it
    for value in unit.values:
        pins = [*value.matches(_FLAG), *value.matches(_FEATURE), *_after_an_option(value)]
        if value.name in standard_variables:
            pins += value.matches(_BARE_STANDARD)
        for pin in pins:
            if pin.end() in reported_ends:
                continue
            if finding := _check_pin(unit, value, pin):
                reported_ends.add(pin.end())
                yield finding


def invariant(unit: BuildUnit) -> object:
    """Return the words of each statement, with all standards made equal."""
    return [_ANY_STANDARD.sub(b"NN", statement).split() for statement in unit.statements]


def _after_an_option(value: Value) -> Iterator[re.Match[bytes]]:
    """Yield the standard in each `-std c++14`, whose two words may be two arguments in CMake."""
    for option, word in pairwise(value.words):
        if value.file_text[option.start : option.end] not in (b"-std", b"--std"):
            continue
        if pin := _BARE_STANDARD.match(value.file_text, word.start, word.end):
            yield pin


@per_unit
def _uses_only_stable_headers(unit: BuildUnit) -> bool:
    return uses_only_stable_headers(unit.context)


def _check_pin(unit: BuildUnit, value: Value, pin: re.Match[bytes]) -> Finding | None:
    """Return the finding for a pin in `value`, or None if it harms no supported release."""
    spelling = pin["standard"].decode()
    standard = STANDARDS[spelling]
    target = unit.context.target
    reach = value.guard.reach  # the releases that get past the conditions around the pin
    failing = standard.rejecting & reach.possible & supported(target)
    if not failing or not unit.uses_torch:
        return None
    if standard.year >= STABLE_STANDARD and _uses_only_stable_headers(unit):
        return None
    exposure = unit.exposure(value)
    if exposure is Exposure.NONE:  # torch's headers are not compiled under it
        return None
    if exposure is Exposure.OUTRANKED:  # a newer torch replaces it with its own standard
        failing &= before(CMAKE_PASSES_STANDARD_ON)
    level = reach.level(failing, target, at_import=False)
    if level is None:
        return None

    span = Span(*pin.span())
    cause = f"torch {standard.rejected} and newer reject C++{spelling}"
    needed = standard_needed_by(max(failing)).year
    if exposure is Exposure.OUTRANKED and level is not Level.ERROR:
        overruled = f"only from {CMAKE_PASSES_STANDARD_ON} on does linking torch overrule the pin"
        return Finding.note(span, f"{cause}, and {overruled}", subject="flag")
    if exposure is Exposure.UNKNOWN or level is not Level.ERROR:
        advice = f"if this is used on torch's headers, raise it to {needed}"
        return Finding.note(span, f"{cause}; {advice}", subject="flag")
    edit = Edit(pin.start("standard"), pin.end("standard"), str(needed).encode())
    condition = f"your compilers, and the project's own code, take C++{needed}"
    fix = Fix.of([edit], ANY_TORCH, condition)
    return Finding(span, f"{cause}; raise it to {needed}", fix, Level.ERROR, subject="flag")

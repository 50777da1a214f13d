"""A flag such as `-std=c++14`, which wins over the standard that torch's headers need."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix, Level
from migrate.core.version import ANY_TORCH
from migrate.py.build import flags
from migrate.py.build.destinations import builds_that_alone_read
from migrate.py.build.flag_lists import flattened_without, previous_item, remove_items, text_of
from migrate.py.build.torch_headers import (
    flags_for_torch_headers,
    gets_standard_from_torch,
    needs_only_stable_headers,
)
from migrate.py.model.unit import PyUnit
from migrate.releases.reach import Reach, supported
from migrate.releases.toolchains import (
    STABLE_STANDARD,
    STANDARD_FLAG,
    STANDARDS,
    standard_needed_by,
    standard_picked_by,
)

_SPELLINGS = "|".join(STANDARDS)
_BEFORE_PLACEHOLDER = r"std[=:](?:(?:c|gnu)\+\+)?"  # as in f"-std={a}" or f"-std=c++{a}"
_PLACEHOLDER_VALUE = re.compile(rf"(?:(?:c|gnu)\+\+)?(?P<standard>{_SPELLINGS})")  # 14, or c++14
_ANY_STANDARD = re.compile(rf"(?:^|(?<=\+\+))(?:{_SPELLINGS})\b")  # the 14 in any of those


class _Pin(NamedTuple):
    """One choice of a C++ standard."""

    flag: ast.Constant
    literal: ast.Constant  # that spells the standard: the flag, or a value that is put into it
    spelling: str  # such as "14" or "1z"


def find(unit: PyUnit) -> Iterator[Finding]:
    for pin in _pins(unit):
        if finding := _check(unit, pin):
            yield finding


def invariant(unit: PyUnit) -> object:
    """Return what a fix must leave equal: the module, whichever standards it pins, if any."""

    def is_pin(item: ast.expr) -> bool:
        return bool(STANDARD_FLAG.fullmatch(text_of(item)))

    def blank_out_standard(node: ast.AST) -> list[object] | None:
        text, count = _ANY_STANDARD.subn("NN", text_of(node))
        return [text] if count else None

    return flattened_without(unit, is_pin, blank_out_standard)


def _pins(unit: PyUnit) -> Iterator[_Pin]:
    """Yield each C++ standard that a flag, or a string that may be one, asks for."""
    for flag in dict.fromkeys([*flags.untraced_strings(unit), *flags.flag_strings(unit)]):
        if match := STANDARD_FLAG.search(text_of(flag)):
            yield _Pin(flag, flag, match["standard"])
        match = _PLACEHOLDER_VALUE.fullmatch(text_of(flag))
        if match and text_of(previous_item(unit, flag)) in ("-std", "--std"):
            yield _Pin(flag, flag, match["standard"])
        for placeholder in flags.placeholders_after(unit, flag, _BEFORE_PLACEHOLDER):
            for filling in flags.fillings(unit, placeholder):
                if match := _PLACEHOLDER_VALUE.fullmatch(text_of(filling.constant)):
                    yield _Pin(flag, filling.constant, match["standard"])


def _check(unit: PyUnit, pin: _Pin) -> Finding | None:
    """Return the finding for a pin, or None if no release that reaches it rejects it."""
    standard = STANDARDS[pin.spelling]
    target = unit.context.target
    of_flag = flags.reach_of_flag(unit, pin.flag)
    of_literal = flags.reach_of_flag(unit, pin.literal)
    reach = Reach(of_flag.possible & of_literal.possible, of_flag.certain & of_literal.certain)
    level = reach.level(standard.rejecting, target, at_import=False)
    if level is None:
        return None
    if standard.year >= STABLE_STANDARD and needs_only_stable_headers(unit, pin.flag):
        return None

    span = unit.span(pin.flag)
    needed = standard_needed_by(max(reach.possible & supported(target))).year
    cause = f"torch {standard.rejected} and newer reject C++{pin.spelling}"
    if level is not Level.ERROR or pin.flag not in flags_for_torch_headers(unit):
        advice = f"if this is used on torch's headers, raise it to {needed}"
        return Finding.note(span, f"{cause}; {advice}", "flag")
    if edit := _removal(unit, pin.literal):
        picked = standard_picked_by(max(reach.possible & supported(target))).year
        # Only a compiler can tell: under C++20, `std::lerp` silently wins over a project's own.
        doubt = f"the project's own code means the same in C++{picked}"
        removal = Fix.of([edit], reach.floor_for(standard.supplied or ANY_TORCH), doubt)
        return Finding(span, f"{cause}, and pick their own standard", removal, level, "flag")
    fix = _raise_to(unit, pin, needed)
    return Finding(span, f"{cause}; raise it to {needed}", fix, level, "flag")


def _removal(unit: PyUnit, literal: ast.Constant) -> Edit | None:
    """Remove a flag that only builders read, if torch then puts its own standard in its place."""
    flag = STANDARD_FLAG.fullmatch(text_of(literal))
    if flag is None or flag["dialect"] != "c":  # torch's own would turn GNU's extensions off
        return None
    builds = builds_that_alone_read(unit, literal)
    if not builds or not all(gets_standard_from_torch(unit, build) for build in builds):
        return None
    return remove_items(unit, literal, literal)


def _raise_to(unit: PyUnit, pin: _Pin, year: int) -> Fix | None:
    """Return the unsafe fix that pins a later standard, if the old one is written just once."""
    # It stands after `++`, or on its own.
    written = re.compile(rb"(?:(?<=\+\+)|(?<![\w+]))%s\b" % pin.spelling.encode())
    places = list(written.finditer(unit.text, *unit.span(pin.literal)))
    if len(places) != 1:
        return None
    condition = f"your compilers, and all that this flag is used on, take C++{year}"
    return Fix.of([Edit(*places[0].span(), b"%d" % year)], ANY_TORCH, condition)

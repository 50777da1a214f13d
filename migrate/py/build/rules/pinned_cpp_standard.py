"""A pinned C++ standard wins over the one that torch's headers need."""

import ast
import re
from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix, Level
from migrate.core.version import ANY_TORCH
from migrate.py.build import flags
from migrate.py.build.destinations import sole_builders
from migrate.py.build.lists import removal, text_of, without
from migrate.py.model.unit import PyUnit
from migrate.releases.reach import Reach, supported
from migrate.releases.toolchains import STANDARD_FLAG, STANDARDS, standard_needed_by

_SPELLINGS = "|".join(STANDARDS)
_ALONE = re.compile(rf"(?:(?:c|gnu)\+\+)?(?P<standard>{_SPELLINGS})")
_BEFORE_A_HOLE = r"std[=:](?:(?:c|gnu)\+\+)?"


def invariant(unit: PyUnit) -> object:
    """The module without the whole pins in its lists, and with any standard for any other."""

    def any_standard(node: ast.AST) -> list[object] | None:
        text, count = re.subn(rf"(?:^|(?<=\+\+))(?:{_SPELLINGS})\b", "NN", text_of(node))
        return [text] if count else None

    return without(unit, lambda item: bool(STANDARD_FLAG.fullmatch(text_of(item))), any_standard)


def find(unit: PyUnit) -> Iterator[Finding]:
    for string in dict.fromkeys([*flags.untraced_strings(unit), *flags.flag_strings(unit)]):
        if pin := STANDARD_FLAG.search(text_of(string)):
            yield from _finding(unit, string, string, pin["standard"])
        for hole in flags.holes(unit, string, _BEFORE_A_HOLE):
            for value, _ in flags.fillings(unit, hole):
                if pin := _ALONE.fullmatch(text_of(value)):
                    yield from _finding(unit, string, value, pin["standard"])


def _finding(
    unit: PyUnit, flag: ast.Constant, node: ast.Constant, spelling: str
) -> Iterator[Finding]:
    """`node` spells the standard, in the flag itself or as a value that is put into it."""
    standard, target, span = STANDARDS[spelling], unit.context.target, unit.span(flag)
    reaches = flags.reach_of_flag(unit, flag), flags.reach_of_flag(unit, node)
    reach = Reach(*(mine & theirs for mine, theirs in zip(*reaches, strict=True)))
    if (level := reach.level(standard.rejecting, target, at_import=False)) is None:
        return
    needed = standard_needed_by(max(reach.possible & supported(target))).year
    cause = f"torch {standard.rejected} and newer reject C++{spelling}"
    if level is not Level.ERROR or flag not in flags.strings_for_torch(unit):
        advice = f"if this is used on torch's headers, raise it to {needed}"
        yield Finding.note(span, f"{cause}; {advice}", "flag")
    elif edit := _safe_removal(unit, node):
        fix = Fix.of([edit], reach.floor_for(standard.supplied or ANY_TORCH))
        yield Finding(span, f"{cause}, and pick their own standard", fix, level, "flag")
    else:
        written = re.compile(rb"(?:(?<=\+\+)|(?<![\w+]))%s\b" % spelling.encode())
        places = written.finditer(unit.text, *unit.span(node))
        edits = [Edit(*place.span(), b"%d" % needed) for place in places]
        condition = f"your compilers, and all that this flag is used on, take C++{needed}"
        raising = Fix.of(edits, ANY_TORCH, condition) if len(edits) == 1 else None
        yield Finding(span, f"{cause}; raise it to {needed}", raising, level, "flag")


def _safe_removal(unit: PyUnit, node: ast.Constant) -> Edit | None:
    """torch puts its own standard in the place of a flag that only its builders read."""
    flag = STANDARD_FLAG.fullmatch(text_of(node))
    builds = sole_builders(unit, node) if flag and flag["dialect"] == "c" else None
    is_supplied = builds and all(flags.gets_a_standard(unit, build) for build in builds)
    return removal(unit, node, node) if is_supplied else None

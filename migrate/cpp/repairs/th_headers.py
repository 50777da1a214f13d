"""Replacing a TH or THC header with the includes that the file needs."""

import re
from collections.abc import Collection

from migrate.core.edit import Edit, Span
from migrate.core.finding import Fix
from migrate.core.lines import decode
from migrate.core.version import TorchVersion
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.removed import BROUGHT_IN, TH_REMOVED, moved_header
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import Directive

_SINCE = TorchVersion(1, 1)
_UMBRELLAS = ("TH/TH.h", "THC/THC.h", "THC/THCGeneral.h")
_TH_NAME = rb"\bTHC?([A-Z][a-z]|_[A-Za-z])"
_CUDA_RUNTIME = "cuda_runtime.h"
_EVERYTHING_CUDA = "ATen/cuda/CUDAContext.h"
_SAME_AS = {"assert.h": "cassert", "stdio.h": "cstdio"}


class Replacer:
    """It remembers what its earlier fixes include, so that a later one does not repeat that."""

    def __init__(self, unit: CppUnit) -> None:
        self._unit = unit
        self._supplied: set[tuple[object, str]] = set()

    def fix(self, include: Directive, span: Span) -> Fix | None:
        branches = self._unit.directives.branches_at(include.first)
        needed = _needed(self._unit, include)
        needed = [header for header in needed if (branches, header) not in self._supplied]
        self._supplied.update((branches, header) for header in needed)
        return _fix(self._unit, include, span, needed)


def lost_headers(unit: CppUnit) -> list[str]:
    """The headers that TH brought in, and that the file uses and does not include."""
    return _lacking(unit, _used(unit), unit.included)


def _fix(unit: CppUnit, include: Directive, span: Span, needed: list[str]) -> Fix | None:
    lines = unit.lines
    if needed:
        separator = lines.newline(span.start) + lines.indent(span.start)
        edit = Edit(*span, separator.join(b"#include <%s>" % name.encode() for name in needed))
    elif comments := unit.tokens.comments_in(span.end, include.end):
        edit = Edit.delete(span.start, comments[0].start)
    else:
        edit = lines.paragraph_removal(span)
    # On an older torch, the header may still be what declares a TH name here or in an includer.
    names = (at for at in unit.tokens.starting_with(b"TH") if unit.is_use(at))
    is_relied_on = (
        unit.is_header
        or decode(include.header) not in _UMBRELLAS
        or any(
            re.match(_TH_NAME, unit.tokens.word(at)) or unit.tokens.is_pasted(at) for at in names
        )
        or unit.headers.mention(_TH_NAME)
    )
    return fix_at(unit, include.first, [edit], TH_REMOVED if is_relied_on else _SINCE)


def _needed(unit: CppUnit, include: Directive) -> list[str]:
    """The headers that must take the place of `include`."""
    used = _used(unit)
    if include.header.startswith(b"THC/") and unit.is_header:
        used.append(_CUDA_RUNTIME)  # for the files that include this one
    around = set(unit.directives.branches_at(include.first))
    first_code = next(
        (at for at in range(len(unit.tokens)) if not unit.directives.containing(at)), 0
    )
    present = {
        decode(line.header)
        for line in unit.directives.between(0, max(first_code, include.first))
        if set(unit.directives.branches_at(line.first)) <= around
    }
    return _lacking(unit, used, present)


def _used(unit: CppUnit) -> list[str]:
    words = set(unit.tokens.words)
    return [header for names, header in BROUGHT_IN.items() if any(map(names.fullmatch, words))]


def _lacking(unit: CppUnit, used: list[str], included: Collection[str]) -> list[str]:
    present = {moved_header(name) or _SAME_AS.get(name, name) for name in included}
    if unit.context.path.suffix == ".cu":  # nvcc includes it by itself
        present.add(_CUDA_RUNTIME)
    lacking = [name for name in dict.fromkeys(used) if name not in present]
    if _EVERYTHING_CUDA in present:
        return []
    return [_EVERYTHING_CUDA] if _EVERYTHING_CUDA in lacking else lacking

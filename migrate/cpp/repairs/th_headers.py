"""Replacing a header of TH or THC, torch's old C libraries, with the includes that the file needs.

Those headers also brought in others, such as cuda_runtime.h, which files came to rely on.
"""

import re
from collections.abc import Collection

from migrate.core.edit import Edit, Span
from migrate.core.finding import Fix
from migrate.core.lines import decode
from migrate.core.version import TorchVersion
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.removed import BROUGHT_IN_BY_TH, TH_REMOVED, moved_header
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import Branch, Directive

_REPLACEMENTS_SINCE = TorchVersion(1, 1)
# Files include these out of habit. Any other header of TH's was included for what it declares.
_UMBRELLA_HEADERS = ("TH/TH.h", "THC/THC.h", "THC/THCGeneral.h")
_TH_NAME = rb"\bTHC?([A-Z][a-z]|_[A-Za-z])"  # such as THError, THCState and TH_CONCAT
_CUDA_RUNTIME = "cuda_runtime.h"
_ALL_OF_CUDA = "ATen/cuda/CUDAContext.h"  # it brings in every other header that TH did
_CPP_NAMES_OF_C_HEADERS = {"assert.h": "cassert", "stdio.h": "cstdio"}


class ThHeaderReplacer:
    """Makes the fixes for one file's TH includes, in order. No two of them add the same header."""

    def __init__(self, unit: CppUnit) -> None:
        self._unit = unit
        self._added: dict[tuple[Branch, ...], set[str]] = {}  # by the #if branches around them

    def fix(self, include: Directive, span: Span) -> Fix | None:
        """Make the fix that replaces or removes an include, whose text is at `span`."""
        unit = self._unit
        added = self._added.setdefault(unit.directives.branches_at(include.first), set())
        headers = [header for header in _replacements(unit, include) if header not in added]
        added.update(headers)
        needs = TH_REMOVED if _may_supply_th_names(unit, include) else _REPLACEMENTS_SINCE
        return fix_at(unit, include.first, [_replace(unit, include, span, headers)], needs)


def lost_headers(unit: CppUnit) -> list[str]:
    """Return the headers that TH brought in, and that the file uses and does not include."""
    return _not_yet_included(unit, _headers_relied_on(unit), unit.included)


def _replace(unit: CppUnit, include: Directive, span: Span, headers: list[str]) -> Edit:
    """Write includes of `headers` in place of an include. A comment on its line stays."""
    if headers:
        separator = unit.lines.newline(span.start) + unit.lines.indent(span.start)
        return Edit(*span, separator.join(b"#include <%s>" % name.encode() for name in headers))
    if comments := unit.tokens.comments_in(span.end, include.end):
        return Edit.delete(span.start, comments[0].start)
    return unit.lines.paragraph_removal(span)


def _may_supply_th_names(unit: CppUnit, include: Directive) -> bool:
    """Tell whether an older torch may still need a TH include, for this file or for an includer."""
    if unit.is_header or decode(include.header) not in _UMBRELLA_HEADERS:
        return True
    for index in unit.tokens.starting_with(b"TH"):
        may_be_th_name = re.match(_TH_NAME, unit.tokens.word(index)) or unit.tokens.is_pasted(index)
        if may_be_th_name and unit.is_use(index):
            return True
    return unit.headers.mention(_TH_NAME)


def _replacements(unit: CppUnit, include: Directive) -> list[str]:
    """Return the headers that must take the place of a TH include."""
    needed = _headers_relied_on(unit)
    if include.header.startswith(b"THC/") and unit.is_header:
        needed.append(_CUDA_RUNTIME)  # for the files that include this one

    # Another include serves if it comes before the code, and under no #if that this one is not.
    branches = set(unit.directives.branches_at(include.first))
    in_time = unit.directives.between(0, max(_first_token_of_code(unit), include.first))
    included = set()
    for directive in in_time:
        if branches.issuperset(unit.directives.branches_at(directive.first)):
            included.add(decode(directive.header))
    return _not_yet_included(unit, needed, included)


def _first_token_of_code(unit: CppUnit) -> int:
    """Return the index of the first token outside a directive, or 0 if there is none."""
    for index in range(len(unit.tokens)):
        if not unit.directives.containing(index):
            return index
    return 0


def _headers_relied_on(unit: CppUnit) -> list[str]:
    """Return the headers that TH brought in, and whose names the file uses."""
    words = set(unit.tokens.words)
    headers = []
    for names, header in BROUGHT_IN_BY_TH.items():
        if any(names.fullmatch(word) for word in words):
            headers.append(header)
    return headers


def _not_yet_included(unit: CppUnit, needed: list[str], included: Collection[str]) -> list[str]:
    """Return the fewest headers that supply those which are `needed`, given those `included`."""
    present = {moved_header(name) or _CPP_NAMES_OF_C_HEADERS.get(name, name) for name in included}
    if _ALL_OF_CUDA in present:
        return []
    if _ALL_OF_CUDA in needed:
        return [_ALL_OF_CUDA]
    if unit.context.path.suffix == ".cu":  # nvcc includes it by itself
        present.add(_CUDA_RUNTIME)
    return [name for name in dict.fromkeys(needed) if name not in present]

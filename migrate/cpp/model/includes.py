"""Adding one of torch's headers, where the source shows that the compiler will find it."""

from collections.abc import Sequence
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.lines import decode
from migrate.cpp.model.file_scope import doubt_about_file
from migrate.cpp.model.placement import Placement
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import Condition
from migrate.project.includes import is_torch_header
from migrate.project.surroundings import scripts_containing

_CUDA_HEADER_PREFIXES = ("ATen/cuda/", "c10/cuda/", "THC/", "cuda.h", "cuda_runtime")
_STABLE_ABI_MACROS = (b"TORCH_TARGET_VERSION", b"TORCH_STABLE_ONLY")
_SIGN_OF_THE_STABLE_ABI = b"|".join(
    [b"torch/headeronly/", b"torch/csrc/stable/", *_STABLE_ABI_MACROS]
)
_MOST_CASE_SPLITS = 6


class IncludePlan(NamedTuple):
    """How to make a header visible. It has no edits if the header is there already."""

    edits: tuple[Edit, ...] = ()
    condition: str | None = None  # what must hold, where the source does not show it


def plan_include(
    unit: CppUnit, header: str, uses: Sequence[int], *, beside: str = ""
) -> IncludePlan:
    """Plan the include that makes `header` visible at the token indices `uses`.

    The line goes at file scope, before the first use, under no #if that a use is not under, and
    next to the header `beside` if it can.
    """
    placement = Placement(unit, header, uses)
    if placement.is_already_included():
        return IncludePlan()

    needs_cuda = "/cuda/" in header and unit.context.path.suffix not in (".cu", ".cuh")
    builds_with_header = [
        frozenset(placement.conditions_at(index))
        for index in _tokens_that_need_torch(unit, header, uses, needs_cuda=needs_cuda)
    ]
    may_be_too_early = placement.may_precede_an_includers_setting(beside)
    overtaking = None  # the best of the places that come before a setting
    for place in placement.places(beside):
        conditions = frozenset(placement.conditions_at(place.token))
        if not _implies_one_of(conditions, builds_with_header, _MOST_CASE_SPLITS):
            continue
        if placement.setting_below(place, beside) or may_be_too_early:
            overtaking = overtaking or place
            continue
        if not place.is_certain:
            return IncludePlan((place.edit,), "the template keeps the new #include on its own line")
        return IncludePlan((place.edit,), doubt_about_file(unit))

    if overtaking:
        return IncludePlan((overtaking.edit,), "nothing below the new #include configures torch")
    best_place = next(placement.places(beside))
    library = "CUDA" if needs_cuda else "torch"
    condition = f"every build that reads this file has the headers of {library}"
    return IncludePlan((best_place.edit,), condition)


def _tokens_that_need_torch(
    unit: CppUnit, header: str, uses: Sequence[int], *, needs_cuda: bool
) -> list[int]:
    """Return tokens that only a build with torch's headers, or with CUDA's, can compile."""
    tokens = []
    for use in uses:
        define = unit.directives.containing(use)
        if define is None:
            tokens.append(use)
            continue
        # A #define may also be read where there is no torch. Only its expansions count.
        for expansion in unit.uses_of(define.name):
            if not unit.directives.containing(expansion):
                tokens.append(expansion)
    if _may_be_in_a_stable_build(unit, header):
        return tokens
    return tokens + _includes_of_torch(unit, needs_cuda=needs_cuda)


def _may_be_in_a_stable_build(unit: CppUnit, header: str) -> bool:
    """Tell whether a file may be built for the stable ABI, where including `header` is an error."""
    if header.startswith("torch/headeronly/"):
        return False
    if any(name.startswith("ATen/") for name in unit.included):
        return False
    if unit.is_compiled_with(_SIGN_OF_THE_STABLE_ABI):
        return True
    return any(scripts_containing(unit.context, macro) for macro in _STABLE_ABI_MACROS)


def _includes_of_torch(unit: CppUnit, *, needs_cuda: bool) -> list[int]:
    """Return the first token of each include that brings in torch, or its CUDA part."""
    is_wanted = _is_cuda_header if needs_cuda else is_torch_header
    names = {include.first: decode(include.header) for include in unit.directives.includes}
    includes = [index for index, name in names.items() if is_wanted(name)]
    # The project's headers are read only if they can tell more than the file does.
    if any(not unit.directives.conditions_at(index) for index in includes):
        return includes
    for index, name in names.items():
        if any(is_wanted(inner) for inner in unit.headers.always_included_through(name)):
            includes.append(index)
    return includes


def _is_cuda_header(name: str) -> bool:
    return name.startswith(_CUDA_HEADER_PREFIXES)


def _implies_one_of(
    known: frozenset[Condition], alternatives: list[frozenset[Condition]], splits_left: int
) -> bool:
    """Tell whether each build that meets the `known` conditions meets all of some alternative.

    One alternative may need `#ifdef A`, and another its #else. Then both cases are tried in turn.
    """
    ruled_out = {condition.opposite() for condition in known}
    undecided: set[Condition] = set()
    for alternative in alternatives:
        if not alternative.isdisjoint(ruled_out):
            continue
        if alternative <= known:
            return True
        undecided |= alternative - known

    needed_both_ways = [condition for condition in undecided if condition.opposite() in undecided]
    if not needed_both_ways or splits_left == 0:
        return False
    pivot = min(needed_both_ways)
    cases = (known | {pivot}, known | {pivot.opposite()})
    return all(_implies_one_of(case, alternatives, splits_left - 1) for case in cases)

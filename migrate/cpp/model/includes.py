"""Adding one of torch's headers, where the source shows that the compiler will find it."""

from collections.abc import Sequence
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.lines import decode
from migrate.cpp.model.placement import TORCH_FOLDERS, Placement
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.records import Condition

_MOST_SPLITS = 6


class Include(NamedTuple):
    edits: tuple[Edit, ...] = ()
    condition: str | None = None  # what must hold, where the source does not show it


def include(
    unit: CppUnit, header: str, uses: Sequence[int], beside: str = "", only_macros: bool = False
) -> Include:
    """What makes `header` visible at the token indices `uses`, next to `beside` if it can.

    The line goes at file scope, before the first use, under no #if that a use is not under. A
    header that has `only_macros` does no harm inside a namespace or a function.
    """
    placement = Placement(unit, header, uses)
    if any(line.header == header.encode() and placement.serves(line) for line in placement.earlier):
        return Include()
    needs_cuda = "/cuda/" in header and unit.context.path.suffix not in (".cu", ".cuh")
    # A header that only defines a macro may also be read where there is no torch.
    in_code = [use for use in uses if not (unit.is_header and unit.directives.containing(use))]
    witnesses = [
        frozenset(placement.conditions_at(index))
        for index in (*in_code, *_includes_of_torch(unit, needs_cuda))
    ]
    for token, edit in placement.places(beside):
        if _is_implied(frozenset(placement.conditions_at(token)), witnesses, _MOST_SPLITS):
            is_misplaced = _may_be_fragment(unit) and not only_macros
            return Include((edit,), "this file is included at file scope" if is_misplaced else None)
    library = "CUDA" if needs_cuda else "torch"
    condition = f"every build that reads this file has the headers of {library}"
    return Include((next(placement.places(beside)).edit,), condition)


def _includes_of_torch(unit: CppUnit, needs_cuda: bool) -> list[int]:
    """The includes that bring in torch, or with `needs_cuda`, its CUDA part."""

    def is_torchs(name: str) -> bool:
        if needs_cuda:
            return name.startswith(("ATen/cuda/", "c10/cuda/", "THC/", "cuda.h", "cuda_runtime"))
        return name.encode().startswith((*TORCH_FOLDERS, b"TH/", b"THC/"))

    names = {line.first: decode(line.header) for line in unit.directives if line.header}
    # The project's headers are read only if they can tell more than the file does.
    direct = [index for index, name in names.items() if is_torchs(name)]
    if any(not unit.directives.conditions_at(index) for index in direct):
        return direct
    through = unit.headers.always_included_by
    return direct + [at for at, name in names.items() if any(map(is_torchs, through(name)))]


def _is_implied(
    known: frozenset[Condition], witnesses: list[frozenset[Condition]], splits: int
) -> bool:
    """Whether each build that meets the conditions `known` meets those of some witness."""
    ruled_out = {_opposite(condition) for condition in known}
    open_ones = [witness - known for witness in witnesses if witness.isdisjoint(ruled_out)]
    if not all(open_ones):
        return True
    mentioned = frozenset().union(*open_ones)
    pivot = min((part for part in mentioned if _opposite(part) in mentioned), default=None)
    if pivot is None or not splits:
        return False
    return all(
        _is_implied(known | {side}, witnesses, splits - 1) for side in (pivot, _opposite(pivot))
    )


def _opposite(condition: Condition) -> Condition:
    return condition._replace(must_pass=not condition.must_pass)


def _may_be_fragment(unit: CppUnit) -> bool:
    """Whether the file may be made for inclusion in the middle of another."""
    is_once = any(line.words == (b"pragma", b"once") for line in unit.directives)
    return unit.is_header and not (unit.included or unit.directives.guard or is_once)

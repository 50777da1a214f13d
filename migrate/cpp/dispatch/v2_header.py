"""Where AT_DISPATCH_V2 can be written, and the include that it needs."""

from collections.abc import Sequence

from migrate.core.version import TorchVersion
from migrate.cpp.model import macros
from migrate.cpp.model.includes import Include, include
from migrate.cpp.model.unit import CppUnit
from migrate.releases.reach import supported


def floor_for_v2(unit: CppUnit, index: int, first: TorchVersion = macros.V2_SINCE) -> TorchVersion:
    """The floor that a project needs to write V2 at a token, or a form that came in `first`."""
    reach = unit.reach(index)
    # Code that is switched off may be switched on again.
    is_off = not reach.possible & supported(unit.context.target)
    return first if is_off else reach.floor_for(first)


def is_fallback(unit: CppUnit, index: int) -> bool:
    """Whether the token is in a branch for a torch without V2, or may be."""
    return unit.reach(index).is_fallback(macros.V2_SINCE, unit.context.target)


def can_have_v2(unit: CppUnit, index: int) -> bool:
    is_held_back = unit.context.target.blocker(floor_for_v2(unit, index))
    return not is_held_back and not is_fallback(unit, index)


def v2_include(unit: CppUnit, uses: Sequence[int]) -> Include:
    return include(unit, macros.V2_HEADER, uses, beside="ATen/Dispatch.h", only_macros=True)

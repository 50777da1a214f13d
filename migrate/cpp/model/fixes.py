"""The level of a finding, and which torch and which condition its fix needs."""

from collections.abc import Iterable

from migrate.core.edit import Edit
from migrate.core.finding import Fix, Level
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.cpp.model.evidence import Swap, doubt_about_edits
from migrate.cpp.model.reach import reach_at
from migrate.cpp.model.unit import CppUnit
from migrate.releases.reach import supported
from migrate.releases.sets import NEWEST, Releases, since

_NO_SWAP = Swap()


def fix_at(
    unit: CppUnit,
    index: int,
    edits: Iterable[Edit],
    needs: TorchVersion = ANY_TORCH,
    condition: str | None = None,
    swap: Swap = _NO_SWAP,
) -> Fix | None:
    """Make the fix for the code at a token, from edits whose result `needs` a torch release.

    Return None if that code is the fallback for older releases. A `condition` makes the fix unsafe,
    and so does any doubt about the names in the edits and in the `swap`: see `evidence.py`.
    """
    if is_fallback(unit, index, needs):
        return None
    edits = tuple(edits)
    condition = condition or doubt_about_edits(unit, index, edits, swap, needs)
    return Fix(edits, reach_at(unit, index).floor_for(needs), condition)


def is_fallback(unit: CppUnit, index: int, release: TorchVersion) -> bool:
    """Tell whether a token is in an #if branch for a torch older than `release`, or may be."""
    return reach_at(unit, index).is_fallback(release, unit.context.target)


def level_at(unit: CppUnit, index: int, failing: Releases) -> Level | None:
    """Return the level of code that does not build on the releases `failing`.

    None means that this does no harm on the releases that the project supports.
    """
    return reach_at(unit, index).level(failing, unit.context.target, at_import=True)


def level_of_removed(unit: CppUnit, index: int, removed: TorchVersion) -> Level | None:
    """Return the level of a use of what went in the release `removed`, or None if all is well.

    For a project that supports only older releases, an unguarded use counts as deprecated.
    """
    level = level_at(unit, index, since(removed))
    if level is not None:
        return level
    reach = reach_at(unit, index)
    if NEWEST in reach.certain and reach.possible & supported(unit.context.target):
        return Level.WARNING
    return None

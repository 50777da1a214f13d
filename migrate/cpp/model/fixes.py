"""The level of a finding, and which torch and which condition its fix needs."""

import re
from collections.abc import Iterable

from migrate.core.edit import Edit
from migrate.core.finding import Fix, Level
from migrate.core.lines import decode
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.cpp.model.reach import reach_at, reach_under
from migrate.cpp.model.unit import CppUnit
from migrate.releases.reach import supported
from migrate.releases.sets import NEWEST, Releases, since


def fix_at(
    unit: CppUnit,
    index: int,
    edits: Iterable[Edit],
    needs: TorchVersion = ANY_TORCH,
    condition: str | None = None,
) -> Fix | None:
    """Make the fix for the code at a token, from edits whose result `needs` a torch release.

    Return None if that code is the fallback for older releases. A `condition` makes the fix unsafe,
    and so does a macro of the project's that would replace a name which the edits write.
    """
    if is_fallback(unit, index, needs):
        return None
    edits = tuple(edits)
    condition = condition or _condition_for_names(unit, index, edits, needs)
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


def _condition_for_names(
    unit: CppUnit, index: int, edits: Iterable[Edit], needs: TorchVersion
) -> str | None:
    """Return what must hold if the project has a macro for a name that the edits write."""
    text = b"\n".join(edit.text for edit in edits)
    code = re.sub(rb"#.*", b"", text)  # no macro expands in a new #include line
    for word in re.findall(rb"\w+", code):
        name = decode(word)
        if word in unit.parameters_at(index):
            return f"the parameter {name} of the #define stands for that very name"
        for definition in unit.definitions(name):
            # A stand-in for an older torch is not in force where torch has the name.
            if reach_under(unit, definition.conditions).possible & since(needs):
                return f"the macro {name} of {definition.place} means what torch's name does"
    return None

"""The level of a finding, and the floor and the safety of its fix."""

import re
from collections.abc import Iterable

from migrate.core.edit import Edit
from migrate.core.finding import Fix, Level
from migrate.core.lines import decode
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.cpp.model.unit import CppUnit
from migrate.releases.reach import supported
from migrate.releases.sets import NEWEST, Releases, since


def fix_at(
    unit: CppUnit,
    index: int,
    edits: Iterable[Edit],
    first: TorchVersion = ANY_TORCH,
    condition: str | None = None,
) -> Fix | None:
    """A fix that writes what came in the release `first`. A fallback for older ones has none."""
    reach = unit.reach(index)
    if reach.is_fallback(first, unit.context.target):
        return None
    edits = tuple(edits)
    code = re.sub(rb"#.*", b"", b"\n".join(edit.text for edit in edits))
    captures = (_capture(unit, index, name, first) for name in re.findall(rb"\w+", code))
    return Fix(edits, reach.floor_for(first), condition or next(filter(None, captures), None))


def _capture(unit: CppUnit, index: int, name: bytes, first: TorchVersion) -> str | None:
    """The condition for writing `name`, if a macro of the project's would replace it."""
    if name in unit.parameters_at(index):
        return f"the parameter {decode(name)} of the #define stands for that very name"
    for definition in unit.definitions(decode(name)):
        # A stand-in for an older torch is not in force where torch has the name.
        if unit.guards.under(definition.conditions).possible & since(first):
            return f"the macro {decode(name)} of {definition.place} means what torch's name does"
    return None


def level_at(unit: CppUnit, index: int, failing: Releases) -> Level | None:
    """The level of code that does not build on the releases `failing`; None if all is well."""
    return unit.reach(index).level(failing, unit.context.target, at_import=True)


def level_of_removed(unit: CppUnit, index: int, removed: TorchVersion) -> Level | None:
    """The level of a use of what went in `removed`. Before that release it counts as deprecated."""
    reach = unit.reach(index)
    is_deprecated = NEWEST in reach.certain and reach.possible & supported(unit.context.target)
    level = level_at(unit, index, since(removed))
    return Level.WARNING if level is None and is_deprecated else level

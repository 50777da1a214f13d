"""A use of something that torch has removed."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.py.api.removals import gone, hidden_removals, removal, removals
from migrate.py.api.unscripting import SCRIPT_NAME, unscripted, without_script
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.editing.renaming_meaning import RenamingMeaning
from migrate.py.model.reach.control_flow import never_runs
from migrate.py.model.unit import PyUnit
from migrate.releases.twins import REMOVED

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    others = []
    for found in gone(unit, are_aliases=False):
        is_script = found.name == SCRIPT_NAME and found.level is Level.ERROR
        if is_script and not never_runs(unit, found.need.node):
            yield removal(unit, found, unscripted(unit, found.need.use))
        else:
            others.append(found)
    yield from removals(unit, others)
    yield from hidden_removals(unit, are_aliases=False)


def invariant(unit: PyUnit) -> object:
    return RenamingMeaning(without_script(unit), REMOVED)

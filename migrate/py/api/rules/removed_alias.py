"""A removed name of torch that stood for something in Python itself."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.api.removals import gone, hidden_removals, removals
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.editing.renaming_meaning import RenamingMeaning
from migrate.py.model.unit import PyUnit
from migrate.releases.twins import REMOVED

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    yield from removals(unit, list(gone(unit, are_aliases=True)))
    yield from hidden_removals(unit, are_aliases=True)


def invariant(unit: PyUnit) -> object:
    return RenamingMeaning(unit, REMOVED)

"""A use of a method that torch has removed from tensors, or from a loader's iterator."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.behaviour.changes import Change, findings_for, invariant_for
from migrate.py.behaviour.methods import removed_methods
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.model.unit import PyUnit

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    return findings_for(unit, _changes(unit))


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the rewrites of `_changes` pass."""
    return invariant_for(unit, _changes)


def _changes(unit: PyUnit) -> Iterator[Change]:
    return removed_methods(unit)

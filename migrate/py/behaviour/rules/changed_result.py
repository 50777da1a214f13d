"""Code that runs as it did on the project's oldest torch, and gives another result."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.behaviour.changes import Change, findings_for, invariant_for
from migrate.py.behaviour.defaults import changed_defaults
from migrate.py.behaviour.integers import changed_divisions, integer_fills
from migrate.py.behaviour.masks import changed_mask_arithmetic
from migrate.py.behaviour.suspects import changes_on_trial
from migrate.py.behaviour.training import changed_training
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.model.unit import PyUnit
from migrate.releases.sets import NEWEST

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    return findings_for(unit, _changes(unit))


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the rewrites of `_changes` pass."""
    return invariant_for(unit, _changes)


def _changes(unit: PyUnit) -> Iterator[Change]:
    if unit.context.target.predates(NEWEST) is False:
        return
    yield from changed_defaults(unit)
    yield from changed_divisions(unit)
    yield from integer_fills(unit)
    yield from changed_mask_arithmetic(unit)
    yield from changed_training(unit)
    yield from changes_on_trial(unit)

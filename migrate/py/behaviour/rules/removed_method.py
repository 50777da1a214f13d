"""A use of a method that torch has removed from tensors, or from a loader's iterator."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.behaviour.changes import Change, findings_for
from migrate.py.behaviour.methods import removed_methods
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.editing.recipes.invariant import Plan, RewriteInvariant, plan_of
from migrate.py.model.unit import PyUnit

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    return findings_for(unit, _changes(unit))


def invariant(unit: PyUnit) -> object:
    return RewriteInvariant(unit, _plan)


def _plan(unit: PyUnit) -> Plan:
    return plan_of(change.rewrite for change in _changes(unit))


def _changes(unit: PyUnit) -> Iterator[Change]:
    return removed_methods(unit)

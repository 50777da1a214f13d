"""A removed name of torch that stood for something in Python itself, such as `torch._six.inf`."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.api.removals import hidden_removals, removal_findings, removed_uses
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.editing.renaming.invariant import RenamingInvariant
from migrate.py.model.unit import PyUnit
from migrate.releases.replacements import REMOVED

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    yield from removal_findings(unit, removed_uses(unit, of_aliases=True))
    yield from hidden_removals(unit, of_aliases=True)


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the table's replacements pass."""
    return RenamingInvariant(unit, REMOVED)

"""A way of calling torch that warns on the newest supported release."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.behaviour.changes import Change, findings_for, invariant_for
from migrate.py.behaviour.defaults import old_options, unsaid_defaults
from migrate.py.behaviour.masks import deprecated_byte_masks
from migrate.py.behaviour.methods import deprecated_methods
from migrate.py.behaviour.scales import scales_before_tensors
from migrate.py.behaviour.shapes import lists_as_indices
from migrate.py.behaviour.spectra import deprecated_spectra
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.model.unit import PyUnit

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    return findings_for(unit, _changes(unit))


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the rewrites of `_changes` pass."""
    return invariant_for(unit, _changes)


def _changes(unit: PyUnit) -> Iterator[Change]:
    yield from deprecated_methods(unit)
    yield from scales_before_tensors(unit)
    yield from unsaid_defaults(unit)
    yield from old_options(unit)
    yield from deprecated_byte_masks(unit)
    yield from lists_as_indices(unit)
    yield from deprecated_spectra(unit)

"""Code that an older torch took, and for which the newest supported one raises."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.behaviour.changes import Change, findings_for, invariant_for
from migrate.py.behaviour.integers import divided_indices
from migrate.py.behaviour.masks import refused_byte_masks, subtracted_bools
from migrate.py.behaviour.scripted import operator_signatures
from migrate.py.behaviour.seen import seen_failures
from migrate.py.behaviour.shapes import impossible_views, indexed_scalars
from migrate.py.behaviour.spectra import refused_spectra
from migrate.py.behaviour.training import integer_betas
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.model.unit import PyUnit

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    return findings_for(unit, _changes(unit))


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the rewrites of `_changes` pass."""
    return invariant_for(unit, _changes)


def _changes(unit: PyUnit) -> Iterator[Change]:
    yield from refused_byte_masks(unit)
    yield from subtracted_bools(unit)
    yield from divided_indices(unit)
    yield from indexed_scalars(unit)
    yield from impossible_views(unit)
    yield from refused_spectra(unit)
    yield from integer_betas(unit)
    yield from operator_signatures(unit)
    yield from seen_failures(unit)

"""Put the public twin in the place of a private name."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Refusal
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.editing.renaming import renamings
from migrate.py.editing.renaming_meaning import RenamingMeaning
from migrate.py.model.unit import PyUnit
from migrate.releases.twins import TWINS

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    for names, _, span, subject, outcome in renamings(unit, TWINS):
        private, public, advice = names[0], TWINS[names[0]].public, TWINS[names[0]].advice
        if names[1:]:  # an import that moves several names to one module
            private, public = (name.rpartition(".")[0] for name in (private, public))
        if isinstance(outcome, Refusal):
            yield Finding.note(span, f"{private} is private; {outcome}", subject, span)
        else:
            message = f"{private} is private; {advice or f'use {public}'}"
            yield Finding(span, message, outcome, subject=subject, extent=span)


def invariant(unit: PyUnit) -> object:
    return RenamingMeaning(unit, TWINS)

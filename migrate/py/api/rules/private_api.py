"""Put the public name in the place of a private one."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Refusal
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.editing.renaming.finding import renamings
from migrate.py.editing.renaming.invariant import RenamingInvariant
from migrate.py.model.unit import PyUnit
from migrate.releases.replacements import PRIVATE

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    for names, _, span, subject, outcome in renamings(unit, PRIVATE):
        private = names[0]
        public = PRIVATE[private].public
        advice = PRIVATE[private].advice
        if len(names) > 1:  # an import that moves several names to one module
            private = private.rpartition(".")[0]
            public = public.rpartition(".")[0]
        if isinstance(outcome, Refusal):
            yield Finding.note(span, f"{private} is private; {outcome}", subject, span)
        else:
            message = f"{private} is private; " + (advice or f"use {public}")
            yield Finding(span, message, outcome, subject=subject, extent=span)


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the table's replacements pass."""
    return RenamingInvariant(unit, PRIVATE)

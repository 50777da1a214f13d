"""Put the public twin in the place of a private name."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.orphans import orphan_edits
from migrate.py.renaming import Renamer
from migrate.py.renaming_meaning import RenamingMeaning
from migrate.py.twins import TWINS
from migrate.py.unit import PyUnit

tidy = orphan_edits


def find(unit: PyUnit) -> Iterator[Finding]:
    for each in Renamer(unit, TWINS).renamings():
        twins = [TWINS[name] for name in each.names]
        private, public = each.names[0], twins[0].public
        if each.names[1:]:  # an import that moves several names to one module
            private, public = (name.rpartition(".")[0] for name in (private, public))
        if isinstance(each.outcome, str):
            yield Finding.note(
                each.span, f"{private} is private; {each.outcome}", each.subject, each.span
            )
        else:
            message = f"{private} is private; {twins[0].advice or f'use {public}'}"
            yield Finding(each.span, message, each.outcome, subject=each.subject, extent=each.span)


def meaning(unit: PyUnit) -> object:
    return RenamingMeaning(unit, TWINS)

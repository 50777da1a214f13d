"""A removed name of torch that stood for something in Python itself."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Fix
from migrate.py.orphans import orphan_edits
from migrate.py.removals import removal
from migrate.py.renaming import GUARDED, Renamer
from migrate.py.renaming_meaning import RenamingMeaning
from migrate.py.twins import REMOVED
from migrate.py.unit import PyUnit

tidy = orphan_edits

_ALIASES = {name: twin for name, twin in REMOVED.items() if twin.replacement}


def find(unit: PyUnit) -> Iterator[Finding]:
    for each in Renamer(unit, _ALIASES).renamings():
        if each.outcome == GUARDED or each.is_string:
            continue
        advice = f"use {_ALIASES[each.names[0]].replacement}"
        if isinstance(each.outcome, Fix):
            yield removal(unit, each.names[0], each.span, advice, each.subject, each.outcome)
        else:
            yield removal(
                unit, each.names[0], each.span, f"{advice} ({each.outcome})", each.subject
            )


def meaning(unit: PyUnit) -> object:
    return RenamingMeaning(unit, _ALIASES)

"""A subclass that does not give its base in torch what that now asks for."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.classes.duties import unmet_duties
from migrate.py.classes.overrides import outdated_overrides
from migrate.py.editing.plans.invariant import PlannedTree
from migrate.py.model.classes import Class
from migrate.py.model.reach.control_flow import never_runs
from migrate.py.model.unit import PyUnit


def find(unit: PyUnit) -> Iterator[Finding]:
    for definition in unit.nodes(ast.ClassDef):
        if definition.bases and not never_runs(unit, definition):
            yield from outdated_overrides(Class(unit, definition))
            yield from unmet_duties(Class(unit, definition))


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the fixes of `find` change the tree."""
    return PlannedTree(unit, find(unit))

"""What the self-check compares, before and after fixes that were made with a `Plan`.

The new tree must be the old one, with each planned fix either made in full or not made at all.
Imports are compared apart from the rest, as they are tidied after a pass.
"""

import ast
import builtins
from collections.abc import Iterable
from dataclasses import dataclass, field

from migrate.core.finding import Finding, Fix
from migrate.py.editing.comparison import Comparison, Made, Substitute, Substitutions
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit


@dataclass(frozen=True, eq=False)
class PlannedFix(Fix):
    """A fix, with what takes the place of each node that it changes."""

    substitutions: Substitutions = field(default_factory=dict)


class PlannedTree:
    """One version of a file, to compare as `PlannedTree(old, ...) == PlannedTree(new, ...)`."""

    def __init__(self, unit: PyUnit, findings: Iterable[Finding]) -> None:
        self._unit = unit
        self._findings = findings  # those of the newer version are never worked out

    def __eq__(self, newer: object) -> bool:
        """Tell whether `newer` differs from this version only by planned fixes, each made whole."""
        if not isinstance(newer, PlannedTree):
            return False
        old = self._unit
        new = newer._unit
        fixes = [finding.fix for finding in self._findings if isinstance(finding.fix, PlannedFix)]
        substitutions: dict[ast.AST, Substitute] = {}
        for fix in fixes:
            substitutions.update(fix.substitutions)
        # No statement is skipped, since a part of a fix may be missing from an unchanged one.
        made = Comparison(old, new, substitutions, trusts_same_text=False).substitutes_made()
        if made is None or any(_is_half_made(fix, made) for fix in fixes):
            return False
        if _unbound_variables(new) - _unbound_variables(old):
            return False
        return _are_imports_as_planned(old, new, substitutions)


def _is_half_made(fix: PlannedFix, made: Made) -> bool:
    """Tell whether the new tree has some of a fix's substitutes, and lacks others."""
    outcomes = {made[node] for node in fix.substitutions if node in made}
    return outcomes == {True, False}


def _are_imports_as_planned(old: PyUnit, new: PyUnit, substitutions: Substitutions) -> bool:
    """Tell whether each variable that was imported before stands for the same, or as planned."""
    allowed: dict[str, set[str]] = {}
    for alias in old.nodes(ast.alias):
        names = allowed.setdefault(bound_name(alias), set())
        names.add(old.names.imported(alias))
        planned = substitutions.get(alias)
        if isinstance(planned, ast.alias):
            names.add(planned.name)
    for alias in new.nodes(ast.alias):
        variable = bound_name(alias)
        if variable in allowed and new.names.imported(alias) not in allowed[variable]:
            return False
    return True


def _unbound_variables(unit: PyUnit) -> set[str]:
    """Return the variables that are read where nothing binds them, apart from the builtins."""
    names = unit.names
    unbound = set()
    for variable in names.read_variables:
        is_unbound = any(names.owner(variable, load) is None for load in names.loads(variable))
        if is_unbound and not hasattr(builtins, variable):
            unbound.add(variable)
    return unbound

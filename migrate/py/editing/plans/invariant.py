"""What the self-check compares, before and after fixes that were made with a `Plan`.

The new tree must be the old one, with each planned fix either made in full or not made at all.
Imports are compared apart from the rest, as they are tidied after a pass.
"""

import ast
import builtins
import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from migrate.core.finding import Finding, Fix
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Import

Substitute = ast.AST | list[ast.stmt]  # any number of statements may take the place of one
Substitutions = Mapping[ast.AST, Substitute]


@dataclass(frozen=True, eq=False)
class PlannedFix(Fix):
    """A fix, with what takes the place of each node that it changes."""

    substitutions: Substitutions = field(default_factory=dict)


class PlannedTree:
    """One version of a file. It equals a newer one that only some of its fixes tell from it."""

    def __init__(self, unit: PyUnit, findings: Iterable[Finding]) -> None:
        self._unit = unit
        self._findings = findings  # those of the newer version are never worked out

    def __eq__(self, newer: object) -> bool:
        if not isinstance(newer, PlannedTree):
            return False
        fixes = [found.fix for found in self._findings if isinstance(found.fix, PlannedFix)]
        substitutions: dict[ast.AST, Substitute] = {}
        for fix in fixes:
            substitutions.update(fix.substitutions)
        made = _Matcher(substitutions).match(self._unit.root, newer._unit.root)
        if made is None or not _unbound_variables(newer._unit) <= _unbound_variables(self._unit):
            return False
        for fix in fixes:
            if {made[node] for node in fix.substitutions if node in made} == {True, False}:
                return False
        return _are_imports_as_planned(self._unit, newer._unit, substitutions)


# For each old node that has a substitute, whether the new tree has that in its place.
_Made = dict[ast.AST, bool]


class _Matcher:
    """Compares an old tree with a new one. It recurses only where a node has a substitute."""

    def __init__(self, substitutions: Substitutions) -> None:
        self._substitutions = substitutions

    def match(self, old: object, new: object) -> _Made | None:
        """Return which substitutes the new tree has, or None if it differs in any other way."""
        made: _Made = {}
        pending = [(old, new)]
        while pending:
            old, new = pending.pop()
            pairs: list[tuple[object, object]] | None = []
            if isinstance(old, ast.AST) and old in self._substitutions:
                if self._choose(old, [new], 0, made) is None:
                    return None
            elif type(old) is not type(new):
                return None
            elif isinstance(old, list) and isinstance(new, list):
                pairs = self._pair_items(old, new, made)
            elif isinstance(old, ast.AST):
                pairs = [(value, getattr(new, name)) for name, value in ast.iter_fields(old)]
            elif old != new:
                return None
            if pairs is None:
                return None
            pending.extend(pairs)
        return made

    def _pair_items(
        self, old: list[object], new: list[object], made: _Made
    ) -> list[tuple[object, object]] | None:
        """Return the items that remain to be compared, once those with a substitute are settled."""
        new = _significant(new)
        pairs = []
        place = 0
        for item in old:
            if isinstance(item, ast.AST) and item in self._substitutions:
                count = self._choose(item, new, place, made)
                if count is None:
                    return None
                place += count
            elif _significant([item]):
                if place == len(new):
                    return None
                pairs.append((item, new[place]))
                place += 1
        return pairs if place == len(new) else None

    def _choose(self, old: ast.AST, new: list[object], place: int, made: _Made) -> int | None:
        """Return how many new nodes from `place` on stand for `old`, or None if they differ."""
        substitute = self._substitutions[old]
        changed = _significant(list(substitute) if isinstance(substitute, list) else [substitute])
        unchanged = _significant([copy.copy(old)])  # a copy has no substitute
        # The longer one goes first, as the shorter may be its start.
        options = [(changed, True), (unchanged, False)]
        for nodes, is_made in sorted(options, key=lambda option: -len(option[0])):
            inner = self.match(nodes, new[place : place + len(nodes)])
            if inner is not None:
                made.update(inner)
                made[old] = is_made
                return len(nodes)
        return None


def _significant(nodes: list[object]) -> list[object]:
    return [node for node in nodes if not isinstance(node, Import | ast.Pass)]


def _are_imports_as_planned(old: PyUnit, new: PyUnit, substitutions: Substitutions) -> bool:
    """Tell whether each variable that was imported before stands for the same, or as planned."""
    allowed: dict[str, set[str]] = {}
    for alias in old.nodes(ast.alias):
        names = allowed.setdefault(bound_name(alias), set())
        names.add(old.names.imported(alias))
        if isinstance(planned := substitutions.get(alias), ast.alias):
            names.add(planned.name)
    for alias in new.nodes(ast.alias):
        variable = bound_name(alias)
        if variable in allowed and new.names.imported(alias) not in allowed[variable]:
            return False
    return True


def _unbound_variables(unit: PyUnit) -> set[str]:
    names = unit.names
    unbound = set()
    for variable in names.read_variables:
        is_unbound = any(names.owner(variable, load) is None for load in names.loads(variable))
        if is_unbound and not hasattr(builtins, variable):
            unbound.add(variable)
    return unbound

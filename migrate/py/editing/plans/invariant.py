"""What the self-check compares, before and after fixes that were made with a `Plan`."""

import ast
import builtins
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from migrate.core.finding import Finding, Fix
from migrate.py.editing.flattening import Substitute, flattened
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Import


@dataclass(frozen=True, eq=False)
class PlannedFix(Fix):
    """A fix, with what takes the place of each node that it changes."""

    substitutions: Mapping[ast.AST, Substitute] = field(default_factory=dict)


class PlannedTree:
    """A file as all its planned fixes would leave it. It equals the file after any of them."""

    def __init__(self, unit: PyUnit, findings: Iterable[Finding]) -> None:
        self._unit = unit
        self._substitutions: dict[ast.AST, Substitute] = {}
        for finding in findings:
            if isinstance(finding.fix, PlannedFix):
                self._substitutions.update(finding.fix.substitutions)

    def __eq__(self, newer: object) -> bool:
        if not isinstance(newer, PlannedTree):
            return False
        if not _unbound_variables(newer._unit) <= _unbound_variables(self._unit):
            return False
        newer_imports = newer._imports()
        for variable, names in self._imports().items():
            if newer_imports.get(variable, names) != names:
                return False
        return self._flattened() == newer._flattened()

    def _imports(self) -> dict[str, set[str]]:
        """Return what the imports bind each variable to, once the fixes are made."""
        imports: dict[str, set[str]] = {}
        for alias in self._unit.nodes(ast.alias):
            new = self._substitutions.get(alias)
            name = new.name if isinstance(new, ast.alias) else self._unit.names.imported(alias)
            imports.setdefault(bound_name(alias), set()).add(name)
        return imports

    def _flattened(self) -> list[object]:
        return flattened(self._unit, _without_imports, substitutions=self._substitutions)


def _without_imports(node: ast.AST) -> list[object] | None:
    return [] if isinstance(node, Import | ast.Pass) else None


def _unbound_variables(unit: PyUnit) -> set[str]:
    names = unit.names
    unbound = set()
    for variable in names.read_variables:
        is_unbound = any(names.owner(variable, load) is None for load in names.loads(variable))
        if is_unbound and not hasattr(builtins, variable):
            unbound.add(variable)
    return unbound

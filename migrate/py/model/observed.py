"""Looking up what a run of the program showed of an expression."""

import ast
import re

from migrate.core.observations import Expression, Failure
from migrate.core.types import Type
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function


def expression_of(unit: PyUnit, node: ast.AST) -> Expression:
    """Return the key under which the observations of `node` are kept."""
    definitions = [up.name for up in unit.around(node) if isinstance(up, Function | ast.ClassDef)]
    return Expression(".".join(reversed(definitions)), ast.unparse(node))


def observed_types(unit: PyUnit, node: ast.expr) -> frozenset[Type]:
    """Return the types that a run saw `node` have; none if no run has shown any."""
    types = unit.context.observations.types
    if not types:
        return frozenset()
    return types.get(expression_of(unit, node), frozenset())


def observed_failures(unit: PyUnit, node: ast.AST) -> frozenset[Failure]:
    """Return the ways in which a run saw `node` itself fail, or draw a warning."""
    failures = unit.context.observations.failures
    if not failures:
        return frozenset()
    return failures.get(expression_of(unit, node), frozenset())


def failed_with(unit: PyUnit, node: ast.AST, pattern: str) -> bool:
    """Tell whether a run saw `node` fail with a message that the regular expression is found in."""
    return any(re.search(pattern, failure.message) for failure in observed_failures(unit, node))

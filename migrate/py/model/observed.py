"""Looking up what a run of the program showed of an expression."""

import ast
import re
from collections.abc import Mapping
from typing import TypeVar

from migrate.core.observations import Expression, Failure
from migrate.core.types import Type
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function

Seen = TypeVar("Seen")


def expression_of(unit: PyUnit, node: ast.AST) -> Expression:
    """Return the key under which the observations of `node` are kept.

    It is the function that holds the node, its code, and where its statement started before any
    fix.
    """
    definitions = []
    for ancestor in unit.around(node):
        if isinstance(ancestor, Function | ast.ClassDef):
            definitions.append(ancestor.name)
    statement = unit.context.observations.in_original(unit.span(unit.statement_of(node)))
    return Expression(".".join(reversed(definitions)), ast.unparse(node), statement.start)


def observed_types(unit: PyUnit, node: ast.expr) -> frozenset[Type]:
    """Return the types that a run saw `node` have; none if no run has shown any."""
    return _look_up(unit, node, unit.context.observations.types)


def observed_failures(unit: PyUnit, node: ast.AST) -> frozenset[Failure]:
    """Return the ways in which a run saw `node` itself fail, or draw a warning."""
    return _look_up(unit, node, unit.context.observations.failures)


def failed_with(unit: PyUnit, node: ast.AST, pattern: str) -> bool:
    """Tell whether a run saw `node` fail with a message that the regular expression is found in."""
    return any(re.search(pattern, failure.message) for failure in observed_failures(unit, node))


def is_on_trial(unit: PyUnit, node: ast.expr) -> bool:
    """Tell whether a test that ran `node` has failed, and wants the result of an older torch."""
    on_trial = unit.context.observations.on_trial
    return bool(on_trial) and expression_of(unit, node) in on_trial


def _look_up(
    unit: PyUnit, node: ast.AST, table: Mapping[Expression, frozenset[Seen]]
) -> frozenset[Seen]:
    """Return the table's entry for `node`, or else that for the same code in any statement."""
    if not table or node not in unit.parent:  # a recipe's new code is in no statement
        return frozenset()
    expression = expression_of(unit, node)
    return table.get(expression) or table.get(expression._replace(statement=None), frozenset())


def failed_anywhere_with(unit: PyUnit, pattern: str) -> bool:
    """Tell whether a run saw any expression of the file fail with such a message."""
    for failures in unit.context.observations.failures.values():
        if any(re.search(pattern, failure.message) for failure in failures):
            return True
    return False

"""What the self-check compares, before and after a rule's rewrites of expressions.

The new file must be the old one, with some of the planned rewrites made, and nothing else but its
imports changed. Only the old file's plan counts: a rewrite can show more of the types around it,
so the new file may have findings that the old one lacked.
"""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from migrate.core.finding import Refusal
from migrate.py.editing.comparison import Comparison, Substitute, Substitutions
from migrate.py.editing.recipes.new_code import Rewrite, fresh_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.tree import dotted


def substitutions_for(rewrites: Iterable[Rewrite | Refusal | None]) -> dict[ast.AST, Substitute]:
    """Return the new code for each node that the rewrites replace. A refusal or None has none."""
    substitutions: dict[ast.AST, Substitute] = {}
    for rewrite in rewrites:
        if isinstance(rewrite, Rewrite):
            substitutions |= rewrite.substitutions
    return substitutions


@dataclass(eq=False)
class RewriteInvariant:
    """One version of a file. It equals a newer one if only its own plan tells them apart."""

    unit: PyUnit
    make_plan: Callable[[PyUnit], Substitutions]  # gives the new code for each node to be fixed

    def __eq__(self, newer: object) -> bool:
        if not isinstance(newer, RewriteInvariant):
            return False
        plan = self.make_plan(self.unit)
        of_helpers = _nodes_of_new_statements(plan)

        def are_same_name(old: ast.AST, new: ast.AST) -> bool | None:
            """Compare a name in new code with what was written for it. Other nodes give None."""
            name = fresh_name(self.unit, old)
            if name is None or old in of_helpers:
                return None
            return name == _full_name(newer.unit, new)

        return Comparison(self.unit, newer.unit, plan, are_same_name).is_as_planned()


def _nodes_of_new_statements(plan: Substitutions) -> set[ast.AST]:
    """Return the nodes of the functions that a plan adds, which are written just as planned."""
    nodes: set[ast.AST] = set()
    for substitute in plan.values():
        if isinstance(substitute, list):
            for statement in substitute:
                nodes.update(ast.walk(statement))
    return nodes


def _full_name(unit: PyUnit, chain: ast.AST) -> str:
    """Return the dotted name that a chain stands for. A builtin or a variable is its own name."""
    if not isinstance(chain, ast.Name | ast.Attribute):
        return ""
    name = resolved_name(unit, chain)
    if name is None and isinstance(chain, ast.Name):
        return dotted(chain)
    return (name or "").removeprefix("builtins.")

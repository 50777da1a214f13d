"""What the self-check compares, before and after a rule's rewrites of expressions.

The new file must be the old one, with some of the planned rewrites made, and nothing else but its
imports changed. Only the old file's plan counts: a rewrite can show more of the types around it,
so the new file may have findings that the old one lacked.
"""

import ast
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from migrate.core.finding import Refusal
from migrate.py.editing.recipes.new_code import Rewrite, fresh_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.tree import Import, dotted

Plan = Mapping[ast.AST, ast.AST]  # old nodes, and the new code for each


def plan_of(rewrites: Iterable[Rewrite | Refusal | None]) -> Plan:
    """Return the nodes that the rewrites replace. Whatever is no rewrite is passed over."""
    plan: dict[ast.AST, ast.AST] = {}
    for rewrite in rewrites:
        if isinstance(rewrite, Rewrite):
            plan |= rewrite.substitutions
    return plan


@dataclass(eq=False)
class RewriteInvariant:
    """One version of a file. It equals a newer one if only its own plan tells them apart."""

    unit: PyUnit
    make_plan: Callable[[PyUnit], Plan]

    def __eq__(self, newer: object) -> bool:
        if not isinstance(newer, RewriteInvariant):
            return False
        return self._matches(self.unit.root, newer.unit.root, newer.unit, frozenset())

    @cached_property
    def _plan(self) -> Plan:
        return self.make_plan(self.unit)

    def _matches(self, old: ast.AST, new: ast.AST, newer: PyUnit, made: frozenset[ast.AST]) -> bool:
        """Compare two trees. `made` are the old nodes whose new code is being compared already."""
        pending: deque[tuple[object, object]] = deque([(old, new)])
        while pending:
            left, right = pending.popleft()
            if isinstance(left, list) and isinstance(right, list):
                lefts = _without_imports(left)
                rights = _without_imports(right)
                if len(lefts) != len(rights):
                    return False
                pending.extend(zip(lefts, rights, strict=True))
            elif not isinstance(left, ast.AST) or not isinstance(right, ast.AST):
                if type(left) is not type(right) or left != right:
                    return False
            elif self._is_rewritten(left, right, newer, made):
                continue
            elif name := fresh_name(self.unit, left):
                if not isinstance(right, ast.expr) or name != _meaning(newer, right):
                    return False
            elif type(left) is not type(right):
                return False
            else:
                for field, value in ast.iter_fields(left):
                    if field != "ctx":
                        pending.append((value, getattr(right, field)))
        return True

    def _is_rewritten(
        self, old: ast.AST, new: ast.AST, newer: PyUnit, made: frozenset[ast.AST]
    ) -> bool:
        if old not in self._plan or old in made:
            return False
        return self._matches(self._plan[old], new, newer, made | {old})


def _without_imports(items: list[object]) -> list[object]:
    return [item for item in items if not isinstance(item, Import)]


def _meaning(unit: PyUnit, chain: ast.expr) -> str:
    """Return the dotted name that a chain stands for. A builtin or a variable is its own name."""
    if not isinstance(chain, ast.Name | ast.Attribute):
        return ""
    name = resolved_name(unit, chain)
    if name is None and isinstance(chain, ast.Name):
        return dotted(chain)
    return (name or "").removeprefix("builtins.")

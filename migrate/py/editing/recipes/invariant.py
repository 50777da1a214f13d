"""What the self-check compares, before and after a rule's rewrites of expressions.

The new file must be the old one, with some of the planned rewrites made, and nothing else but its
imports changed. Only the old file's plan counts: a rewrite can show more of the types around it,
so the new file may have findings that the old one lacked.
"""

import ast
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from migrate.core.finding import Refusal
from migrate.py.editing.recipes.new_code import Rewrite, fresh_name, is_fresh
from migrate.py.editing.statements import start_of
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

        def are_same_name(old: ast.AST, new: ast.AST) -> bool | None:
            name = fresh_name(self.unit, old)
            return None if name is None else name == _meaning(newer.unit, new)

        plan = self.make_plan(self.unit)
        return Comparison(self.unit, newer.unit, plan, are_same_name).holds()


@dataclass(frozen=True)
class Comparison:
    """Two versions of a file, walked side by side."""

    old_unit: PyUnit
    new_unit: PyUnit
    plan: Plan
    # Tells whether an old and a new node mean the same name. None leaves it to their parts.
    are_same_name: Callable[[ast.AST, ast.AST], bool | None]
    rebound: Collection[str] = ()  # variables whose text may be the same, and their meaning not

    def holds(self) -> bool:
        """Tell whether the new file is the old one, with any number of the plan's rewrites."""
        return self._matches(self.old_unit.root, self.new_unit.root, frozenset())

    def _matches(self, old: ast.AST, new: ast.AST, made: frozenset[ast.AST]) -> bool:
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
            elif not self._is_untouched(left, right) and not self._is_rewritten(left, right, made):
                is_same = self.are_same_name(left, right)
                if is_same is False or (is_same is None and type(left) is not type(right)):
                    return False
                if is_same is None:
                    pending.extend(_pairs_of_parts(left, right))
        return True

    def _is_untouched(self, old: ast.AST, new: ast.AST) -> bool:
        """Tell from their text alone that two statements are equal."""
        if not isinstance(old, ast.stmt) or not isinstance(new, ast.stmt):
            return False
        if is_fresh(self.old_unit, old):
            return False
        text = _text_of(self.old_unit, old)
        if text != _text_of(self.new_unit, new):
            return False
        return not any(variable.encode() in text for variable in self.rebound)

    def _is_rewritten(self, old: ast.AST, new: ast.AST, made: frozenset[ast.AST]) -> bool:
        if old not in self.plan or old in made:
            return False
        return self._matches(self.plan[old], new, made | {old})


def _pairs_of_parts(old: ast.AST, new: ast.AST) -> list[tuple[object, object]]:
    return [(value, getattr(new, name)) for name, value in ast.iter_fields(old) if name != "ctx"]


def _text_of(unit: PyUnit, statement: ast.stmt) -> bytes:
    return unit.text[start_of(unit, statement) : unit.span(statement).end]


def _without_imports(items: list[object]) -> list[object]:
    """Leave out imports, and the `pass` that takes the place of a block's only import."""
    return [item for item in items if not isinstance(item, Import | ast.Pass)]


def _meaning(unit: PyUnit, chain: ast.AST) -> str:
    """Return the dotted name that a chain stands for. A builtin or a variable is its own name."""
    if not isinstance(chain, ast.Name | ast.Attribute):
        return ""
    name = resolved_name(unit, chain)
    if name is None and isinstance(chain, ast.Name):
        return dotted(chain)
    return (name or "").removeprefix("builtins.")

"""A syntax tree as a flat list, which the self-check can compare without recursion.

To check a fix, a rule flattens the file before and after it. The rule's `reduce` function takes out
of both what the fix is meant to change, so the two lists must be equal. That suits a rule which can
say what may change. One that knows the very code it writes uses `comparison.py` instead.
"""

import ast
from collections.abc import Callable
from functools import partial

from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function

# Gives what stands for a node: nodes or other values, none to drop it, or None to keep it as it is.
Reduce = Callable[[ast.AST], list[object] | None]

_END_OF_LIST = object()
_ComparedByText = Function | ast.ClassDef | ast.Assign | ast.AnnAssign | ast.Expr


class _LazyStatement:
    """A statement that is flattened only if its text differs from the one it is compared with."""

    def __init__(self, text: bytes | None, flatten: Callable[[], list[object]]) -> None:
        self.text = text  # None for a statement that is not in the file
        self.flatten = flatten

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _LazyStatement):
            return False
        if self.text is not None and self.text == other.text:
            return True
        return self.flatten() == other.flatten()


def flattened(unit: PyUnit, reduce: Reduce) -> list[object]:
    """Return the module's nodes and values in preorder, each node passed through `reduce`.

    A statement with the same text in both files counts as equal.
    """
    return _flatten(unit, reduce, top=unit.root)


def _flatten(unit: PyUnit, reduce: Reduce, top: ast.AST) -> list[object]:
    """Flatten the tree under `top`. The statements in it are left to be flattened on demand."""
    flat: list[object] = []
    pending: list[object] = [top]  # a stack, so all that goes onto it is reversed
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending.append(_END_OF_LIST)
            pending.extend(reversed(item))
            continue
        if not isinstance(item, ast.AST):
            flat.append((type(item), item))  # with the type, as 1 == 1.0 == True
            continue
        replacement = reduce(item)
        if replacement is not None:
            if replacement:
                pending.append(replacement)
        elif item is not top and isinstance(item, _ComparedByText):
            text = _comparable_text(unit, item)
            flatten = partial(_flatten, unit, reduce, item)
            flat.append(_LazyStatement(text, flatten))
        else:
            flat.append(type(item))
            values = [value for _, value in ast.iter_fields(item)]
            pending.extend(reversed(values))
    return flat


def _comparable_text(unit: PyUnit, statement: ast.stmt) -> bytes | None:
    """Return a statement's text with its decorators, or None if `reduce` made the statement."""
    if statement not in unit.parent:
        return None
    start, end = unit.span(statement)
    if isinstance(statement, Function | ast.ClassDef) and statement.decorator_list:
        start = unit.span(statement.decorator_list[0]).start
    return unit.text[start:end]

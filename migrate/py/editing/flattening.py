"""A syntax tree as a flat list, which the self-check can compare without recursion.

To check a fix, a rule flattens the file before and after it. The rule's `reduce` function takes out
of both what the fix is meant to change, so the two lists must be equal.
"""

import ast
from collections.abc import Callable, Collection, Mapping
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
        self.text = text  # None if the same text may still mean something else
        self.flatten = flatten

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _LazyStatement):
            return False
        if self.text is not None and self.text == other.text:
            return True
        return self.flatten() == other.flatten()


def flattened(
    unit: PyUnit,
    reduce: Reduce,
    suspects: Collection[str] = (),
    substitutions: Mapping[ast.AST, ast.AST] | None = None,
) -> list[object]:
    """Return the module's nodes and values in preorder, each node passed through `reduce`.

    A statement with the same text in both files counts as equal, unless it has one of the words
    `suspects`, such as a variable whose import has changed. `substitutions` gives nodes that stand
    in the place of the module's own, and are then reduced like any other.
    """
    return _flatten(unit, reduce, suspects, substitutions or {}, top=unit.root)


def _flatten(
    unit: PyUnit,
    reduce: Reduce,
    suspects: Collection[str],
    substitutions: Mapping[ast.AST, ast.AST],
    top: ast.AST,
) -> list[object]:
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
        item = substitutions.get(item, item)
        replacement = reduce(item)
        if replacement is not None:
            if replacement:
                pending.append(replacement)
        elif item is not top and isinstance(item, _ComparedByText):
            text = _comparable_text(unit, item, suspects)
            flatten = partial(_flatten, unit, reduce, suspects, substitutions, item)
            flat.append(_LazyStatement(text, flatten))
        else:
            flat.append(type(item))
            values = [value for _, value in ast.iter_fields(item)]
            pending.extend(reversed(values))
    return flat


def _comparable_text(unit: PyUnit, statement: ast.stmt, suspects: Collection[str]) -> bytes | None:
    """Return a statement's text with its decorators, or None if that has one of `suspects`."""
    if statement not in unit.parent:  # it is a substitute, which has no text
        return None
    start, end = unit.span(statement)
    if isinstance(statement, Function | ast.ClassDef) and statement.decorator_list:
        start = unit.span(statement.decorator_list[0]).start
    text = unit.text[start:end]
    if any(word.encode() in text for word in suspects):
        return None
    return text

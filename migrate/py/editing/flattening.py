"""A syntax tree as a flat list, which the self-check can compare without recursion."""

import ast
from collections.abc import Callable, Collection
from functools import partial

from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function

# What stands for a node: an empty list to drop it, or None to keep it as it is.
Reduce = Callable[[ast.AST], list[object] | None]
_END = object()
_WHOLE = Function | ast.ClassDef | ast.Assign | ast.AnnAssign | ast.Expr


class _Statement:
    """Equal to another with the same text, and only otherwise flattened and compared."""

    def __init__(self, text: bytes | None, flatten: Callable[[], list[object]]) -> None:
        self.text, self.flatten = text, flatten

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Statement):
            return False
        return (
            self.text is not None and self.text == other.text
        ) or self.flatten() == other.flatten()


def flattened(unit: PyUnit, reduce: Reduce, suspects: Collection[str] = ()) -> list[object]:
    """The module in preorder. A statement with one of `suspects` is reduced even if unedited."""

    def flatten(top: ast.AST) -> list[object]:
        flat: list[object] = []
        pending: list[object] = [top]
        while pending:
            item = pending.pop()
            if isinstance(item, list):
                pending += [_END, *reversed(item)]
            elif not isinstance(item, ast.AST):
                flat.append((type(item), item))
            elif (parts := reduce(item)) is not None:
                pending += [parts] if parts else []
            elif item is not top and isinstance(item, _WHOLE):
                first = next(iter(getattr(item, "decorator_list", [])), item)
                text = unit.text[unit.span(first).start : unit.span(item).end]
                is_suspect = any(name.encode() in text for name in suspects)
                flat.append(_Statement(None if is_suspect else text, partial(flatten, item)))
            else:
                flat.append(type(item))
                pending += reversed([value for _, value in ast.iter_fields(item)])
        return flat

    return flatten(unit.root)

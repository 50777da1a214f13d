"""Working out the texts that an expression can be, from the literals that it is made of."""

import ast

from migrate.py.model.unit import PyUnit
from migrate.py.model.values import items_looped_over, possible_values

_MOST_STRINGS = 500  # that one expression is worked out to be


def possible_strings(unit: PyUnit, node: ast.expr, depth: int = 4) -> list[str]:
    """Return every text that `node` can be, or none at all if it may be one that is not in sight.

    This follows variables, loops over literals, and f-strings that are made of those.
    """
    texts: list[str] = []
    for value in possible_values(unit, node, anywhere=True):
        if depth == 0:
            return []
        of_value = _strings_of(unit, value, depth - 1)
        if not of_value or len(texts) + len(of_value) > _MOST_STRINGS:
            return []
        texts.extend(of_value)
    return texts


def _strings_of(unit: PyUnit, value: ast.expr, depth: int) -> list[str]:
    """Return the texts that one expression can be; none if any is not in sight.

    `depth` is how many more levels of variables and parts may be followed.
    """
    match value:
        case ast.Constant(str(text)):
            return [text]
        case ast.FormattedValue(inner, conversion=-1, format_spec=None):  # a bare `{inner}`
            return possible_strings(unit, inner, depth)
        case ast.JoinedStr(parts):
            return _concatenations(unit, parts, depth)
        case ast.BinOp(left, ast.Add(), right):
            return _concatenations(unit, [left, right], depth)
        case ast.Name():
            texts = []
            for item in items_looped_over(unit, value):
                found = possible_strings(unit, item, depth)
                if not found:
                    return []
                texts.extend(found)
            return texts
    return []


def _concatenations(unit: PyUnit, parts: list[ast.expr], depth: int) -> list[str]:
    """Return each way to join one text of every part; none if a part is not in sight."""
    texts = [""]
    for part in parts:
        endings = possible_strings(unit, part, depth)
        if len(texts) * len(endings) > _MOST_STRINGS:
            return []
        texts = [start + ending for start in texts for ending in endings]
    return texts

"""Out-of-place foreach ops return a tuple."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.py.foreach_calls import named_op, possible_values
from migrate.py.foreach_ops import SIGNATURES
from migrate.py.unit import PyUnit

_LIST_METHODS = frozenset(dir(list)) - frozenset(dir(tuple))


def find(unit: PyUnit) -> Iterator[Finding]:
    words = unit.names.spellings("foreach")
    stores = (each for each in unit.nodes(ast.Name, *words) if isinstance(each.ctx, ast.Store))
    words |= {e.id for e in stores if _is_tuple_result(unit, unit.names.assigned_value(e))}
    for node in unit.nodes(ast.expr, *words):
        match node:
            case ast.Attribute(value=result, attr=method) if method in _LIST_METHODS:
                problem = f"has no {method}"
            case ast.Subscript(value=result, ctx=ast.Store() | ast.Del()):
                problem = "cannot be changed"
            case (
                ast.BinOp(left=result, op=ast.Add(), right=ast.List() | ast.ListComp())
                | ast.BinOp(left=ast.List() | ast.ListComp(), op=ast.Add(), right=result)
            ):
                problem = "cannot be added to a list"
            case _:
                continue
        if all(_is_tuple_result(unit, each) for each in possible_values(unit, result)):
            message = f"a foreach op returns a tuple, which {problem}; wrap the call in list()"
            yield Finding(unit.span(node), message, None, Level.ERROR)


def _is_tuple_result(unit: PyUnit, value: ast.expr | None) -> bool:
    named = named_op(unit, value.func) if isinstance(value, ast.Call) else None
    return named is not None and named[0] in SIGNATURES and not named[0].endswith("_")

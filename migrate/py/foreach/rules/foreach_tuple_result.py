"""Out-of-place foreach ops return a tuple, and code may treat it as a list."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.py.foreach.calls import known_calls, named_op
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import possible_values
from migrate.releases.foreach import SIGNATURES

_LIST_METHODS = frozenset(dir(list)) - frozenset(dir(tuple))


def find(unit: PyUnit) -> Iterator[Finding]:
    if all(call.op.endswith("_") for call in known_calls(unit)):
        return
    for node in (*unit.nodes(ast.Attribute), *unit.nodes(ast.Subscript), *unit.nodes(ast.BinOp)):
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
        if all(_is_an_out_of_place_call(unit, value) for value in possible_values(unit, result)):
            message = f"a foreach op returns a tuple, which {problem}; wrap the call in list()"
            yield Finding(unit.span(node), message, None, Level.ERROR)


def _is_an_out_of_place_call(unit: PyUnit, value: ast.expr) -> bool:
    op = named_op(unit, value.func) if isinstance(value, ast.Call) else None
    return op is not None and op.is_torchs and op.name in SIGNATURES and not op.name.endswith("_")

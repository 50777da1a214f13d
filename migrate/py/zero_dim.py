"""Recognising expressions that are certainly 0-D tensors."""

import ast

from migrate.py.foreach_calls import possible_values
from migrate.py.numbers import is_number
from migrate.py.unit import PyUnit

_FULL_REDUCTIONS = frozenset(
    f"torch.{name}"
    for name in ("max", "mean", "min", "norm", "prod", "sum", "linalg.norm", "linalg.vector_norm")
)
_FROM_A_SHAPE = frozenset(
    f"torch.{name}" for name in ("empty", "full", "ones", "rand", "randn", "zeros")
)
_FROM_A_NUMBER = frozenset({"torch.tensor", "torch.as_tensor"})


def zero_dim_source(unit: PyUnit, node: ast.expr) -> list[ast.Call]:
    """The calls that make the 0-D tensor `node`, or none if it may be anything else."""
    while isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        node = node.operand
    values = possible_values(unit, node)
    calls = [each for each in values if isinstance(each, ast.Call) and _makes_one(unit, each)]
    return calls if len(calls) == len(values) else []


def _makes_one(unit: PyUnit, call: ast.Call) -> bool:
    name = unit.names.qualified(call.func)
    match call.args:
        case [ast.Tuple(elts=[]) | ast.List(elts=[]), *_] if name in _FROM_A_SHAPE:
            return True
        case [first, *_] if name in _FROM_A_NUMBER:
            return is_number(unit, first)
        case [first] if name in _FULL_REDUCTIONS:
            return not call.keywords and not isinstance(first, ast.Starred)
    return name == "torch.scalar_tensor"

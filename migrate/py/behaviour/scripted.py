"""Calls that worked only in TorchScript, which took an operator's own signature for Python's."""

import ast
from collections.abc import Iterator

from migrate.py.behaviour.calls import function_calls
from migrate.py.behaviour.changes import Change, Effect
from migrate.py.editing.recipes.new_code import Rewrite, code
from migrate.py.model.observed import observed_failures
from migrate.py.model.unit import PyUnit

_WITHOUT_TORCHSCRIPT = "2.16"
_NOT_COMPILED = "the TorchScript of an old torch need not compile this any more"
_TAKE_EACH_TENSOR = ("block_diag", "broadcast_tensors", "cartesian_prod", "chain_matmul")


def operator_signatures(unit: PyUnit) -> Iterator[Change]:
    yield from _separate_dimensions(unit)
    yield from _listed_tensors(unit)


def _separate_dimensions(unit: PyUnit) -> Iterator[Change]:
    """Yield each `tensordot(a, b, [0], [1])`. In Python, the fourth parameter is `out`."""
    for call in function_calls(unit, "tensordot"):
        match call.node:
            case ast.Call(callee, [a, b, of_a, of_b], []):
                if isinstance(of_b, ast.List | ast.Tuple) or observed_failures(unit, call.node):
                    dims = ast.keyword("dims", code("(of_a, of_b)", of_a=of_a, of_b=of_b))
                    new = ast.Call(callee, [a, b], [dims])
                    problem = "only TorchScript took tensordot's dimensions as two arguments"
                    yield _change(call.node, new, problem, "pass them as a pair, in dims=")


def _listed_tensors(unit: PyUnit) -> Iterator[Change]:
    """Yield the like of `broadcast_tensors([a, b])`."""
    for call in function_calls(unit, *_TAKE_EACH_TENSOR):
        match call.node:
            case ast.Call(callee, [ast.List(tensors)], []):
                problem = f"only TorchScript took the tensors of {call.name} in a list"
                new = ast.Call(callee, list(tensors), [])
                yield _change(call.node, new, problem, "pass each on its own")


def _change(old: ast.Call, new: ast.Call, problem: str, advice: str) -> Change:
    """Return the change for a call that raises TypeError once torch has no TorchScript."""
    rewrite = Rewrite(old, new, (_NOT_COMPILED,))
    return Change(
        old, Effect.RAISES, _WITHOUT_TORCHSCRIPT, problem, advice, rewrite, failure="TypeError"
    )

"""A 0-D tensor where torch wants a number is read on the host."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.py.foreach_calls import ForeachCall, known_calls
from migrate.py.unit import PyUnit
from migrate.py.zero_dim import zero_dim_source

_TAKE_A_TENSOR = frozenset({"add", "mul", "div"})


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in known_calls(unit):
        for value in filter(None, _read_as_numbers(call)):
            sources = zero_dim_source(unit, value)
            if sources and not all(map(_is_on_the_cpu, sources)):
                message = (
                    "this 0-D tensor is read on the host: on a GPU, a sync and no graph capture"
                )
                if call.op.rstrip("_") == "add" and value is call.operand(1):
                    message += "; with alpha=1 it stays on the device"
                yield call.finding(value, message, level=Level.WARNING)


def _read_as_numbers(call: ForeachCall) -> Iterator[ast.expr | None]:
    op, count = call.op.rstrip("_"), len(call.signature.operands)
    yield from (each.value for each in call.node.keywords if each.arg in ("alpha", "scalar"))
    if op in ("addcmul", "addcdiv"):
        yield None if call.is_public else getattr(call.keyword("value"), "value", None)
    elif count > 1 and op not in ("copy", "mm") and not call.keyword("scalar"):
        selects_tensor = op in _TAKE_A_TENSOR and (op != "add" or call.keyword("alpha", "other"))
        is_rejected = op == "sub" and call.keyword("alpha")
        yield None if selects_tensor or is_rejected else call.operand(count - 1)


def _is_on_the_cpu(source: ast.Call) -> bool:
    devices = (each.value for each in source.keywords if each.arg == "device")
    parts = (node for each in devices if not isinstance(each, ast.IfExp) for node in ast.walk(each))
    return any(isinstance(node, ast.Constant) and node.value == "cpu" for node in parts)

"""A 0-D tensor where torch wants a number is read on the host."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.py.foreach.calls import ForeachCall, known_calls
from migrate.py.model.numbers import zero_dim_sources
from migrate.py.model.unit import PyUnit

_TAKE_A_TENSOR = frozenset({"add", "mul", "div"})


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in known_calls(unit):
        for value in filter(None, _read_as_numbers(call)):
            sources = zero_dim_sources(unit, value)
            if sources and not all(map(_is_on_the_cpu, sources)):
                message = (
                    "this 0-D tensor is read on the host: on a GPU, a sync and no graph capture"
                )
                if call.op.rstrip("_") == "add" and value is call.argument(1):
                    message += "; with alpha=1 it stays on the device"
                yield call.finding(value, message, level=Level.WARNING)


def _read_as_numbers(call: ForeachCall) -> Iterator[ast.expr | None]:
    op, count = call.op.rstrip("_"), len(call.signature.operands)
    yield from (
        keyword.value for keyword in call.node.keywords if keyword.arg in ("alpha", "scalar")
    )
    if op in ("addcmul", "addcdiv"):
        yield None if call.is_public or not call.keyword("value") else call.argument(count)
    elif count > 1 and op not in ("copy", "mm") and not call.keyword("scalar"):
        selects_tensor = op in _TAKE_A_TENSOR and (op != "add" or call.keyword("alpha", "other"))
        is_rejected = op == "sub" and call.keyword("alpha")
        yield None if selects_tensor or is_rejected else call.argument(count - 1)


def _is_on_the_cpu(source: ast.Call) -> bool:
    devices = (keyword.value for keyword in source.keywords if keyword.arg == "device")
    parts = (
        node for device in devices if not isinstance(device, ast.IfExp) for node in ast.walk(device)
    )
    return any(isinstance(node, ast.Constant) and node.value == "cpu" for node in parts)

"""A 0-D tensor where torch wants a number is read on the host."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.py.foreach.calls import ForeachCall, known_calls
from migrate.py.model.types.questions import is_zero_dim_tensor, types_of
from migrate.py.model.unit import PyUnit

_MESSAGE = "this 0-D tensor is read on the host: on a GPU, a sync and no graph capture"


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in known_calls(unit):
        for value in _read_as_numbers(call):
            if not is_zero_dim_tensor(unit, value):
                continue
            if all(type_.device == "cpu" for type_ in types_of(unit, value)):
                continue
            message = _MESSAGE
            if call.op.rstrip("_") == "add" and value is call.argument(1):
                message += "; with alpha=1 it stays on the device"
            yield call.finding(value, message, level=Level.WARNING)


def _read_as_numbers(call: ForeachCall) -> Iterator[ast.expr]:
    """Yield the arguments that torch turns into a Python number, if they are 0-D tensors."""
    for keyword in call.node.keywords:
        if keyword.arg in ("alpha", "scalar"):
            yield keyword.value
    op = call.op.rstrip("_")
    if op in ("addcmul", "addcdiv"):
        factor = call.keyword("value")
        if factor and not call.is_public:  # the public function refuses a tensor there
            yield factor.value
    elif _reads_its_last_operand(call, op):
        operand = call.argument(len(call.signature.operands) - 1)
        if operand:
            yield operand


def _reads_its_last_operand(call: ForeachCall, op: str) -> bool:
    """Tell whether torch would take a 0-D tensor in the op's last place for a Python number."""
    if len(call.signature.operands) < 2 or op in ("copy", "mm") or call.keyword("scalar"):
        return False
    if op in ("mul", "div"):  # these have an overload for a tensor
        return False
    if op == "add":  # and so has this one, which only these keywords select
        return not call.keyword("alpha", "other")
    return not (op == "sub" and call.keyword("alpha"))  # that raises, which is another rule's

"""foreach ops take a list or a tuple, and no other iterable."""

import ast
from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix
from migrate.core.version import ANY_TORCH
from migrate.py.foreach.calls import ForeachCall, known_calls
from migrate.py.foreach.invariants import lint_invariant
from migrate.py.model.types.classes import DICT_VIEW, ITERATOR
from migrate.py.model.types.questions import is_instance, is_tensor
from migrate.py.model.unit import PyUnit

invariant = lint_invariant


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in known_calls(unit):
        for place in range(len(call.signature.operands)):
            operand = call.argument(place)
            if operand is None:
                continue
            if is_instance(unit, operand, ITERATOR, DICT_VIEW, "torch.nn.ParameterList"):
                message = f"foreach {call.op} takes a list or a tuple, and no other iterable"
                yield call.finding(operand, message, _fix(unit, call, operand))
            elif _lists_none(operand):
                yield call.finding(operand, f"foreach {call.op} takes no None in a list")
        first = call.argument(0)
        if first and call.op != "pow" and is_tensor(unit, first):
            yield call.finding(first, f"foreach {call.op} takes a list of tensors, not one tensor")


def _lists_none(operand: ast.expr) -> bool:
    if not isinstance(operand, ast.List | ast.Tuple):
        return False
    return any(isinstance(item, ast.Constant) and item.value is None for item in operand.elts)


def _fix(unit: PyUnit, call: ForeachCall, operand: ast.expr) -> Fix | None:
    """Return the fix that makes a list of the operand, if there is a safe one."""
    start, end = unit.span(operand)
    if isinstance(operand, ast.GeneratorExp):
        edits = [Edit(start, start + 1, b"["), Edit(end - 1, end, b"]")]
        if end == unit.span(call.node).end:  # as the only argument, it shares the call's brackets
            edits = [Edit(start, start + 1, b"(["), Edit(end - 1, end, b"])")]
        return Fix.of(edits, ANY_TORCH)
    # A variable's iterator may be read again later, and would then be empty.
    if isinstance(operand, ast.Name) or unit.names.bindings("list", operand):
        return None
    return Fix.of([Edit.insert(start, b"list("), Edit.insert(end, b")")], ANY_TORCH)

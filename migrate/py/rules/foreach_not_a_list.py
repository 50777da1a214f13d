"""foreach ops take a list or a tuple, and no other iterable."""

import ast
from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix
from migrate.core.version import ANY_TORCH
from migrate.py.foreach_calls import ForeachCall, known_calls, possible_values
from migrate.py.lint_meaning import lint_meaning
from migrate.py.unit import PyUnit

meaning = lint_meaning

_LAZY_FUNCTIONS = frozenset(
    [*(f"builtins.{name}" for name in ("filter", "iter", "map", "reversed")), "itertools.chain"]
)


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in known_calls(unit):
        operands = (call.operand(at) for at in range(len(call.signature.operands)))
        for operand in filter(None, operands):
            if all(_is_lazy(unit, each) for each in possible_values(unit, operand)):
                message = f"foreach {call.op} takes a list or a tuple, not an iterator"
                yield call.finding(operand, message, _fix(unit, call, operand))


def _is_lazy(unit: PyUnit, value: ast.expr) -> bool:
    match value:
        case ast.GeneratorExp() | ast.Call(func=ast.Attribute(attr="parameters" | "buffers")):
            return True
        case ast.Call(func=ast.Attribute(attr="values", value=owner), args=[]):
            return all(isinstance(e, ast.Dict | ast.DictComp) for e in possible_values(unit, owner))
    return isinstance(value, ast.Call) and unit.names.qualified(value.func) in _LAZY_FUNCTIONS


def _fix(unit: PyUnit, call: ForeachCall, operand: ast.expr) -> Fix | None:
    start, end = unit.span(operand)
    if isinstance(operand, ast.GeneratorExp):
        # As the only argument, a generator shares the call's parentheses.
        opening, closing = (b"([", b"])") if end == unit.span(call.node).end else (b"[", b"]")
        return Fix.of([Edit(start, start + 1, opening), Edit(end - 1, end, closing)], ANY_TORCH)
    # A variable's iterator may be read again later, and would then be empty.
    if isinstance(operand, ast.Name) or unit.names.bindings("list", operand):
        return None
    return Fix.of([Edit.insert(start, b"list("), Edit.insert(end, b")")], ANY_TORCH)

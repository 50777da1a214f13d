"""foreach ops take a list or a tuple, and no other iterable."""

import ast
from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix
from migrate.core.version import ANY_TORCH
from migrate.py.foreach.calls import ForeachCall, known_calls
from migrate.py.foreach.meaning import lint_meaning
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import possible_values

invariant = lint_meaning

_LAZY_FUNCTIONS = frozenset(
    [
        *(f"builtins.{name}" for name in ("filter", "iter", "map", "reversed")),
        "itertools.chain",
        "torch.nn.ParameterList",
    ]
)
_MAKE_A_TENSOR = frozenset(
    f"torch.{name}" for name in ("arange", "empty", "ones", "rand", "randn", "tensor", "zeros")
)


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in known_calls(unit):
        operands = (call.argument(at) for at in range(len(call.signature.operands)))
        for operand in filter(None, operands):
            if all(_is_lazy(unit, value) for value in possible_values(unit, operand)):
                message = f"foreach {call.op} takes a list or a tuple, and no other iterable"
                yield call.finding(operand, message, _fix(unit, call, operand))
            elif any(_is_none(item) for item in getattr(operand, "elts", ())):
                yield call.finding(operand, f"foreach {call.op} takes no None in a list")
        first = call.argument(0)
        if (
            first
            and call.op != "pow"
            and all(_is_tensor(unit, e) for e in possible_values(unit, first))
        ):
            yield call.finding(first, f"foreach {call.op} takes a list of tensors, not one tensor")


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _is_tensor(unit: PyUnit, value: ast.expr) -> bool:
    return isinstance(value, ast.Call) and unit.names.qualified(value.func) in _MAKE_A_TENSOR


def _is_lazy(unit: PyUnit, value: ast.expr) -> bool:
    match value:
        case ast.GeneratorExp():
            return True
        case ast.Call(func=ast.Attribute(attr="parameters" | "buffers" as method, value=owner)):
            # The project's own method may give a list, as a GradBucket's does.
            is_own = unit.modules.defines_method(method)
            return not is_own and b"bucket" not in unit.source(owner).lower()
        case ast.Call(func=ast.Attribute(attr="values", value=owner), args=[]):
            return all(_is_dict(unit, held) for held in possible_values(unit, owner))
    return isinstance(value, ast.Call) and unit.names.qualified(value.func) in _LAZY_FUNCTIONS


def _is_dict(unit: PyUnit, value: ast.expr) -> bool:
    is_made = isinstance(value, ast.Call) and unit.names.qualified(value.func) == "builtins.dict"
    return is_made or isinstance(value, ast.Dict | ast.DictComp)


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

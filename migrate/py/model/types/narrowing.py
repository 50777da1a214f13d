"""What a test around an expression says of it, as in `if torch.is_tensor(x): ...`."""

import ast

from migrate.core.types import TENSOR
from migrate.project.unit import per_unit
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.tree import Function, root_of


def tested_as_tensor(unit: PyUnit, node: ast.expr) -> bool | None:
    """Tell whether `node` runs only if it is a tensor, or only if it is none; else return None."""
    tests = _tests_for_tensors(unit)
    if not tests:
        return None
    for parent, child in unit.ancestors(node):
        if isinstance(parent, Function | ast.Lambda):
            break
        if not isinstance(parent, ast.If | ast.IfExp) or child is parent.test:
            continue
        test = parent.test
        is_negated = False
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            test = test.operand
            is_negated = True
        if test in tests and ast.dump(tests[test]) == ast.dump(node):
            if _is_rebound_within(unit, node, parent):
                return None
            is_in_body = child is parent.body or unit.block_of(child) is parent.body
            return is_in_body != is_negated
    return None


@per_unit
def _tests_for_tensors(unit: PyUnit) -> dict[ast.expr, ast.expr]:
    """Return each `torch.is_tensor(x)` and `isinstance(x, torch.Tensor)`, with its `x`."""
    tests: dict[ast.expr, ast.expr] = {}
    callees: list[ast.expr] = [*unit.names.loads("isinstance"), *unit.names.loads("is_tensor")]
    callees.extend(unit.attributes_named("is_tensor"))
    for callee in callees:
        match unit.call_of(callee):
            case ast.Call(ast.Name("isinstance"), [subject, cls]) as call:
                if resolved_name(unit, cls) == TENSOR:
                    tests[call] = subject
            case ast.Call(
                ast.Name("is_tensor") | ast.Attribute(attr="is_tensor"), [subject]
            ) as call:
                if resolved_name(unit, call.func) == "torch.is_tensor":
                    tests[call] = subject
    return tests


def _is_rebound_within(unit: PyUnit, node: ast.expr, branching: ast.AST) -> bool:
    root = root_of(node)
    if not isinstance(root, ast.Name):
        return False
    bindings = unit.names.bindings(root.id, root)
    return any(unit.is_within(binding, branching) for binding in bindings)

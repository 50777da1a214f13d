"""Proof that an expression is a Python number, or a 0-D tensor.

Annotations prove nothing: optimizers declare `lr: float` and are given tensors.
"""

import ast

from migrate.py.model.unit import PyUnit
from migrate.py.model.values import is_local, possible_values, reaching_bindings

_ALWAYS_NUMBERS = frozenset(
    f"builtins.{name}" for name in ("bool", "complex", "float", "int", "len")
)
_NUMBERS_FROM_NUMBERS = frozenset(
    f"builtins.{name}" for name in ("abs", "max", "min", "pow", "round")
)
# These return a tuple, or a tensor when given tensors.
_MATH_EXCEPTIONS = frozenset({"math.frexp", "math.modf", "math.prod", "math.sumprod"})
_FULL_REDUCTIONS = frozenset(
    f"torch.{name}"
    for name in ("max", "mean", "min", "norm", "prod", "sum", "linalg.norm", "linalg.vector_norm")
)
_FROM_A_SHAPE = frozenset(
    f"torch.{name}" for name in ("empty", "full", "ones", "rand", "randn", "zeros")
)


def is_number(unit: PyUnit, expression: ast.expr) -> bool:
    pending, seen = [expression], set()
    while pending:
        node = pending.pop()
        if node in seen:  # as in `x = x * 2`: a number if every other source of `x` is
            continue
        seen.add(node)
        needed = _depends_on(unit, node)
        if needed is None:
            return False
        pending += needed
    return True


def zero_dim_sources(unit: PyUnit, node: ast.expr) -> list[ast.Call]:
    """The calls that make the 0-D tensor `node`, or none if it may be anything else."""
    while isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        node = node.operand
    values = possible_values(unit, node)
    calls = [call for call in values if isinstance(call, ast.Call) and _makes_zero_dim(unit, call)]
    return calls if len(calls) == len(values) else []


def _makes_zero_dim(unit: PyUnit, call: ast.Call) -> bool:
    name = unit.names.qualified(call.func)
    match call.args:
        case [ast.Tuple(elts=[]) | ast.List(elts=[]), *_] if name in _FROM_A_SHAPE:
            return True
        case [first, *_] if name in ("torch.tensor", "torch.as_tensor"):
            return is_number(unit, first)
        case [first] if name in _FULL_REDUCTIONS:
            return not call.keywords and not isinstance(first, ast.Starred)
    return name == "torch.scalar_tensor"


def _depends_on(unit: PyUnit, node: ast.expr) -> list[ast.expr] | None:
    """The expressions that must be numbers for `node` to be one; None if it cannot be known."""
    match node:
        case ast.Constant(value=int() | float() | complex()) | ast.UnaryOp(op=ast.Not()):
            return []
        case ast.UnaryOp():
            return [node.operand]
        case ast.BinOp():
            return [node.left, node.right]
        case ast.BoolOp():
            return list(node.values)
        case ast.IfExp():
            return [node.body, node.orelse]
        case ast.NamedExpr():
            return [node.value]
        case ast.Call(func=ast.Attribute(attr="item" | "numel"), args=[], keywords=[]):
            return []
        case ast.Call():
            function = unit.names.qualified(node.func) or ""
            if function in _NUMBERS_FROM_NUMBERS and not node.keywords:
                return list(node.args)
            return [] if function in _ALWAYS_NUMBERS or _is_from_math(function) else None
        case ast.Name() | ast.Attribute() if _is_from_math(unit.names.qualified(node) or ""):
            return []
        case ast.Name():
            return _values_of(unit, node)
    return None


def _is_from_math(name: str) -> bool:
    return name.startswith("math.") and name not in _MATH_EXCEPTIONS


def _values_of(unit: PyUnit, name: ast.Name) -> list[ast.expr] | None:
    names, owner = unit.names, unit.names.owner(name.id, name)
    # Another module can set a global before a function reads it.
    if isinstance(owner, ast.ClassDef) or (owner is unit.root and not is_local(unit, name)):
        return None
    bindings = [b for b in reaching_bindings(unit, name) if not names.is_declaration(b)]
    values: list[ast.expr] = []
    for binding in bindings:
        parent = unit.parent[binding]
        if value := names.assigned_value(binding):
            values.append(value)
        elif isinstance(parent, ast.AugAssign):
            values += [parent.target, parent.value]
        elif not _counts(unit, binding):
            return None
    return values if bindings else None


def _counts(unit: PyUnit, binding: ast.AST) -> bool:
    """Whether `binding` is the variable of a `range` or the index of an `enumerate`."""
    parent, function = unit.parent[binding], "builtins.range"
    if isinstance(parent, ast.Tuple) and parent.elts[0] is binding:
        parent, function = unit.parent[parent], "builtins.enumerate"
    match parent:
        case ast.For(iter=ast.Call(func=callee)) | ast.comprehension(iter=ast.Call(func=callee)):
            return unit.names.qualified(callee) == function
    return False

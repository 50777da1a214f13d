"""Proof that an expression is a Python number and never a tensor.

Annotations prove nothing: optimizers declare `lr: float` and are given tensors.
"""

import ast

from migrate.py.unit import PyUnit

_ALWAYS_NUMBERS = frozenset(
    f"builtins.{name}" for name in ("bool", "complex", "float", "int", "len")
)
_NUMBERS_FROM_NUMBERS = frozenset(
    f"builtins.{name}" for name in ("abs", "max", "min", "pow", "round")
)
# These return a tuple, or a tensor when given tensors.
_MATH_EXCEPTIONS = frozenset({"math.frexp", "math.modf", "math.prod", "math.sumprod"})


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
    names = unit.names
    scope = names.owner(name.id, name)
    if scope is None or isinstance(scope.node, ast.ClassDef):
        return None
    is_global = scope is names.module
    # Another module can set a global before a function reads it.
    if is_global and (names.scope_of[name] is not scope or names.has_star_import):
        return None
    bindings = unit.reaching.bindings(name, scope)
    if is_global and unit.is_notebook:  # cells run in any order
        bindings = [] if unit.is_hidden(name.id) else scope.bindings[name.id]
    if all(names.is_declaration(each) for each in bindings):
        return None
    values: list[ast.expr] = []
    for binding in bindings:
        parent = names.parent[binding]
        if value := names.assigned_value(binding):
            values.append(value)
        elif isinstance(parent, ast.AugAssign):
            values += [parent.target, parent.value]
        elif not (names.is_declaration(binding) or _counts(unit, binding)):
            return None
    return values


def _counts(unit: PyUnit, binding: ast.AST) -> bool:
    """Whether `binding` is the variable of a `range` or the index of an `enumerate`."""
    parent, function = unit.names.parent[binding], "builtins.range"
    if isinstance(parent, ast.Tuple) and parent.elts[0] is binding:
        parent, function = unit.names.parent[parent], "builtins.enumerate"
    match parent:
        case ast.For(iter=ast.Call(func=callee)) | ast.comprehension(iter=ast.Call(func=callee)):
            return unit.names.qualified(callee) == function
    return False

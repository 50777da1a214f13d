"""What the code around a dotted name does with it: calls it, assigns it, tests it, and so on."""

import ast

from migrate.project.unit import per_unit
from migrate.py.model.graph.summary import Role
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Function, last_name

_BLIND_TO_ANNOTATIONS = frozenset({
    "abstractmethod", "cache", "cached_property", "classmethod", "contextmanager", "lru_cache",
    "overload", "override", "property", "setter", "staticmethod", "wraps",
})  # fmt: skip
_READERS_OF_ANNOTATIONS = (
    b"get_type_hints", b"__annotations__", b"pydantic", b"beartype", b"typeguard",
)  # fmt: skip


def role_of(unit: PyUnit, node: ast.expr) -> Role:
    """Return what the code around the chain `node` does with it."""
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        return Role.STORE
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Del):
        return Role.DELETE
    if unit.call_of(node) or unit.is_decorator(node):
        return Role.CALL
    if _is_a_base(unit, node):
        return Role.BASE
    if _is_only_tested(unit, node):
        return Role.PROBE
    if unit.is_in_annotation(node):
        return Role.CLASS_TEST if _is_annotation_read(unit, node) else Role.ANNOTATION
    if _is_tested_for(unit, node):
        return Role.CLASS_TEST
    return Role.VALUE


def _is_a_base(unit: PyUnit, node: ast.expr) -> bool:
    """Tell whether a class derives from `node`, or from the like of `node[int]`."""
    parent = unit.parent[node]
    if isinstance(parent, ast.Subscript) and parent.value is node:
        return _is_a_base(unit, parent)
    return isinstance(parent, ast.ClassDef) and node in parent.bases


def _is_annotation_read(unit: PyUnit, node: ast.expr) -> bool:
    """Tell whether the annotation around `node` may steer the program, as in `singledispatch`."""
    statement = unit.statement_of(node)
    if isinstance(statement, Function):
        for decorator in statement.decorator_list:
            callee = decorator.func if isinstance(decorator, ast.Call) else decorator
            is_torchs = is_under(unit.names.qualified(callee) or "", "torch")
            if not is_torchs and last_name(callee) not in _BLIND_TO_ANNOTATIONS:
                return True
    elif not isinstance(unit.names.scope_of(statement), ast.ClassDef):
        return False
    return _reads_annotations(unit)


@per_unit
def _reads_annotations(unit: PyUnit) -> bool:
    """Tell whether the module has some means of reading annotations as it runs."""
    if unit.names.loads("fields") or unit.attributes_named("annotation"):
        return True
    if any(unit.call_of(member) for member in unit.attributes_named("fields")):
        return True
    return any(word in unit.text for word in _READERS_OF_ANNOTATIONS)


def _is_tested_for(unit: PyUnit, node: ast.expr) -> bool:
    """Tell whether `node` is the `A` of `isinstance(x, A)` or of `issubclass(x, (A, B))`."""
    classes: ast.AST = node
    if isinstance(unit.parent[node], ast.Tuple):
        classes = unit.parent[node]
    match unit.parent[classes]:
        case ast.Call(ast.Name("isinstance" | "issubclass"), [_, second]):
            return second is classes
    return False


def _is_only_tested(unit: PyUnit, node: ast.expr) -> bool:
    """Tell whether the code only asks if `node` is there, as in `if f:` or `f is None`."""
    match unit.parent[node]:
        case ast.Expr() | ast.UnaryOp(op=ast.Not()) | ast.Delete():
            return True
        case ast.If(test) | ast.IfExp(test) | ast.While(test) | ast.Assert(test):
            return test is node
        case ast.Compare(_, [ast.Is() | ast.IsNot()], [ast.Constant(None)]):
            return True
        case ast.Call(ast.Name("callable" | "bool" | "dir")):
            return True
        case ast.BoolOp() as joint:
            return _is_only_tested(unit, joint)
    return False

"""Code that tests what the installed torch has, and the calls that it guards."""

import ast
from collections.abc import Iterator

from migrate.py.scope import Function
from migrate.py.unit import PyUnit

_LOOKUPS = frozenset(f"builtins.{name}" for name in ("delattr", "getattr", "hasattr", "setattr"))
_CATCHES_IMPORT = frozenset({"ImportError", "ModuleNotFoundError", "Exception", "BaseException"})


def looked_up_name(unit: PyUnit, node: ast.AST) -> ast.expr | None:
    """The `name` of `hasattr(torch, name)`, `name in dir(torch)` and their kin."""
    names = unit.names
    match node:
        case ast.Call(func=function, args=[module, name, *_]) if names.qualified(module) == "torch":
            is_builtin = isinstance(function, ast.Name) and f"builtins.{function.id}" in _LOOKUPS
            is_patch = isinstance(function, ast.Attribute) and function.attr in (
                "object",
                "setattr",
            )
            return name if is_builtin or is_patch else None
        case ast.Compare(left=name, ops=[ast.In() | ast.NotIn()], comparators=[container]):
            return name if _is_namespace_of_torch(unit, container) else None
        case ast.Subscript(value=container, slice=name):
            return name if _is_namespace_of_torch(unit, container) else None
    return None


def is_probed(unit: PyUnit, node: ast.AST, attribute: str) -> bool:
    """Whether `node` stands inside an `if` or `try` that tests for `torch.<attribute>`."""
    tests = (test for test, _ in enclosing_tests(unit, node))
    return any(probes_for(unit, test, attribute) for test in tests) or any(
        "AttributeError" in caught for caught in _enclosing_handlers(unit, node)
    )


def is_guarded_import(unit: PyUnit, statement: ast.ImportFrom, attribute: str) -> bool:
    """Whether the import is a probe, a fallback, or behind a probe."""
    in_handler = isinstance(unit.names.parent[statement], ast.ExceptHandler)
    is_tried = any(each & _CATCHES_IMPORT for each in _enclosing_handlers(unit, statement))
    return in_handler or is_tried or is_probed(unit, statement, attribute)


def enclosing_tests(unit: PyUnit, node: ast.AST) -> Iterator[tuple[ast.expr, ast.AST]]:
    for parent, child in unit.names.ancestors(node):
        if isinstance(parent, ast.If | ast.IfExp | ast.While) and child is not parent.test:
            yield parent.test, parent
        elif isinstance(parent, ast.BoolOp) and isinstance(child, ast.expr):
            yield from ((test, parent) for test in parent.values[: parent.values.index(child)])


def _enclosing_handlers(unit: PyUnit, node: ast.AST) -> Iterator[set[str]]:
    for parent, child in unit.names.ancestors(node):
        if isinstance(parent, Function | ast.Lambda):
            return
        if isinstance(parent, ast.Try) and unit.names.block_of.get(child) is parent.body:
            yield from map(caught_by, parent.handlers)
        elif isinstance(parent, ast.With) and isinstance(child, ast.stmt):
            for call in (item.context_expr for item in parent.items):
                if (
                    isinstance(call, ast.Call)
                    and unit.names.qualified(call.func) == "contextlib.suppress"
                ):
                    yield identifiers(call)


def caught_by(handler: ast.ExceptHandler) -> set[str]:
    return identifiers(handler.type) if handler.type else {"BaseException"}


def identifiers(tree: ast.AST) -> set[str]:
    nodes = list(ast.walk(tree))
    plain = {node.id for node in nodes if isinstance(node, ast.Name)}
    return plain | {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def probes_for(unit: PyUnit, test: ast.AST, attribute: str) -> bool:
    names = (looked_up_name(unit, node) for node in ast.walk(test))
    return any(isinstance(name, ast.Constant) and name.value == attribute for name in names)


def _is_namespace_of_torch(unit: PyUnit, node: ast.expr) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="dir" | "vars"), args=[module]):
            return unit.names.qualified(module) == "torch"
    return unit.names.qualified(node) == "torch.__dict__"

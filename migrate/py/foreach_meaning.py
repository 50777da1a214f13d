"""A module's tree with private and public foreach calls in one form, for the self-check."""

import ast

from migrate.py.flattening import flattened
from migrate.py.foreach_arguments import passed, plan
from migrate.py.foreach_ops import PRIVATE_PREFIX, SIGNATURES
from migrate.py.foreach_uses import imported_functions
from migrate.py.unit import PyUnit


def foreach_meaning(unit: PyUnit) -> list[object]:
    """The tree in preorder, without the imports that a fix may add or remove."""
    private_imports = set(imported_functions(unit))

    def reduced(node: ast.AST) -> list[object] | None:
        if node in private_imports or _is_scaffolding(node, private_imports):
            return []
        return _foreach_call(unit, node) if isinstance(node, ast.Call) else None

    return flattened(unit, reduced)


def _foreach_call(unit: PyUnit, call: ast.Call) -> list[object] | None:
    match call.func:
        case ast.Attribute(value=ast.Attribute(attr="foreach"), attr=op) if op in SIGNATURES:
            return [op, *([each.keyword, each.value] for each in passed(call))]
        case ast.Attribute(attr=name):
            pass
        case ast.Name():
            name = (unit.names.qualified(call.func) or "").removeprefix("torch.")
        case _:
            return None
    op = name.removeprefix(PRIVATE_PREFIX)
    arguments = plan(call, SIGNATURES[op]) if op != name and op in SIGNATURES else None
    if arguments is None or isinstance(arguments, str):
        return None
    alpha = [["alpha", ast.Constant(1)]] if arguments.add_alpha else []
    return [op, *([each.keyword, each.value] for each in arguments.new), *alpha]


def _is_scaffolding(node: ast.AST, private_imports: set[ast.alias]) -> bool:
    match node:
        case ast.Pass() | ast.Import(names=[ast.alias(name="torch", asname=None)]):
            return True
        case ast.ImportFrom():
            return private_imports.issuperset(node.names)
    return False

"""A module's tree with private and public foreach calls in one form, for the self-check."""

import ast

from migrate.py.arguments import passed, plan
from migrate.py.compat_import import compat_op, imports_of, wanted_module
from migrate.py.flattening import flattened
from migrate.py.foreach_ops import PRIVATE_PREFIX, SIGNATURES
from migrate.py.foreach_uses import imported_functions
from migrate.py.unit import PyUnit


def foreach_meaning(unit: PyUnit) -> list[object]:
    """The tree in preorder, without the imports that a fix may add or remove."""
    scaffolding = set(imported_functions(unit))
    if module := wanted_module(unit):
        aliases = unit.nodes(ast.alias, "torch")
        scaffolding |= {each for each in aliases if unit.names.imported(each) == "torch"}
        scaffolding |= set(imports_of(unit, module))

    def reduced(node: ast.AST) -> list[object] | None:
        if node in scaffolding or _is_scaffolding(node, scaffolding):
            return []
        return _foreach_call(unit, node) if isinstance(node, ast.Call) else None

    return flattened(unit, reduced)


def _foreach_call(unit: PyUnit, call: ast.Call) -> list[object] | None:
    if op := compat_op(unit, call.func):
        return [op, *([each.keyword, each.value] for each in passed(call))]
    match call.func:
        case ast.Attribute(value=module, attr=op) if op in SIGNATURES and _is_public(unit, module):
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


def _is_public(unit: PyUnit, module: ast.expr) -> bool:
    return (
        getattr(module, "attr", "") == "foreach" or unit.names.qualified(module) == "torch.foreach"
    )


def _is_scaffolding(node: ast.AST, imports: set[ast.alias]) -> bool:
    match node:
        case ast.Pass() | ast.Import(names=[ast.alias(name="torch", asname=None)]):
            return True
        case ast.Import() | ast.ImportFrom():
            return imports.issuperset(node.names)
    return False

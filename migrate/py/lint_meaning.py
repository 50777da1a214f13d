"""A module's tree with each foreach call reduced to its values, for the self-check."""

import ast

from migrate.py.arguments import passed
from migrate.py.flattening import flattened
from migrate.py.foreach_calls import named_op
from migrate.py.unit import PyUnit


def lint_meaning(unit: PyUnit) -> list[object]:
    """A repair may add or drop a keyword, or make a list of a value. It may not reorder."""

    def reduced(node: ast.AST) -> list[object] | None:
        if not isinstance(node, ast.Call) or not named_op(unit, node.func):
            return None
        return [node.func, *(_unlisted(each.value) for each in passed(node))]

    return flattened(unit, reduced)


def _unlisted(value: ast.expr) -> object:
    match value:
        case ast.Call(func=ast.Name(id="list"), args=[inner], keywords=[]):
            return inner
        case ast.GeneratorExp() | ast.ListComp():
            return [value.elt, value.generators]
    return value

"""What the self-checks compare: a module's tree with each foreach call in one form."""

import ast

from migrate.py.editing.arguments import Passed, Plan, compared, passed, plan
from migrate.py.editing.flattening import flattened
from migrate.py.editing.imports.compat import imports_of
from migrate.py.foreach.calls import named_op, references
from migrate.py.model.compat_modules import AS_NUMBER, compat_function
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Import, dotted
from migrate.releases.foreach import SIGNATURES


def conversion_meaning(unit: PyUnit) -> list[object]:
    """Private calls read as public ones, without the imports that a fix may add or remove."""
    scaffolding = {
        node for node, op in references(unit) if isinstance(node, ast.alias) and not op.is_public
    }
    scaffolding |= {
        alias for alias in unit.nodes(ast.alias) if (alias.name, alias.asname) == ("torch", None)
    }
    if module := unit.context.compat:
        scaffolding |= {
            alias for alias in unit.nodes(ast.alias) if unit.names.imported(alias) == "torch"
        }
        scaffolding |= set(imports_of(unit, module))

    def reduced(node: ast.AST) -> list[object] | None:
        is_empty = isinstance(node, ast.Pass) or (
            isinstance(node, Import) and scaffolding >= {*node.names}
        )
        if is_empty or node in scaffolding:
            return []
        if (
            not isinstance(node, ast.Call)
            or not (op := named_op(unit, node.func))
            or not op.is_torchs
        ):
            return None
        arguments = (
            plan(node, SIGNATURES[op.name]) if op.name in SIGNATURES and not op.is_public else None
        )
        if not (op.is_public or isinstance(arguments, Plan)):
            return None
        given = arguments.new if isinstance(arguments, Plan) else passed(node)
        plain = [
            Passed(value if isinstance(value, str) else unwrapped(unit, value), keyword)
            for value, keyword in given
        ]
        return [op.name, *compared(plain)]

    return flattened(unit, reduced)


def unwrapped(unit: PyUnit, value: ast.expr) -> ast.expr:
    """The argument without what reads the number out of a 0-D tensor."""
    while isinstance(value, ast.Call) and len(value.args) == 1:
        name = unit.names.qualified(value.func)
        if dotted(value.func) != "float" and compat_function(unit, name) != AS_NUMBER:
            break
        value = value.args[0]
    return value


def lint_meaning(unit: PyUnit) -> list[object]:
    """Each value in its parameter's place. A repair may name it, or make a list of it."""

    def reduced(node: ast.AST) -> list[object] | None:
        op = named_op(unit, node.func) if isinstance(node, ast.Call) else None
        if not isinstance(node, ast.Call) or not op or op.name not in SIGNATURES:
            return None
        signature = SIGNATURES[op.name]
        options = [*(names[0] for names in signature.options), *signature.keyword_only]
        places = {name: at for at, name in enumerate(options, len(signature.operands))}
        arguments = enumerate(passed(node))
        return [
            node.func,
            *(
                [places.get(keyword or "", at), _unlisted(value)]
                for at, (value, keyword) in arguments
            ),
        ]

    return flattened(unit, reduced)


def _unlisted(value: ast.expr | str) -> object:
    match value:
        case ast.Call(func=ast.Name(id="list"), args=[inner], keywords=[]):
            return inner
        case ast.GeneratorExp() | ast.ListComp():
            return [value.elt, value.generators]
    return value

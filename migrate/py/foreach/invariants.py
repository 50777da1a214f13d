"""What the self-checks compare: a module's tree, with each foreach call in one form."""

import ast

from migrate.py.editing.calls import Argument, Rearrangement, arguments_of
from migrate.py.editing.flattening import flattened
from migrate.py.editing.imports.compat import imports_of
from migrate.py.foreach.calls import named_op, references
from migrate.py.foreach.conversion import public_arguments
from migrate.py.model.compat_modules import AS_NUMBER, compat_function
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Import, dotted
from migrate.releases.foreach import SIGNATURES


def conversion_invariant(unit: PyUnit) -> list[object]:
    """Return the tree with private calls as public ones, less the imports a fix may touch."""
    changeable = _changeable_imports(unit)

    def reduce(node: ast.AST) -> list[object] | None:
        """Leave out an import that a fix may change, and give a call its public form."""
        is_changeable = isinstance(node, Import) and changeable.issuperset(node.names)
        if isinstance(node, ast.Pass) or is_changeable or node in changeable:
            return []
        if isinstance(node, ast.Call):
            return _as_public_call(unit, node)
        return None

    return flattened(unit, reduce)


def _changeable_imports(unit: PyUnit) -> set[ast.alias]:
    """Return the imports of private functions, of torch, and of the compatibility module."""
    module = unit.context.compat
    changeable = set(imports_of(unit, module)) if module else set()
    for node, op in references(unit):
        if isinstance(node, ast.alias) and not op.is_public:
            changeable.add(node)
    for alias in unit.nodes(ast.alias):
        is_plain_torch = alias.name == "torch" and alias.asname is None
        if is_plain_torch or (module and unit.names.imported(alias) == "torch"):
            changeable.add(alias)
    return changeable


def _as_public_call(unit: PyUnit, call: ast.Call) -> list[object] | None:
    """Return a foreach call as its op and its public arguments; None for any other call."""
    op = named_op(unit, call.func)
    if op is None or not op.is_torchs:
        return None
    arguments = arguments_of(call)
    if not op.is_public:
        converted = public_arguments(call, SIGNATURES[op.name]) if op.name in SIGNATURES else None
        if not isinstance(converted, Rearrangement):
            return None
        arguments = converted.new
    return [op.name, *(_comparable(unit, argument) for argument in arguments)]


def _comparable(unit: PyUnit, argument: Argument) -> list[object]:
    if isinstance(argument.value, str):
        return [argument.keyword, ast.parse(argument.value, mode="eval").body]
    return [argument.keyword, without_number_reader(unit, argument.value)]


def without_number_reader(unit: PyUnit, value: ast.expr) -> ast.expr:
    """Return the `x` of `float(x)` or `as_number(x)`, which read a 0-D tensor; else `value`."""
    while isinstance(value, ast.Call) and len(value.args) == 1:
        name = unit.names.qualified(value.func)
        if dotted(value.func) != "float" and compat_function(unit, name) != AS_NUMBER:
            break
        value = value.args[0]
    return value


def lint_invariant(unit: PyUnit) -> list[object]:
    """Return the tree with each argument of a foreach call as its parameter's place and its value.

    A repair may add or drop an argument's keyword, or make a list of its value.
    """

    def reduce(node: ast.AST) -> list[object] | None:
        """List a foreach call's arguments by their places, whether or not they have a keyword."""
        if not isinstance(node, ast.Call):
            return None
        op = named_op(unit, node.func)
        if op is None or op.name not in SIGNATURES:
            return None
        signature = SIGNATURES[op.name]
        parts: list[object] = [node.func]
        for place, (value, keyword) in enumerate(arguments_of(node)):
            if keyword in signature.public_keywords:
                place = len(signature.operands) + signature.public_keywords.index(keyword)
            parts.append([place, without_list(value)])
        return parts

    return flattened(unit, reduce)


def without_list(value: ast.expr | str) -> object:
    """Return what an iterable is made of, which stays the same if a fix makes a list of it."""
    match value:
        case ast.Call(ast.Name("list"), [inner], []):
            return without_list(inner)
        case ast.List(items) | ast.Tuple(items):
            return items
        case ast.GeneratorExp() | ast.ListComp():
            return [value.elt, value.generators]
    return value

"""Conditions on the version of torch, in the many ways that projects write them."""

import ast
import operator
import re
from collections.abc import Callable

from migrate.core.version import TorchVersion
from migrate.py.unit import PyUnit

_TORCH_VERSION = re.compile(
    r"""\btorch\.(?:version\.)?__version__ | version\w*\(.torch.\)
    | (?:torch(?!vision|audio)|(?<![a-z])pt_) \w*?
      (?: version | ver\b | major | minor | greater | less | _[gl][et]q?(?![a-z]) | \d_\d | \d\b )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_OPERATORS: dict[type[ast.cmpop], Callable[[TorchVersion, TorchVersion], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_LONGEST_TEST = 2000  # bytes


def is_about_version(unit: PyUnit, node: ast.AST) -> bool:
    if not isinstance(node, ast.expr | ast.stmt):
        return False
    text = unit.source(node)[:_LONGEST_TEST].decode("latin-1")
    attributes = (e for e in ast.walk(node) if isinstance(e, ast.Attribute | ast.Name))
    return bool(_TORCH_VERSION.search(text)) or (
        "version" in text
        and any(unit.names.qualified(e) == "torch.__version__" for e in attributes)
    )


def value_on(unit: PyUnit, test: ast.expr, version: TorchVersion, depth: int = 0) -> bool | None:
    """What the version checks in `test` make of it on that torch; None if that is not known."""
    match test:
        case ast.UnaryOp(op=ast.Not()):
            value = value_on(unit, test.operand, version, depth)
            return None if value is None else not value
        case ast.BoolOp():
            checks = [each for each in test.values if _involves_version(unit, each)]
            values = {value_on(unit, each, version, depth) for each in checks}
            deciding = isinstance(test.op, ast.Or)
            return deciding if deciding in values else None if None in values else not deciding
        case ast.Compare(left=left, ops=[relation], comparators=[right]):
            limit, compare = _literal(right), _OPERATORS.get(type(relation))
            is_known = limit and compare and _involves_version(unit, left)
            return compare(version, limit) if is_known and compare and limit else None
        case ast.Name() if depth < 3 and (definition := _only_value(unit, test)):
            return value_on(unit, definition, version, depth + 1)
    return None


def _involves_version(unit: PyUnit, node: ast.expr) -> bool:
    values = (_only_value(unit, each) for each in ast.walk(node) if isinstance(each, ast.Name))
    return any(is_about_version(unit, each) for each in (node, *values) if each)


def _only_value(unit: PyUnit, name: ast.Name) -> ast.expr | None:
    bindings = unit.names.bindings(name.id, name)
    return unit.names.assigned_value(bindings[0]) if len(bindings) == 1 else None


def _literal(node: ast.expr) -> TorchVersion | None:
    match node:
        case ast.Call(args=[ast.Constant() as text]):
            return _literal(text)
        case ast.Constant(value=str(written)) if found := re.match(r"([0-9]+)\.([0-9]+)", written):
            return TorchVersion(int(found[1]), int(found[2]))
        case ast.Tuple(elts=[ast.Constant(value=int(major)), ast.Constant(value=int(minor)), *_]):
            return TorchVersion(major, minor)
    return None

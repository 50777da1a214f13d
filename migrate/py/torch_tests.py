"""Conditions on torch's version or contents, in the many ways that projects write them."""

import ast
import operator
import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from migrate.core.version import TorchVersion
from migrate.py.names import dotted, is_under
from migrate.py.scope import Function
from migrate.py.unit import PyUnit

_VERSION = re.compile(
    r"""\btorch\.(?:version\.)?__version__ | version\w*\(.torch.\)
    | (?:torch(?!vision|audio)|(?<![a-z])pt_) \w*?
      (?: version | ver\b | major | minor | greater | less | _[gl][et]q?(?![a-z]) | \d_\d | \d\b )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FLAG_WORDS = frozenset({"has", "have", "support", "supports", "supported", "available"})
_RELATIONS: dict[object, Callable[[Any, Any], bool]] = {
    key: relation
    for *keys, relation in (
        (ast.Lt, "<", operator.lt),
        (ast.LtE, "<=", operator.le),
        (ast.Gt, ">", operator.gt),
        (ast.GtE, ">=", operator.ge),
        (ast.Eq, "==", operator.eq),
        (ast.NotEq, "!=", operator.ne),
    )
    for key in keys
}
_LONGEST_TEST = 2000  # bytes
_DEEPEST = 20


class Absence(NamedTuple):
    names: Collection[str]
    version: TorchVersion  # the first torch without them


def is_about_torch(unit: PyUnit, test: ast.expr, names: Collection[str] | None) -> bool:
    """Whether `test` asks for the version, or for a part of one of `names`; None is for any."""
    for part in _definitions(unit, test):
        probed = {name for node in ast.walk(part) if (name := _probed(unit, node, part))}
        if probed if names is None else any(is_under(n, each) for n in names for each in probed):
            return True
        if _is_about_version(unit, part) or _has_flag(unit, part, names or ["torch.jit.script"]):
            return True
    return False


def may_give(unit: PyUnit, test: ast.expr, value: bool, absence: Absence, depth: int = 0) -> bool:
    """Whether `test` can be `value` on that torch. An obscure check of torch cannot."""
    match test:
        case ast.UnaryOp(op=ast.Not()):
            return may_give(unit, test.operand, not value, absence, depth + 1)
        case ast.BoolOp():
            combine = all if isinstance(test.op, ast.And) == value else any
            return combine(may_give(unit, each, value, absence, depth + 1) for each in test.values)
        case ast.Name() if depth < _DEEPEST:
            bindings = unit.names.bindings(test.id, test)
            if len(bindings) == 1 and (stored := unit.names.assigned_value(bindings[0])):
                return may_give(unit, stored, value, absence, depth + 1)
    return not is_about_torch(unit, test, None) or _value(unit, test, absence) is value


def _value(unit: PyUnit, test: ast.expr, absence: Absence) -> bool | None:
    version = absence.version
    match test:
        case ast.Call(func=ast.Name("hasattr")) if name := _probed(unit, test, test):
            return name not in absence.names
        case ast.Call(args=[ast.Constant(str(sign)), limit]) if sign in _RELATIONS:
            return _compared(_RELATIONS[sign], version, _literal(limit))
        case ast.Compare(
            ops=[ast.Eq() | ast.NotEq() as sign], comparators=[ast.Constant("parrots")]
        ):
            return isinstance(sign, ast.NotEq)
        case ast.Compare(left=left, ops=[sign], comparators=[ast.Constant(int(major))]):
            is_major = re.search(rb"(?i)major$|\[0\]\)?$", unit.source(left))
            return _compared(_RELATIONS.get(type(sign)), version.major, major) if is_major else None
        case ast.Compare(left=left, ops=[sign], comparators=[right]):
            sides = (version, _literal(right)) if _literal(right) else (_literal(left), version)
            return _compared(_RELATIONS.get(type(sign)), *sides)
    return None


def _compared(relation: Callable[[Any, Any], bool] | None, one: Any, other: Any) -> bool | None:
    return relation(one, other) if relation and None not in (one, other) else None


def _literal(node: ast.expr) -> TorchVersion | None:
    match node:
        case ast.Call(args=[ast.Constant() as text]):
            return _literal(text)
        case ast.Constant(value=str(written)) if found := re.match(r"([0-9]+)\.([0-9]+)", written):
            return TorchVersion(int(found[1]), int(found[2]))
        case ast.Tuple(elts=[ast.Constant(value=int(major)), ast.Constant(value=int(minor)), *_]):
            return TorchVersion(major, minor)
    return None


def _definitions(unit: PyUnit, test: ast.expr) -> list[ast.expr | ast.stmt]:
    """`test`, and the code that sets the variables and predicates in it."""
    names = unit.names
    parts: list[ast.expr | ast.stmt] = [test]
    for name in (each for each in ast.walk(test) if isinstance(each, ast.Name)):
        for binding in names.bindings(name.id, name):
            around = (up for up, _ in names.ancestors(binding))
            setter = next((each for each in around if isinstance(each, ast.Try)), None)
            value = names.assigned_value(binding)
            if setter and isinstance(value, ast.Constant):  # a flag such as HAS_DYNAMO
                parts.append(setter)
            elif isinstance(binding, Function) and len(binding.body) < 4:
                parts.append(binding)
            elif value:
                parts.append(value)
    return parts


def _probed(unit: PyUnit, node: ast.AST, within: ast.AST) -> str | None:
    """The dotted name in torch whose presence `node` finds out."""
    names, name = unit.names, ""
    match node:
        case ast.Call(ast.Name("hasattr" | "getattr"), [owner, ast.Constant(str(last)), *_]) | (
            ast.Compare(ast.Constant(str(last)), _, [ast.Call(ast.Name("dir" | "vars"), [owner])])
        ):
            name = f"{names.likely(owner)}.{last}"
        case ast.Call(function, [ast.Constant(str(module))]) if "find_spec" in dotted(function):
            name = module
        case ast.alias() if isinstance(within, ast.Try):
            name = names.loaded(node)
        case ast.Attribute() if isinstance(within, ast.Try):
            is_only_read = isinstance(names.parent[node], ast.Expr | ast.Assign)
            name = (names.qualified(node) or "") if is_only_read else ""
    return name if name.startswith("torch.") else None


def _is_about_version(unit: PyUnit, node: ast.expr | ast.stmt) -> bool:
    text = unit.source(node)[:_LONGEST_TEST].decode("latin-1")
    read = (each for each in ast.walk(node) if isinstance(each, ast.Attribute | ast.Name))
    return bool(_VERSION.search(text)) or (
        "version" in text and any(unit.names.qualified(e) == "torch.__version__" for e in read)
    )


def _has_flag(unit: PyUnit, part: ast.AST, names: Collection[str]) -> bool:
    """One from another module, such as HAS_JIT or torchscript_available()."""
    topics = {word.strip("_").lower() for name in names for word in name.split(".")[1:2]}
    topics |= {"torchscript"} if "jit" in topics else set()
    read = (each for each in ast.walk(part) if isinstance(each, ast.Attribute | ast.Name))
    for name in filter(None, map(unit.names.qualified, read)):
        words = set(name.rpartition(".")[2].lower().split("_"))
        if words & _FLAG_WORDS and words & topics and not is_under(name, "torch"):
            return True
    return False

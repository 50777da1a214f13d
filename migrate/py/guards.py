"""Whether code runs only after the program has looked at what the installed torch has."""

import ast
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from migrate.core.version import TorchVersion
from migrate.py.names import is_under
from migrate.py.probes import caught_by, identifiers
from migrate.py.tree import Function
from migrate.py.unit import PyUnit
from migrate.py.version_tests import is_about_version, value_on

_ABSENCE = frozenset({"AttributeError", "ImportError", "ModuleNotFoundError"})
_EVERYTHING = frozenset({"Exception", "BaseException"})
_PROBES = frozenset({"hasattr", "getattr", "find_spec", "dir", "vars", "__dict__"})
_FLAG = re.compile(r"(?i)(?:^|_)(?:has|have|supports?|supported|available)(?:_|$)")


class Test(NamedTuple):
    expression: ast.expr
    holds: bool  # its value on the way to the guarded code


def is_guarded(
    unit: PyUnit, node: ast.AST, names: Collection[str], removed: TorchVersion | None = None
) -> bool:
    """By a probe for one of the dotted `names`, a `try`, or a test of torch's version.

    With `removed`, a version test that certainly lets that torch through is no guard.
    """
    words = {word for name in names for word in name.split(".")} - {"torch"}
    if _is_tried(unit, node):
        return True
    tests = [*_branches(unit, node), *(_skips(unit, node) if removed else ())]
    for expression, holds in tests:
        parts = _definitions(unit, expression)
        if any(_probes(unit, part, words, names) for part in parts):
            return True
        is_version_test = any(is_about_version(unit, part) for part in parts)
        if is_version_test and (not removed or value_on(unit, expression, removed) is not holds):
            return True
    return False


def _is_tried(unit: PyUnit, node: ast.AST) -> bool:
    for parent, child in unit.names.ancestors(node):
        if isinstance(parent, Function | ast.Lambda) and child in _body(parent):
            return False
        if isinstance(parent, ast.Try) and child not in parent.finalbody:
            handlers = [child] if isinstance(child, ast.ExceptHandler) else parent.handlers
            # A broad handler guards the body, but its own code runs on any torch.
            is_probe = child in parent.body or all(map(_only_looks, parent.body))
            caught = _ABSENCE | _EVERYTHING if is_probe else _ABSENCE
            if any(caught & caught_by(each) and not _raises(each) for each in handlers):
                return child not in parent.orelse or is_probe
        elif isinstance(parent, ast.With) and child in parent.body:
            named = {word for each in parent.items for word in identifiers(each.context_expr)}
            if "suppress" in named and named & (_ABSENCE | _EVERYTHING):
                return True
    return False


def _body(function: Function | ast.Lambda) -> list[ast.stmt] | list[ast.expr]:
    return function.body if isinstance(function.body, list) else [function.body]


def _only_looks(statement: ast.stmt) -> bool:
    value = getattr(statement, "value", None)
    is_import = isinstance(statement, ast.Import | ast.ImportFrom)
    return is_import or isinstance(value, ast.Attribute | ast.Constant)


def _raises(handler: ast.ExceptHandler) -> bool:
    return isinstance(handler.body[-1], ast.Raise)


def _branches(unit: PyUnit, node: ast.AST) -> Iterator[Test]:
    for parent, child in unit.names.ancestors(node):
        if isinstance(parent, ast.If | ast.While) and child is not parent.test:
            yield Test(parent.test, unit.names.block_of[child] is parent.body)
        elif isinstance(parent, ast.IfExp) and child is not parent.test:
            yield Test(parent.test, child is parent.body)
        elif isinstance(parent, ast.BoolOp) and isinstance(child, ast.expr):
            earlier = parent.values[: parent.values.index(child)]
            yield from (Test(each, isinstance(parent.op, ast.And)) for each in earlier)
        if isinstance(child, ast.stmt):
            for each in unit.nodes_in(unit.names.block_of[child], ast.If):
                if each.lineno < child.lineno and _leaves(each.body[-1]):
                    yield Test(each.test, False)


def _leaves(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(func=function)):
            return any(re.search("skip|exit|xfail", each) for each in identifiers(function))
    return isinstance(statement, ast.Return | ast.Raise | ast.Continue | ast.Break)


def _skips(unit: PyUnit, node: ast.AST) -> Iterator[Test]:
    """The conditions under which a test suite leaves the code out."""
    around = [each for each, _ in unit.names.ancestors(node)]
    marks = [mark for each in around for mark in getattr(each, "decorator_list", ())]
    bindings = unit.names.module.bindings.get("pytestmark", [])
    marks += filter(None, map(unit.names.assigned_value, bindings))
    for part in (part for mark in marks for part in _definitions(unit, mark)):
        for call in (each for each in ast.walk(part) if isinstance(each, ast.Call)):
            callee = " ".join(identifiers(call.func)).lower()
            conditions = [*call.args[:1], *(e.value for e in call.keywords if e.arg == "condition")]
            if "skip" in callee or "xfail" in callee:
                yield from (Test(each, "unless" in callee) for each in conditions)


def _definitions(unit: PyUnit, expression: ast.expr) -> list[ast.AST]:
    """`expression`, and the code that sets the variables and predicates in it."""
    names = unit.names
    parts: list[ast.AST] = [expression]
    for name in (each for each in ast.walk(expression) if isinstance(each, ast.Name)):
        for binding in names.bindings(name.id, name):
            around = (up for up, _ in names.ancestors(binding))
            setter = next((each for each in around if isinstance(each, ast.Try)), None)
            value = names.assigned_value(binding)
            if setter and isinstance(value, ast.Constant):
                parts.append(setter)
            elif isinstance(binding, Function) and len(binding.body) < 4:
                parts.append(binding)
            elif value:
                parts.append(value)
    return parts


def _probes(unit: PyUnit, part: ast.AST, words: set[str], names: Collection[str]) -> bool:
    spelled = identifiers(part)
    texts = {
        e.value for e in ast.walk(part) if isinstance(e, ast.Constant) and type(e.value) is str
    }
    if spelled & _PROBES and any(text in words or text in names for text in texts):
        return True
    if isinstance(part, ast.Try):  # it sets a flag such as HAS_DYNAMO
        imported = {unit.names.imported(e) for e in ast.walk(part) if isinstance(e, ast.alias)}
        modules = imported - {"torch"}
        return bool(spelled & words) or any(is_under(n, each) for n in names for each in modules)
    # A flag from another module, such as HAS_JIT or torchscript_available().
    flags = [
        each.lower() for each in spelled if _FLAG.search(each) and _is_foreign(unit, part, each)
    ]
    return any(word.strip("_").lower() in flag for flag in flags for word in words if len(word) > 2)


def _is_foreign(unit: PyUnit, part: ast.AST, word: str) -> bool:
    """False for torch's own, such as `torch.distributed.is_available`."""
    attributes = (e for e in ast.walk(part) if isinstance(e, ast.Attribute) and e.attr == word)
    return not any(is_under(unit.names.qualified(each) or "", "torch") for each in attributes)

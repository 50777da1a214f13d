"""Whether code runs only after the program has looked at what the installed torch has."""

import ast
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from migrate.core.version import TorchVersion
from migrate.py.names import is_under
from migrate.py.probes import caught_by, identifiers
from migrate.py.scope import Function
from migrate.py.torch_tests import Absence, is_about_torch, may_give
from migrate.py.twins import gone_by
from migrate.py.unit import PyUnit

_NO_MODULE = frozenset({"ImportError", "ModuleNotFoundError"})
_NO_ATTRIBUTE = frozenset({"AttributeError"})
_EVERYTHING = frozenset({"Exception", "BaseException"})


class Test(NamedTuple):
    expression: ast.expr
    holds: bool  # its value on the way to the guarded code


def is_fallback(unit: PyUnit, node: ast.AST, names: Collection[str]) -> bool:
    """Whether `node` may be there for a torch that lacks one of the dotted `names`."""
    for parent, child in unit.names.ancestors(node):
        is_default = isinstance(parent, ast.Call) and child in parent.args[2:]  # as of a getattr
        if is_default and isinstance(parent, ast.Call) and is_about_torch(unit, parent, names):
            return True
    for statement, child, caught in _tries(unit, node):
        is_brief = len(statement.body) == 1 or all(map(_only_looks, statement.body))
        is_probe = is_brief and (child in statement.body or _only_looks(statement.body[0]))
        if caught & (_NO_MODULE | _NO_ATTRIBUTE) or (caught & _EVERYTHING and is_probe):
            return True
    return any(is_about_torch(unit, each, names) for each, _ in _branches(unit, node))


def is_survived(unit: PyUnit, node: ast.AST, version: TorchVersion) -> bool:
    """Whether the torch `version` may not reach `node`, or its failure there is caught."""
    failure = _NO_MODULE if isinstance(node, ast.alias) else _NO_ATTRIBUTE
    for statement, child, caught in _tries(unit, node):
        if child in statement.body:
            if caught & (failure | _EVERYTHING):
                return True
        elif caught & (_NO_MODULE | _NO_ATTRIBUTE | _EVERYTHING) and _tries_torch(unit, statement):
            return True
    absence = Absence(gone_by(version), version)
    tests = [*_branches(unit, node), *_skips(unit, node)]
    return not all(may_give(unit, each, holds, absence) for each, holds in tests)


def _tries(unit: PyUnit, node: ast.AST) -> Iterator[tuple[ast.Try | ast.With, ast.AST, set[str]]]:
    """Each `try` around `node`, the part that holds it, and what is caught and not raised again."""
    for parent, child in unit.names.ancestors(node):
        if isinstance(parent, Function | ast.Lambda):
            if unit.names.scope_of[child].node is parent:
                return
        elif isinstance(parent, ast.Try) and child not in parent.finalbody:
            handlers = [child] if isinstance(child, ast.ExceptHandler) else parent.handlers
            kept = (each for each in handlers if not isinstance(each.body[-1], ast.Raise))
            if child not in parent.orelse or all(map(_only_looks, parent.body)):
                yield parent, child, {name for each in kept for name in caught_by(each)}
        elif isinstance(parent, ast.With) and child in parent.body:
            named = {word for each in parent.items for word in identifiers(each.context_expr)}
            if "suppress" in named:
                yield parent, child, named


def _only_looks(statement: ast.stmt) -> bool:
    value = getattr(statement, "value", None)
    is_import = isinstance(statement, ast.Import | ast.ImportFrom)
    return is_import or isinstance(value, ast.Attribute | ast.Constant)


def _tries_torch(unit: PyUnit, statement: ast.Try | ast.With) -> bool:
    """Whether the body reaches for some part of torch, which an older one may lack."""
    names = unit.names
    nodes = [node for each in statement.body for node in ast.walk(each)]
    imported = (names.loaded(each) for each in nodes if isinstance(each, ast.alias))
    read = (names.qualified(each) or "" for each in nodes if isinstance(each, ast.Attribute))
    is_short = len(statement.body) < 3
    return any(
        is_under(e, "torch") and e != "torch" for e in (*imported, *(read if is_short else ()))
    )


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
            yield from _exits(unit, unit.names.block_of[child], before=child.lineno)


def _exits(unit: PyUnit, block: list[ast.stmt], before: float) -> Iterator[Test]:
    for each in unit.nodes_in(block, ast.If):
        if each.lineno < before and _leaves(each.body[-1]):
            yield Test(each.test, False)


def _leaves(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(func=function)):
            return any(re.search("skip|exit|xfail", each) for each in identifiers(function))
    return isinstance(statement, ast.Return | ast.Raise | ast.Continue | ast.Break)


def _skips(unit: PyUnit, node: ast.AST) -> Iterator[Test]:
    """The conditions under which an assertion stops the code, or a test suite leaves it out."""
    names = unit.names
    marks = [names.assigned_value(each) for each in names.module.bindings.get("pytestmark", [])]
    for parent, child in names.ancestors(node):
        marks += getattr(parent, "decorator_list", ())
        if isinstance(child, ast.stmt):
            earlier = unit.nodes_in(names.block_of[child], ast.Assert)
            yield from (Test(each.test, True) for each in earlier if each.lineno < child.lineno)
        if isinstance(parent, ast.ClassDef):
            for method in unit.nodes_in(parent.body, ast.FunctionDef):
                if method.name.lower().startswith("setup"):
                    yield from _exits(unit, method.body, before=float("inf"))
    for mark in filter(None, marks):
        stored = names.bindings(mark.id, mark) if isinstance(mark, ast.Name) else []
        parts = filter(None, [mark, *map(names.assigned_value, stored)])
        for call in (e for part in parts for e in ast.walk(part) if isinstance(e, ast.Call)):
            callee = " ".join(identifiers(call.func)).lower()
            conditions = [*call.args[:1], *(e.value for e in call.keywords if e.arg == "condition")]
            if "skip" in callee or "xfail" in callee:
                yield from (Test(each, "unless" in callee) for each in conditions)

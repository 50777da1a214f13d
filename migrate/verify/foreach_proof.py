"""Proof that rewritten Python calls hand torch the same arguments as before."""

import ast
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from migrate.core.checks import Proof
from migrate.core.errors import MigrateError
from migrate.core.settings import Context
from migrate.engine.languages import FileKind
from migrate.py.foreach_ops import PRIVATE_PREFIX
from migrate.py.unit import PyUnit

# For in_torch.binding: the op, whether the call is public, and a digest of each argument.
Described = dict[str, Any]


def described_calls(kind: FileKind, path: Path, data: bytes) -> list[Described]:
    source = kind.extract(kind.decode(data).text)
    unit = PyUnit(source.code, Context(path), source.cells)
    return [
        {
            "op": callee[0],
            "public": callee[1],
            "args": [_digest(unit, each) for each in call.args],
            "kwargs": {each.arg or "**": _digest(unit, each.value) for each in call.keywords},
            "place": source.describe(unit.span(call).start),
        }
        for call in unit.nodes(ast.Call)
        if (callee := _callee(unit, call))
    ]


def prove_calls(before: Sequence[Described], after: Sequence[Described]) -> Proof:
    """Each call now has `bound`, its arguments under torch's own parameter names, or `error`."""
    untouched = Counter(map(_spelling, before)) & Counter(map(_spelling, after))
    old, new = (_without(calls, untouched.copy()) for calls in (before, after))
    expected = Counter(repr(call.get("bound")) for call in old)
    for call in new:
        name = f"torch.foreach.{call['op']} ({call['place']})"
        if "error" in call:
            raise MigrateError(f"{name} does not bind: {call['error']}")
        expected[repr(call["bound"])] -= 1
        if expected[repr(call["bound"])] < 0:
            raise MigrateError(f"{name} does not pass the arguments that the original passed")
    if len(old) != len(new):
        raise MigrateError("the rewrite loses a call")
    return Proof(len(new))


def _without(calls: Sequence[Described], unwanted: Counter[str]) -> list[Described]:
    kept = []
    for call in calls:
        unwanted[_spelling(call)] -= 1
        if unwanted[_spelling(call)] < 0:
            kept.append(call)
    return kept


def _spelling(call: Described) -> str:
    return repr([call[key] for key in ("op", "public", "args", "kwargs")])


def _callee(unit: PyUnit, node: ast.AST) -> tuple[str, bool] | None:
    """The op that `node` calls, and whether by its public name."""
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Attribute(attr="foreach"), attr=op)):
            return op, True
        case ast.Call(func=ast.Attribute(attr=name)):
            pass
        case ast.Call(func=ast.Name() as function):
            name = (unit.names.qualified(function) or "").removeprefix("torch.")
        case _:
            return None
    return (name.removeprefix(PRIVATE_PREFIX), False) if name.startswith(PRIVATE_PREFIX) else None


def _digest(unit: PyUnit, value: ast.expr) -> str:
    """Equal for equal expressions. A nested foreach call counts by its op, and is proved apart."""
    if isinstance(value, ast.Constant):
        return repr(value.value)
    parts: list[object] = []
    pending: list[object] = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += [len(item), *item]
        elif not isinstance(item, ast.AST):
            parts.append(item)
        elif callee := _callee(unit, item):
            parts.append(callee[0])
        else:
            parts.append(type(item).__name__)
            pending += [field for _, field in ast.iter_fields(item)]
    return ("*" if isinstance(value, ast.Starred) else "") + repr(parts)

"""Proof that rewritten Python calls hand torch the same arguments as before."""

import ast
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from migrate.core.checks import Proof
from migrate.core.errors import MigrateError
from migrate.engine.languages import FileKind
from migrate.project.context import Context
from migrate.project.project import Project
from migrate.py.foreach.calls import named_op
from migrate.py.foreach.meaning import unwrapped
from migrate.py.model.unit import PyUnit
from migrate.releases.foreach import SIGNATURES

# For in_torch.binding: the op, whether the call is public, and a digest of each argument.
Described = dict[str, Any]
_NESTED = re.compile(r"<call (\d+)>")


def described_calls(
    kind: FileKind, path: Path, data: bytes, compat: str | None = None
) -> list[Described]:
    source = kind.extract(kind.decode(data).text)
    unit = PyUnit(
        source.code,
        Context(path, project=Project(), compat=compat),
        source.cells,
    )
    callees = {call: callee for call in unit.nodes(ast.Call) if (callee := _callee(unit, call))}
    numbers: dict[ast.AST, int] = {call: number for number, call in enumerate(callees)}

    def digest(op: str, value: ast.expr) -> str:
        is_converted = op in SIGNATURES and SIGNATURES[op].needs_number
        return _digest(unwrapped(unit, value) if is_converted else value, numbers)

    return [
        {
            **callee,
            "args": [digest(callee["op"], value) for value in call.args],
            "kwargs": {k.arg or "**": digest(callee["op"], k.value) for k in call.keywords},
            "place": source.describe(unit.span(call).start),
        }
        for call, callee in callees.items()
    ]


def prove_calls(before: Sequence[Described], after: Sequence[Described]) -> Proof:
    """Each call now has `bound`, its arguments at torch's own positions, or else `error`."""
    unbindable = {_spelling(call) for call in before if "error" in call}
    for call in after:
        if "error" in call and _spelling(call) not in unbindable:
            raise MigrateError(f"{_name(call)} does not bind: {call['error']}")
    old, new = _outermost(before), _outermost(after)
    if len(old) != len(new):
        raise MigrateError("the rewrite adds or loses a call")
    for (_, expected), (call, effect) in zip(old, new, strict=True):
        if effect != expected:
            raise MigrateError(
                f"{_name(call)} does not pass the arguments that the original passed"
            )
    return Proof(sum(call["public"] for call in after) - sum(call["public"] for call in before))


def _outermost(calls: Sequence[Described]) -> list[tuple[Described, str]]:
    """In order, each call that is no other's argument, with what it passes to torch."""
    effects: dict[int, str] = {}
    for number, call in reversed(list(enumerate(calls))):  # inner calls come later
        effect = repr(
            [call["module"], call.get("bound") or [call["op"], call["args"], call["kwargs"]]]
        )
        effects[number] = _NESTED.sub(lambda match: effects.pop(int(match[1]), ""), effect)
    return [(calls[number], effects[number]) for number in sorted(effects)]


def _name(call: Described) -> str:
    return f"torch.foreach.{call['op']} ({call['place']})"


def _spelling(call: Described) -> str:
    return _NESTED.sub("", repr([call[key] for key in ("op", "public", "args", "kwargs")]))


def _callee(unit: PyUnit, call: ast.Call) -> Described | None:
    """`module` is what the op is taken from, which the rewrite must not change."""
    if not (op := named_op(unit, call.func)):
        return None
    return {"op": op.name, "public": op.is_public, "module": "torch" if op.is_torchs else op.owner}


def _digest(value: ast.expr, numbers: dict[ast.AST, int]) -> str:
    """Equal for equal expressions. It starts with `*` if starred and `[` if certainly a list."""
    parts = []
    pending: list[object] = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += [len(item), *item]
        elif not isinstance(item, ast.AST):
            parts.append(hex(item) if type(item) is int else ascii(item).replace("<", "<<."))
        elif item in numbers:
            parts.append(f"<call {numbers[item]}>")
        else:
            parts.append(type(item).__name__)
            pending += [field for _, field in ast.iter_fields(item) if field is not None]
    is_list = isinstance(value, ast.List | ast.ListComp | ast.Tuple)
    return ("*" if isinstance(value, ast.Starred) else "[" if is_list else "") + " ".join(parts)

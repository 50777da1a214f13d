"""Offer one foreach call for a loop over tensors."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix
from migrate.py.fallbacks import Fallbacks
from migrate.py.flattening import flattened
from migrate.py.foreach_call import public_callee
from migrate.py.foreach_calls import possible_values
from migrate.py.loops import Loop, as_loop
from migrate.py.probes import enclosing_tests, identifiers
from migrate.py.reach import is_bound_at
from migrate.py.scope import Function
from migrate.py.torchscript import Scripted
from migrate.py.unit import PyUnit

_MESSAGE = (
    "one foreach call could do this loop's work; it is fused only for dense tensors of one device "
    "and dtype, and can need more memory"
)
_CONDITION = (
    "the lists are equally long and free of aliasing, no shared operand needs broadcasting, and a "
    "change in type promotion or rounding does no harm"
)
_IN_THE_WAY = "a comment or a variable is in the way of the fix"


def find(unit: PyUnit) -> Iterator[Finding]:
    loops = [loop for each in unit.nodes(ast.For, "for") if (loop := as_loop(unit, each))]
    scripted, fallbacks = Scripted(unit), Fallbacks(unit)
    for loop in loops:
        is_held = scripted.includes(loop.node) or fallbacks.includes(loop.node, loop.op)
        if not is_held and not _is_meant_to_be_slow(unit, loop):
            fix, span = _fix(unit, loop), unit.span(loop.call)
            if isinstance(fix, str):
                yield Finding.note(span, f"{_MESSAGE}; but {fix}", "loop")
            else:
                yield Finding(span, _MESSAGE, fix, subject="loop")


def meaning(unit: PyUnit) -> object:
    """Everything but the loops, the guarded calls that they become, and imports."""

    def reduce(node: ast.AST) -> list[object] | None:
        match node:
            case ast.Import() | ast.ImportFrom():
                return []
            case (
                ast.For(body=[ast.Expr(ast.Call(func=ast.Attribute(attr=op)))])
                | ast.If(body=[ast.Expr(ast.Call(func=ast.Attribute(attr=op)))])
            ) if op.endswith("_") and not node.orelse:
                return [op]
        return None

    return flattened(unit, reduce)


def _is_meant_to_be_slow(unit: PyUnit, loop: Loop) -> bool:
    """An optimizer's path for `foreach=False`."""
    words = [word for test, _ in enclosing_tests(unit, loop.node) for word in identifiers(test)]
    around = (each for each, _ in unit.names.ancestors(loop.node))
    is_single = any(isinstance(e, Function) and "single_tensor" in e.name for e in around)
    return is_single or any("foreach" in word.lower() for word in words)


def _fix(unit: PyUnit, loop: Loop) -> Fix | str:
    names, call = unit.names, loop.call
    header = (unit.span(loop.node).start, unit.span(loop.node.iter).end)
    callee = (unit.span(call).start, unit.text.index(b"(", unit.span(call.func).end) + 1)
    rest = unit.text[header[1] : callee[0]].partition(b":")[0]
    torch = (e for e in unit.nodes(ast.alias, "torch") if names.imported(e).startswith("torch"))
    anchor = next((e for e in torch if is_bound_at(unit, e, loop.receiver)), None)
    if anchor is None:
        return "the file does not import torch"
    reached = public_callee(unit, loop.op, loop.receiver, names.statement_of(anchor))
    if isinstance(reached, str):
        return reached
    is_split = any(b"#" in unit.text[start:end] for start, end in (header, callee))
    if is_split or rest.strip() or names.bindings("list", call):
        return _IN_THE_WAY

    function, imports = reached[0].encode(), reached[1]
    lists = {name: _as_list(unit, source) for name, source in loop.sources.items()}
    guard = first = lists[loop.receiver.id]
    if not first.decode().isidentifier():
        spare = chain(["tensors"], (f"tensors{n}" for n in count(2)))
        first = next(each for each in spare if names.is_unused(each)).encode()
        guard = b"%s := %s" % (first, guard)
    opening = b"%s(%s%s" % (function, first, b", " if call.args else b"")
    if call.args and unit.text[callee[1] : callee[1] + 1] in b"\r\n":
        start = unit.span(call.args[0]).start
        opening = b"%s(%s%s," % (function, unit.text[callee[1] : start], first)
    edits = [Edit(*header, b"if " + guard), Edit(*callee, opening), *imports.edits]
    edits += [
        Edit(*unit.span(each), lists[each.id])
        for each in call.args
        if isinstance(each, ast.Name) and each.id in lists
    ]
    if b"#" in opening:
        return _IN_THE_WAY
    return replace(imports, edits=tuple(edits), condition=_CONDITION)


def _as_list(unit: PyUnit, source: ast.expr) -> bytes:
    """A loop takes any iterable, and foreach only a list or a tuple."""
    text = unit.source(source)
    if isinstance(source, ast.Tuple) and not text.startswith(b"("):
        return b"[%s]" % text
    if isinstance(source, ast.GeneratorExp):
        return b"[%s]" % text[1:-1]
    is_list = all(_is_list(unit, each) for each in possible_values(unit, source))
    return text if is_list else b"list(%s)" % text


def _is_list(unit: PyUnit, value: ast.expr) -> bool:
    match value:
        case ast.Call():
            return unit.names.qualified(value.func) in ("builtins.list", "builtins.tuple")
        case ast.Name():
            bindings = unit.names.bindings(value.id, value)
            kinds = (getattr(each, "annotation", None) for each in bindings)
            return bool(bindings) and all(
                kind and unit.source(kind).lower().startswith((b"list[", b"tuple["))
                for kind in kinds
            )
    return isinstance(value, ast.List | ast.ListComp | ast.Tuple)

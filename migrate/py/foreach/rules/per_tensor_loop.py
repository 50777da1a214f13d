"""Offer one foreach call for a loop over tensors."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import TorchVersion
from migrate.py.editing.flattening import flattened
from migrate.py.editing.imports.references import is_bound_at
from migrate.py.foreach.calls import named_op
from migrate.py.foreach.conversion import public_callee
from migrate.py.foreach.holds import floor_at
from migrate.py.foreach.loops import Loop, as_loop
from migrate.py.model.reach.control_flow import enclosing_tests
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.py.model.values import possible_values
from migrate.py.syntax.tree import Function, dotted, identifiers

_MESSAGE = (
    "one foreach call could do this loop's work; it is fused only for dense tensors of one device "
    "and dtype, and can need more memory"
)
_CONDITION = (
    "the lists are equally long and free of aliasing, no shared operand needs broadcasting, and a "
    "change in type promotion or rounding does no harm"
)
_IN_THE_WAY = Refusal("a comment or a variable is in the way of the fix")


def find(unit: PyUnit) -> Iterator[Finding]:
    for loop in filter(None, (as_loop(unit, node) for node in unit.nodes(ast.For))):
        floor, span = floor_at(unit, loop.node, loop.op), unit.span(loop.call)
        if isinstance(floor, Refusal) or _is_meant_to_be_slow(unit, loop):
            continue
        if isinstance(fix := _fix(unit, loop, floor), Refusal):
            yield Finding.note(span, f"{_MESSAGE}; but {fix}", "loop")
        else:
            yield Finding(span, _MESSAGE, fix, subject="loop")


def invariant(unit: PyUnit) -> object:
    """Each loop, and each guarded call that one becomes, as its op and its arguments."""

    def bare(value: ast.expr) -> object:
        match value:
            case ast.Call(ast.Name("list"), [inner], []):
                return bare(inner)
            case ast.List(items) | ast.Tuple(items):
                return items
            case ast.GeneratorExp() | ast.ListComp():
                return [value.elt, value.generators]
        return value

    def reduce(node: ast.AST) -> list[object] | None:
        match node:
            case ast.Import() | ast.ImportFrom():
                return []
            case ast.For(
                target, lists, [ast.Expr(ast.Call(ast.Attribute(receiver, op)) as call)], []
            ):
                pairs = zip(
                    getattr(target, "elts", [target]),
                    getattr(lists, "args", []) if isinstance(target, ast.Tuple) else [lists],
                    strict=False,
                )
                given, arguments = (
                    {dotted(name): source for name, source in pairs},
                    [receiver, *call.args],
                )
            case ast.If(
                test, [ast.Expr(ast.Call(function, [first, *_] as arguments) as call)], []
            ) if named := named_op(unit, function):
                name, source = (
                    (test.target, test.value) if isinstance(test, ast.NamedExpr) else (test, test)
                )
                op, given = (
                    named.name if dotted(name) == dotted(first) else "",
                    {dotted(name): source},
                )
            case _:
                return None
        if not op.endswith("_"):
            return None
        return [
            op,
            [
                bare(given.get(dotted(value), value) if isinstance(value, ast.Name) else value)
                for value in arguments
            ],
            call.keywords,
        ]

    return flattened(unit, reduce)


def _is_meant_to_be_slow(unit: PyUnit, loop: Loop) -> bool:
    """Whether it is an optimizer's path for `foreach=False`."""
    words = [word for test, _ in enclosing_tests(unit, loop.node) for word in identifiers(test)]
    is_single = any(
        isinstance(up, Function) and "single_tensor" in up.name for up in unit.around(loop.node)
    )
    return is_single or any("foreach" in word.lower() for word in words)


def _fix(unit: PyUnit, loop: Loop, floor: TorchVersion) -> Fix | Refusal:
    names, call = unit.names, loop.call
    header = (unit.span(loop.node).start, unit.span(loop.node.iter).end)
    callee = (unit.span(call).start, unit.text.index(b"(", unit.span(call.func).end) + 1)
    rest = unit.text[header[1] : callee[0]].partition(b":")[0]
    imports = (use.node for use in uses_of(unit) if isinstance(use.node, ast.alias))
    anchor = next((alias for alias in imports if is_bound_at(unit, alias, loop.receiver)), None)
    if anchor is None:
        return Refusal("the file does not import torch")
    reached = public_callee(unit, loop.op, loop.receiver, floor, unit.statement_of(anchor))
    if isinstance(reached, Refusal):
        return reached
    is_split = any(b"#" in unit.text[start:end] for start, end in (header, callee))
    if is_split or rest.strip() or names.bindings("list", call):
        return _IN_THE_WAY

    function, fix = reached[0].encode(), reached[1]
    lists = {name: _as_list(unit, source) for name, source in loop.sources.items()}
    guard = first = lists[loop.receiver.id]
    if not first.decode().isidentifier():
        spare = chain(["tensors"], (f"tensors{n}" for n in count(2)))
        first = next(name for name in spare if names.is_unused(name)).encode()
        guard = b"%s := %s" % (first, guard)
    opening = b"%s(%s%s" % (function, first, b", " if call.args else b"")
    if call.args and unit.text[callee[1] : callee[1] + 1] in b"\r\n":
        start = unit.span(call.args[0]).start
        opening = b"%s(%s%s," % (function, unit.text[callee[1] : start], first)
    edits = [Edit(*header, b"if " + guard), Edit(*callee, opening), *fix.edits]
    edits += [
        Edit(*unit.span(argument), lists[argument.id])
        for argument in call.args
        if isinstance(argument, ast.Name) and argument.id in lists
    ]
    if b"#" in opening:
        return _IN_THE_WAY
    return replace(fix, edits=tuple(edits), condition=_CONDITION)


def _as_list(unit: PyUnit, source: ast.expr) -> bytes:
    """A loop takes any iterable, and foreach only a list or a tuple."""
    text = unit.source(source)
    if isinstance(source, ast.Tuple) and not text.startswith(b"("):
        return b"[%s]" % text
    if isinstance(source, ast.GeneratorExp):
        return b"[%s]" % text[1:-1]
    is_list = all(_is_list(unit, value) for value in possible_values(unit, source))
    return text if is_list else b"list(%s)" % text


def _is_list(unit: PyUnit, value: ast.expr) -> bool:
    match value:
        case ast.Call():
            return unit.names.qualified(value.func) in ("builtins.list", "builtins.tuple")
        case ast.Name():
            bindings = unit.names.bindings(value.id, value)
            kinds = (getattr(binding, "annotation", None) for binding in bindings)
            return bool(bindings) and all(
                kind and unit.source(kind).lower().startswith((b"list[", b"tuple["))
                for kind in kinds
            )
    return isinstance(value, ast.List | ast.ListComp | ast.Tuple)

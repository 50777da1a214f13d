"""Offer one foreach call for a loop over tensors.

`for x in xs: x.mul_(2)` becomes `if xs: torch.foreach.mul_(xs, 2)`. The test is there because a
foreach op raises on an empty list.
"""

import ast
from collections.abc import Iterator
from dataclasses import replace

from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import TorchVersion
from migrate.py.editing.flattening import flattened
from migrate.py.editing.imports.references import is_bound_at
from migrate.py.foreach.calls import named_op
from migrate.py.foreach.conversion import public_callee
from migrate.py.foreach.invariants import without_list
from migrate.py.foreach.loops import Loop, as_loop
from migrate.py.foreach.obstacles import oldest_torch_at
from migrate.py.model.reach.control_flow import enclosing_tests
from migrate.py.model.types.classes import LIST, TUPLE
from migrate.py.model.types.questions import is_instance
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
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
    for node in unit.nodes(ast.For):
        loop = as_loop(unit, node)
        if loop is None or _is_meant_to_be_slow(unit, loop):
            continue
        oldest = oldest_torch_at(unit, node, loop.op)
        if isinstance(oldest, Refusal):
            continue
        fix = _fix(unit, loop, oldest)
        if isinstance(fix, Refusal):
            yield Finding.note(unit.span(loop.call), f"{_MESSAGE}; but {fix}", "loop")
        else:
            yield Finding(unit.span(loop.call), _MESSAGE, fix, subject="loop")


def invariant(unit: PyUnit) -> object:
    """Return the tree with each loop, and each call that one becomes, as its op and arguments."""

    def reduce(node: ast.AST) -> list[object] | None:
        """Give a loop and the foreach call for it one form, and leave out the imports."""
        match node:
            case ast.Import() | ast.ImportFrom():
                return []
            case ast.For(body=[ast.Expr(ast.Call(ast.Attribute(receiver, op)) as call)], orelse=[]):
                return _as_op(op, [receiver, *call.args], call, _lists_of_loop(node))
            case ast.If(test, [ast.Expr(ast.Call(callee, [first, *_]) as call)], []):
                variable = test.target if isinstance(test, ast.NamedExpr) else test
                source = test.value if isinstance(test, ast.NamedExpr) else test
                named = named_op(unit, callee)
                if named and dotted(variable) == dotted(first):
                    return _as_op(named.name, call.args, call, {dotted(variable): source})
        return None

    return flattened(unit, reduce)


def _lists_of_loop(loop: ast.For) -> dict[str, ast.expr]:
    """Return what each variable of a loop runs over, going by its shape alone."""
    if not isinstance(loop.target, ast.Tuple):
        return {dotted(loop.target): loop.iter}
    sources = loop.iter.args if isinstance(loop.iter, ast.Call) else []
    return {
        dotted(target): source for target, source in zip(loop.target.elts, sources, strict=False)
    }


def _as_op(
    op: str, operands: list[ast.expr], call: ast.Call, lists: dict[str, ast.expr]
) -> list[object] | None:
    """Return an in-place call in one form, with the list in the place of each of its variables."""
    if not op.endswith("_"):
        return None
    values = []
    for operand in operands:
        if isinstance(operand, ast.Name):
            operand = lists.get(operand.id, operand)
        values.append(without_list(operand))
    return [op, values, call.keywords]


def _is_meant_to_be_slow(unit: PyUnit, loop: Loop) -> bool:
    """Tell whether the loop is an optimizer's path for `foreach=False`."""
    for ancestor in unit.around(loop.node):
        if isinstance(ancestor, Function) and "single_tensor" in ancestor.name:
            return True
    for test, _ in enclosing_tests(unit, loop.node):
        if any("foreach" in word.lower() for word in identifiers(test)):
            return True
    return False


def _fix(unit: PyUnit, loop: Loop, oldest: TorchVersion) -> Fix | Refusal:
    """Turn `for x in xs: x.mul_(2)` into `if xs: torch.foreach.mul_(xs, 2)`."""
    call = loop.call
    torch_import = _import_of_torch(unit, loop.receiver)
    if torch_import is None:
        return Refusal("the file does not import torch")
    callee = public_callee(unit, loop.op, loop.receiver, oldest, torch_import)
    if isinstance(callee, Refusal):
        return callee

    # Two parts are replaced: `for x in xs`, and `x.mul_(`.
    header = Span(unit.span(loop.node).start, unit.span(loop.node.iter).end)
    opening = Span(unit.span(call).start, unit.text.index(b"(", unit.span(call.func).end) + 1)
    before_colon = unit.text[header.end : opening.start].partition(b":")[0]
    has_comment = any(b"#" in unit.text[start:end] for start, end in (header, opening))
    if has_comment or before_colon.strip() or unit.names.bindings("list", call):
        return _IN_THE_WAY

    lists = {variable: _as_list(unit, source) for variable, source in loop.sources.items()}
    test = first = lists[loop.receiver.id]
    if not first.decode().isidentifier():
        first = _unused_variable(unit).encode()
        test = b"%s := %s" % (first, test)
    new_opening = callee.text.encode() + b"(" + _first_argument(unit, call, opening.end, first)
    if b"#" in new_opening:
        return _IN_THE_WAY
    edits = [Edit(*header, b"if " + test), Edit(*opening, new_opening), *callee.fix.edits]
    for argument in call.args:
        if isinstance(argument, ast.Name) and argument.id in lists:
            edits.append(Edit(*unit.span(argument), lists[argument.id]))
    return replace(callee.fix, edits=tuple(edits), condition=_CONDITION)


def _import_of_torch(unit: PyUnit, at: ast.expr) -> ast.stmt | None:
    """Return an import from torch that has certainly run by the time the code gets to `at`."""
    for use in uses_of(unit):
        if isinstance(use.node, ast.alias) and is_bound_at(unit, use.node, at):
            return unit.statement_of(use.node)
    return None


def _unused_variable(unit: PyUnit) -> str:
    name = "tensors"
    number = 1
    while not unit.names.is_unused(name):
        number += 1
        name = f"tensors{number}"
    return name


def _first_argument(unit: PyUnit, call: ast.Call, after_bracket: int, value: bytes) -> bytes:
    """Return the text that puts `value` before a call's arguments, laid out as they are."""
    if not call.args:
        return value + b", " if call.keywords else value
    gap = unit.text[after_bracket : unit.span(call.args[0]).start]
    if gap.startswith((b"\r", b"\n")):
        return gap + value + b","
    return value + b", "


def _as_list(unit: PyUnit, source: ast.expr) -> bytes:
    """Return the code of what a loop runs over, as a list or tuple: foreach takes no other."""
    text = unit.source(source)
    if isinstance(source, ast.Tuple) and not text.startswith(b"("):
        return b"[%s]" % text
    if isinstance(source, ast.GeneratorExp):
        return b"[%s]" % text[1:-1]
    if is_instance(unit, source, LIST.name, TUPLE.name):
        return text
    return b"list(%s)" % text

"""Loops that only call one in-place method on each tensor of a list."""

import ast
from dataclasses import dataclass

from migrate.py.model.unit import PyUnit
from migrate.py.model.values import reaching_bindings
from migrate.py.syntax.tree import identifiers
from migrate.releases.foreach import SIGNATURES

_ENDLESS = frozenset({"itertools.count", "itertools.cycle", "itertools.repeat"})
# No calls: one in a loop runs once for every tensor.
_SAME_EACH_TIME = (
    ast.Constant | ast.Name | ast.Attribute | ast.Subscript | ast.UnaryOp | ast.BinOp
    | ast.operator | ast.unaryop | ast.expr_context
)  # fmt: skip


@dataclass(frozen=True)
class Loop:
    """Such as `for x, y in zip(xs, ys): x.add_(y)`."""

    node: ast.For
    call: ast.Call
    op: str
    receiver: ast.Name
    sources: dict[str, ast.expr]  # what each of its variables runs over, in the order of evaluation


def as_loop(unit: PyUnit, node: ast.For) -> Loop | None:
    """Return the loop taken apart, or None if one foreach call cannot do its work."""
    match node.body:
        case [ast.Expr(ast.Call(func=ast.Attribute(ast.Name() as receiver, op)) as call)]:
            sources = _sources(unit, node)
        case _:
            return None
    if node.orelse or not op.endswith("_") or op not in SIGNATURES or receiver.id not in sources:
        return None
    for source in sources.values():
        if isinstance(source, ast.Call) and unit.names.qualified(source.func) in _ENDLESS:
            return None
    loop = Loop(node, call, op, receiver, sources)
    if not _fits_the_op(loop) or not _uses_each_variable_once(loop) or _is_read_later(unit, loop):
        return None
    return loop


def _sources(unit: PyUnit, node: ast.For) -> dict[str, ast.expr]:
    """Return what each variable runs over, for a plain loop or one over `zip`; else nothing."""
    match node:
        case ast.For(target=ast.Name(variable)):
            return {variable: node.iter}
        case ast.For(target=ast.Tuple(targets), iter=ast.Call(callee, lists)):
            variables = [target.id for target in targets if isinstance(target, ast.Name)]
            is_plain = not any(isinstance(source, ast.Starred) for source in lists)
            is_zip = unit.names.qualified(callee) == "builtins.zip"
            if is_zip and is_plain and len(set(variables)) == len(targets) == len(lists):
                return dict(zip(variables, lists, strict=True))
    return {}


def _is_a_loop_variable(loop: Loop, argument: ast.expr) -> bool:
    return isinstance(argument, ast.Name) and argument.id in loop.sources


def _fits_the_op(loop: Loop) -> bool:
    """Tell whether the foreach op takes the method's arguments, with a list for each variable."""
    signature = SIGNATURES[loop.op]
    operands = [loop.receiver, *loop.call.args]
    keywords = {keyword.arg for keyword in loop.call.keywords}
    if len(operands) != len(signature.operands) or not keywords <= set(signature.public_keywords):
        return False
    must_be_lists = list(signature.lists)
    if "alpha" in keywords:  # foreach takes alpha only with a list
        must_be_lists.append(1)
    return all(_is_a_loop_variable(loop, operands[place]) for place in must_be_lists)


def _uses_each_variable_once(loop: Loop) -> bool:
    """Tell whether each variable is one whole operand, and all else is the same in every round."""
    call = loop.call
    variables = []
    for argument in (loop.receiver, *call.args):
        if isinstance(argument, ast.Name) and argument.id in loop.sources:
            variables.append(argument.id)
        elif not _is_the_same_each_time(loop, argument):
            return False
    if not all(_is_the_same_each_time(loop, keyword.value) for keyword in call.keywords):
        return False
    return sorted(variables) == sorted(loop.sources)


def _is_the_same_each_time(loop: Loop, argument: ast.expr) -> bool:
    for node in ast.walk(argument):
        if not isinstance(node, _SAME_EACH_TIME):
            return False
        if isinstance(node, ast.Name) and node.id in loop.sources:
            return False
    return True


def _is_read_later(unit: PyUnit, loop: Loop) -> bool:
    """Tell whether any code may see the value that the loop leaves in one of its variables."""
    for target in ast.walk(loop.node.target):
        if not isinstance(target, ast.Name):
            continue
        reads = list(unit.names.loads_of(target.id, target))
        for binding in unit.names.bindings(target.id, target):
            if isinstance(binding, ast.Name) and isinstance(unit.parent[binding], ast.AugAssign):
                reads.append(binding)
        for read in reads:
            if not _is_set_by_a_loop(unit, read, loop.node) and target in reaching_bindings(
                unit, read
            ):
                return True
    return False


def _is_set_by_a_loop(unit: PyUnit, read: ast.Name, ours: ast.For) -> bool:
    """Tell whether `read` is inside a loop that sets it: ours, or one that is not around it."""
    for parent, child in unit.ancestors(read):
        if not isinstance(parent, ast.For) or unit.block_of(child) is not parent.body:
            continue
        is_around_ours = parent is not ours and unit.is_within(ours, parent)
        if not is_around_ours and read.id in identifiers(parent.target):
            return True
    return False

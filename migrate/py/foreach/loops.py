"""Loops that only call one in-place method on each tensor of a list."""

import ast
from dataclasses import dataclass

from migrate.py.model.unit import PyUnit
from migrate.py.model.values import reaching_bindings
from migrate.py.syntax.tree import identifiers
from migrate.releases.foreach import SIGNATURES

_ENDLESS = frozenset({"itertools.count", "itertools.cycle", "itertools.repeat"})
# No calls: one in a loop runs once for every tensor.
_INERT = (
    ast.Constant | ast.Name | ast.Attribute | ast.Subscript | ast.UnaryOp | ast.BinOp
    | ast.operator | ast.unaryop | ast.expr_context
)  # fmt: skip


@dataclass(frozen=True)
class Loop:
    node: ast.For
    call: ast.Call
    op: str
    receiver: ast.Name
    sources: dict[str, ast.expr]  # what every variable runs over, in the order of evaluation


def as_loop(unit: PyUnit, node: ast.For) -> Loop | None:
    match node.body:
        case [ast.Expr(ast.Call(func=ast.Attribute(ast.Name() as receiver, op)) as call)]:
            sources = _sources(unit, node)
        case _:
            return None
    if node.orelse or not op.endswith("_") or op not in SIGNATURES or receiver.id not in sources:
        return None
    callees = (source.func for source in sources.values() if isinstance(source, ast.Call))
    if any(unit.names.qualified(callee) in _ENDLESS for callee in callees):
        return None
    loop = Loop(node, call, op, receiver, sources)
    return loop if _arguments_fit(loop) and not _is_read_later(unit, loop) else None


def _sources(unit: PyUnit, node: ast.For) -> dict[str, ast.expr]:
    match node:
        case ast.For(target=ast.Name(id=name)):
            return {name: node.iter}
        case ast.For(target=ast.Tuple(elts=targets), iter=ast.Call(func=function, args=lists)):
            names = [target.id for target in targets if isinstance(target, ast.Name)]
            is_plain = not any(isinstance(source, ast.Starred) for source in lists)
            is_zip = unit.names.qualified(function) == "builtins.zip"
            if is_zip and is_plain and len(set(names)) == len(targets) == len(lists):
                return dict(zip(names, lists, strict=True))
    return {}


def _arguments_fit(loop: Loop) -> bool:
    signature, call = SIGNATURES[loop.op], loop.call
    varies = [
        isinstance(argument, ast.Name) and argument.id in loop.sources for argument in call.args
    ]
    if len(call.args) != len(signature.operands) - 1:
        return False
    if not all(varies[at - 1] for at in signature.lists):
        return False
    keywords = {keyword.arg for keyword in call.keywords}
    if not keywords <= {*(names[0] for names in signature.options), *signature.keyword_only}:
        return False
    if "alpha" in keywords and not varies[0]:  # foreach takes alpha only with a list
        return False
    shared = [argument for argument, is_list in zip(call.args, varies, strict=True) if not is_list]
    nodes = [n for value in (*shared, *(k.value for k in call.keywords)) for n in ast.walk(value)]
    used = [node.id for node in (loop.receiver, *call.args) if isinstance(node, ast.Name)]
    return all(used.count(name) == 1 for name in loop.sources) and all(
        isinstance(node, _INERT) and getattr(node, "id", None) not in loop.sources for node in nodes
    )


def _is_read_later(unit: PyUnit, loop: Loop) -> bool:
    """Whether any code may see the value that the loop leaves in a variable."""
    names = unit.names
    for target in (node for node in ast.walk(loop.node.target) if isinstance(node, ast.Name)):
        stores = (node for node in names.bindings(target.id, target) if isinstance(node, ast.Name))
        updates = [store for store in stores if isinstance(unit.parent[store], ast.AugAssign)]
        for load in (*names.loads_of(target.id, target), *updates):
            if not _is_set_by_a_loop(unit, load, loop.node) and target in reaching_bindings(
                unit, load
            ):
                return True
    return False


def _is_set_by_a_loop(unit: PyUnit, load: ast.Name, ours: ast.For) -> bool:
    return any(
        isinstance(parent, ast.For)
        and (parent is ours or not unit.is_within(ours, parent))
        and unit.block_of(child) is parent.body
        and load.id in identifiers(parent.target)
        for parent, child in unit.ancestors(load)
    )

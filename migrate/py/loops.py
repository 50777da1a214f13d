"""Loops that only call one in-place method on each tensor of a list."""

import ast
from dataclasses import dataclass

from migrate.py.foreach_ops import SIGNATURES
from migrate.py.unit import PyUnit

_ENDLESS = frozenset({"itertools.count", "itertools.cycle", "itertools.repeat"})
# No calls: one in a loop runs once for each tensor.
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
    sources: dict[str, ast.expr]  # what each variable runs over, in the order of evaluation


def as_loop(unit: PyUnit, node: ast.For) -> Loop | None:
    match node.body:
        case [ast.Expr(ast.Call(func=ast.Attribute(ast.Name() as receiver, op)) as call)]:
            sources = _sources(unit, node)
        case _:
            return None
    if node.orelse or not op.endswith("_") or op not in SIGNATURES or receiver.id not in sources:
        return None
    callees = (each.func for each in sources.values() if isinstance(each, ast.Call))
    if any(unit.names.qualified(each) in _ENDLESS for each in callees):
        return None
    loop = Loop(node, call, op, receiver, sources)
    return loop if _arguments_fit(loop) and not _is_read_later(unit, loop) else None


def _sources(unit: PyUnit, node: ast.For) -> dict[str, ast.expr]:
    match node:
        case ast.For(target=ast.Name(id=name)):
            return {name: node.iter}
        case ast.For(target=ast.Tuple(elts=targets), iter=ast.Call(func=function, args=lists)):
            names = [each.id for each in targets if isinstance(each, ast.Name)]
            is_plain = not any(isinstance(each, ast.Starred) for each in lists)
            is_zip = unit.names.qualified(function) == "builtins.zip"
            if is_zip and is_plain and len(set(names)) == len(targets) == len(lists):
                return dict(zip(names, lists, strict=True))
    return {}


def _arguments_fit(loop: Loop) -> bool:
    signature, call = SIGNATURES[loop.op], loop.call
    varies = [isinstance(each, ast.Name) and each.id in loop.sources for each in call.args]
    if len(call.args) != len(signature.operands) - 1:
        return False
    if not all(varies[at - 1] for at in signature.lists):
        return False
    keywords = {each.arg for each in call.keywords}
    if not keywords <= {*(names[0] for names in signature.options), *signature.keyword_only}:
        return False
    if "alpha" in keywords and not varies[0]:  # foreach takes alpha only with a list
        return False
    shared = [each for each, is_list in zip(call.args, varies, strict=True) if not is_list]
    nodes = [n for each in (*shared, *(k.value for k in call.keywords)) for n in ast.walk(each)]
    used = [each.id for each in (loop.receiver, *call.args) if isinstance(each, ast.Name)]
    return all(used.count(name) == 1 for name in loop.sources) and all(
        isinstance(each, _INERT) and getattr(each, "id", None) not in loop.sources for each in nodes
    )


def _is_read_later(unit: PyUnit, loop: Loop) -> bool:
    """Whether any code may see the value that the loop leaves in a variable."""
    names = unit.names
    for target in (each for each in ast.walk(loop.node.target) if isinstance(each, ast.Name)):
        scope = names.owner(target.id, target)
        stores = (each for each in names.every_binding(target.id) if isinstance(each, ast.Name))
        updates = [each for each in stores if isinstance(names.parent[each], ast.AugAssign)]
        for load in (*names.loads(target.id), *updates):
            if scope is None or names.owner(target.id, load) is not scope:
                continue
            if not _is_set_by_a_loop(unit, load, loop.node) and target in unit.reaching.bindings(
                load, scope
            ):
                return True
    return False


def _is_set_by_a_loop(unit: PyUnit, load: ast.Name, ours: ast.For) -> bool:
    return any(
        isinstance(parent, ast.For)
        and (parent is ours or not unit.names.is_within(ours, parent))
        and unit.names.block_of.get(child) is parent.body
        and any(getattr(each, "id", None) == load.id for each in ast.walk(parent.target))
        for parent, child in unit.names.ancestors(load)
    )

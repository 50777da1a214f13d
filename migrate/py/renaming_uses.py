"""Putting a twin in the place of one expression."""

import ast

from migrate.core.edit import Edit
from migrate.core.finding import Fix
from migrate.py.alignment import realignment
from migrate.py.arguments import plan
from migrate.py.reshape_call import rearrange
from migrate.py.scope import Function
from migrate.py.twins import Twin
from migrate.py.unit import PyUnit

_EAGER = "False is right in a function that torch.compile runs eagerly, where it was True"


def replace(unit: PyUnit, twin: Twin, node: ast.Attribute | ast.Name, text: str) -> Fix | str:
    """The edits that make `node` read `text` and suit its call to the twin, or why it stays."""
    names, start, old = unit.names, unit.span(node).start, unit.source(node)
    last = node.attr if isinstance(node, ast.Attribute) else node.id
    if not old.endswith(last.encode()):  # Python 3.11 misplaces the fields of some f-strings
        return "this Python does not report where it is; run migrate on Python 3.12 or newer"
    if b"#" in old:
        return "a comment stands inside the name"
    if unit.is_printed_verbatim(node) and old != text.encode():
        return "an f-string with = prints this text"
    if not isinstance(node.ctx, ast.Load):
        return "the name is assigned or deleted"
    call, parent = names.call_of(node), names.parent[node]
    edits = [Edit.smallest(start, old, text.encode())] if old != text.encode() else []
    if call is None:
        if twin.must_be_called and node not in getattr(parent, "decorator_list", ()):
            return "it is not called on the spot, and its callers may rely on the private signature"
        is_matched = isinstance(parent, ast.Compare | ast.Dict | ast.Set | ast.MatchValue)
        if twin.safety == "forwards" and is_matched:
            return "the function is compared, and the public one is another object"
        return Fix.of(edits, twin.since, twin.condition)
    reshaped = _reshaped(unit, twin, call)
    if isinstance(reshaped, str):
        return reshaped
    edits += reshaped
    aligning = realignment(unit, call, len(text) - len(old))
    if b"\n" not in old and not any(one.collides(other) for one in aligning for other in edits):
        edits += aligning
    is_risky = twin.is_traced and _runs_eagerly(unit, node)
    return Fix.of(edits, twin.since_for(call), _EAGER if is_risky else twin.condition)


def spell_value(unit: PyUnit, twin: Twin, node: ast.expr, but: ast.AST | None = None) -> str | None:
    """The twin's expression of builtins, unless a binding other than `but` hides one of them."""
    builtins = (each.id for each in ast.walk(ast.parse(twin.value)) if isinstance(each, ast.Name))
    hiding = (binding for name in builtins for binding in unit.names.bindings(name, node))
    return twin.value if all(each is but for each in hiding) else None


def _runs_eagerly(unit: PyUnit, node: ast.expr) -> bool:
    """Whether dynamo skips the function around `node`, but goes on tracing its callees."""
    function = next((e for e, _ in unit.names.ancestors(node) if isinstance(e, Function)), None)
    if function is None:
        return False
    marks = (unit.source(each) for each in function.decorator_list)
    loops = (unit.source(e) for e in ast.walk(function) if isinstance(e, ast.For | ast.While))
    is_disabled = any(b"disable" in mark and b"False" in mark for mark in marks)
    return is_disabled or any(b"graph_break(" in loop for loop in loops)


def _reshaped(unit: PyUnit, twin: Twin, call: ast.Call) -> list[Edit] | str:
    for each in call.keywords if twin.keywords is not None else ():
        if each.arg not in (twin.keywords or ()):
            return f"{twin.public} does not take {f'{each.arg}=' if each.arg else 'every keyword'}"
    if twin.signature is None:
        return []
    arguments = plan(call, twin.signature, twin.public)
    return arguments if isinstance(arguments, str) else rearrange(unit, call, arguments)

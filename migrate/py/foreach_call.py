"""The fix for one private foreach call."""

import ast
from itertools import combinations

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix
from migrate.py.alignment import realignment
from migrate.py.foreach_arguments import Plan, plan
from migrate.py.foreach_ops import PRIVATE_PREFIX, SIGNATURES, SINCE
from migrate.py.foreach_uses import Use
from migrate.py.imports import reach_torch
from migrate.py.numbers import is_number
from migrate.py.unit import PyUnit


def convert(unit: PyUnit, use: Use, call: ast.Call) -> Finding | str:
    """A finding with its fix, or the reason why the call stays."""
    signature = SIGNATURES[use.op]
    arguments = plan(call, signature)
    if isinstance(arguments, str):
        return arguments
    if not _keeps_evaluation_order(unit, arguments):
        return "putting the arguments in order would change the order in which they run"
    renaming = _rename(unit, use)
    if isinstance(renaming, str):
        return renaming
    rename, *imports = renaming
    edits = [rename, *imports]
    if not arguments.is_rename_only:
        from migrate.py.reshape_call import reshape

        reshaped = reshape(unit, call, arguments)
        if reshaped is None:
            return "moving the arguments would displace a comment"
        edits += reshaped
    aligning = realignment(unit, call, len(rename.text) - (rename.end - rename.start))
    if not any(one.collides(other) for one in aligning for other in edits):
        edits += aligning

    risks = [
        (signature.needs_number[each.keyword], f"{each.keyword}= is always a Python number")
        for each in arguments.old
        if each.keyword in signature.needs_number and not is_number(unit, each.value)
    ]
    if use.module is None:
        risks.append(("this file does not import `torch` itself", "`torch` is PyTorch"))
    message = f"torch.{PRIVATE_PREFIX}{use.op} is private; use torch.foreach.{use.op}"
    if risks:
        message = "; ".join(reason for reason, _ in risks)
    condition = " and ".join(condition for _, condition in risks) or None
    return Finding(
        unit.span(use.node), message, Fix.of(edits, SINCE, condition), extent=unit.span(call)
    )


def _rename(unit: PyUnit, use: Use) -> list[Edit] | str:
    """The edit of the callee, then any that import torch."""
    node = use.node
    written = (node.attr if isinstance(node, ast.Attribute) else node.id).encode()
    end = unit.span(node).end
    start = end - len(written)
    if unit.text[start:end] != written:  # Python 3.11 misplaces the fields of some f-strings
        return "this Python does not report where the call is; run migrate on Python 3.12 or newer"
    if isinstance(node, ast.Attribute):
        return [Edit(start, start + len(PRIVATE_PREFIX), b"foreach.")]
    # Never `from torch import foreach`: half of all optimizers have a variable of that name.
    origin = unit.names.parent[use.alias] if use.alias else None
    reached = reach_torch(unit, node, origin) if isinstance(origin, ast.ImportFrom) else None
    if reached is None:
        return "the name `torch` is not free here, so torch.foreach cannot be reached"
    name, imports = reached
    return [Edit(start, end, f"{name}.foreach.{use.op}".encode()), *imports]


def _keeps_evaluation_order(unit: PyUnit, arguments: Plan) -> bool:
    place = {each.value: at for at, each in enumerate(arguments.new)}
    pairs = combinations((each.value for each in arguments.old), 2)
    return all(_commute(unit, a, b) for a, b in pairs if place[a] > place[b])


def _commute(unit: PyUnit, first: ast.expr, second: ast.expr) -> bool:
    if _is_literal(first) or _is_literal(second):
        return True
    if isinstance(first, ast.Name) and isinstance(second, ast.Name):
        return True
    return _cannot_rebind(unit, first, second) or _cannot_rebind(unit, second, first)


def _cannot_rebind(unit: PyUnit, expression: ast.expr, name: ast.expr) -> bool:
    """Whether `name` is a local variable that running `expression` leaves as it is."""
    names = unit.names
    if not isinstance(name, ast.Name) or names.scope_of[name] is names.module:
        return False
    bindings = names.bindings(name.id, name)
    is_local = all(names.scope_of[each] is names.scope_of[name] for each in bindings)
    return bool(bindings) and is_local and not any(names.is_within(b, expression) for b in bindings)


def _is_literal(node: ast.expr) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)

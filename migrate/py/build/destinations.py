"""Where a flag goes. Taking it out of a list is safe only if nothing but builders reads that."""

import ast

from migrate.project.unit import per_unit
from migrate.py.build.flags import flag_arguments
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import ADDING_METHODS, attributes, functions_named
from migrate.py.syntax.tree import Function

_COPYING = ("builtins.list", "builtins.tuple", "builtins.dict", "copy.copy", "copy.deepcopy")
Steps = list[ast.AST] | None  # the expressions that hold the value next; None if that is not known


@per_unit
def sole_builders(unit: PyUnit, holder: ast.AST) -> list[ast.Call | None] | None:
    """The builds that the value of `holder` reaches, or None if other code may look at it."""
    # An extension keeps its flags, where other code can get them back.
    taken_back = attributes(unit).get("extra_compile_args", [])
    arguments, pending = flag_arguments(unit), [holder, *taken_back]
    seen = set(pending)
    for node in pending:
        is_the_end = node in arguments and node not in taken_back
        if (steps := [] if is_the_end else _next(unit, node)) is None:
            return None
        pending += (step for step in steps if step not in seen)
        seen.update(steps)
    return [arguments[node] for node in pending if node in arguments]


def _next(unit: PyUnit, node: ast.AST) -> Steps:
    if isinstance(getattr(node, "ctx", None), ast.Store):
        return []
    match parent := unit.parent[node]:
        case ast.List() | ast.Tuple() | ast.Dict() | ast.Starred() | ast.BinOp(op=ast.Add()):
            return [parent]
        case ast.Subscript(value, ast.Constant(str())) if value is node:
            return [parent]
        case ast.IfExp(test) if test is not node:
            return [parent]
        case ast.Attribute(attr=method) if call := unit.call_of(parent):
            return [] if method in ADDING_METHODS else [call] if method in ("copy", "get") else None
        case ast.Assign([target]) | ast.AugAssign(target) | ast.AnnAssign(target):
            return _readers(unit, target)
        case ast.Call() | ast.keyword():
            return _passed(unit, node)
        case ast.Return():
            return _calls(unit, unit.names.scope_of(parent))
    return None


def _readers(unit: PyUnit, target: ast.AST) -> Steps:
    while isinstance(target, ast.Subscript):
        target = target.value
    if isinstance(target, ast.Attribute):
        is_own = isinstance(target.value, ast.Name) and target.value.id == "self"
        return (
            [*attributes(unit)[target.attr]] if is_own or target in flag_arguments(unit) else None
        )
    if not isinstance(target, ast.Name):
        return None
    is_parameter = any(isinstance(b, ast.arg) for b in unit.names.bindings(target.id, target))
    return None if is_parameter else _loads(unit, target.id, target)


def _loads(unit: PyUnit, name: str, at: ast.AST) -> Steps:
    owner = unit.names.owner(name, at)
    is_taken = owner is unit.root and unit.modules.is_taken(name)
    is_hidden = isinstance(owner, ast.ClassDef) or unit.is_hidden(name)
    return None if is_taken or is_hidden else [*unit.names.loads_of(name, at)]


def _calls(unit: PyUnit, function: ast.AST) -> Steps:
    callees = _loads(unit, function.name, function) if isinstance(function, Function) else None
    calls: list[ast.AST] = [call for call in map(unit.call_of, callees or ()) if call]
    return calls if callees is not None and len(calls) == len(callees) else None


def _passed(unit: PyUnit, node: ast.AST) -> Steps:
    keyword = parent if isinstance(parent := unit.parent[node], ast.keyword) else None
    if not isinstance(call := unit.parent[keyword] if keyword else parent, ast.Call):
        return None
    if (name := unit.names.qualified(call.func)) in (*_COPYING, "builtins.print"):
        return [call] if name in _COPYING else []
    if isinstance(call.func, ast.Attribute) and call.func.attr in ADDING_METHODS:
        return _readers(unit, call.func.value)
    for function in functions_named(unit, call.func)[:1]:
        by_position = dict[ast.AST, ast.arg](zip(call.args, function.args.args, strict=False))
        by_name = {arg.arg: arg for arg in (*function.args.args, *function.args.kwonlyargs)}
        if parameter := by_name.get(keyword.arg or "") if keyword else by_position.get(node):
            return _loads(unit, parameter.arg, parameter)
    return None

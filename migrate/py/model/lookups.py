"""The ways to reach a member by its name as a string: `getattr`, `mock.patch` and their kin."""

import ast
from enum import Enum, auto
from typing import NamedTuple

from migrate.py.syntax.tree import dotted, last_name


class Action(Enum):
    PROBE = auto()  # only asks whether the member is there
    READ = auto()
    STORE = auto()
    DELETE = auto()


_ACTIONS = {
    "hasattr": Action.PROBE,
    "getattr": Action.READ,
    "setattr": Action.STORE,
    "delattr": Action.DELETE,
    "object": Action.STORE,  # mock's patch.object
    "spy": Action.STORE,  # pytest-mock's
}


class Lookup(NamedTuple):
    node: ast.expr  # the whole expression
    owner: ast.expr
    name: ast.expr
    action: Action


def lookup_at(node: ast.AST) -> Lookup | None:
    """Return what `node` looks up, if it is like `hasattr(torch, name)` or `name in dir(torch)`."""
    match node:
        case ast.Call(callee, [owner, name, *_]) if last_name(callee) in _ACTIONS:
            return Lookup(node, owner, name, _ACTIONS[last_name(callee)])
        case ast.Compare(name, [ast.In() | ast.NotIn()], [table]):
            action = Action.PROBE
        case ast.Subscript(table, name, ast.Store()):
            action = Action.STORE
        case ast.Subscript(table, name, ast.Del()):
            action = Action.DELETE
        case ast.Subscript(table, name):
            action = Action.READ
        case _:
            return None
    match table:
        case ast.Call(ast.Name("dir" | "vars"), [owner]) | ast.Attribute(owner, "__dict__"):
            return Lookup(node, owner, name, action)
    return None


def is_patch(call: ast.Call) -> bool:
    """Tell whether a call replaces or deletes something, as `setattr` and `mock.patch` do."""
    name = last_name(call.func)
    if name in ("object", "dict", "multiple"):
        is_patching = dotted(call.func).endswith(f"patch.{name}")
    else:
        is_patching = name in ("setattr", "delattr", "setitem", "patch", "spy")
    return is_patching and bool(call.args or call.keywords)

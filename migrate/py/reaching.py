"""Which assignments to a variable can be the last one before a use of it."""

import ast
from bisect import bisect_left

from migrate.py.names import Names
from migrate.py.scope import Scope


class Reaching:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._in_order: dict[tuple[Scope, str], list[ast.AST] | None] = {}

    def bindings(self, use: ast.Name, scope: Scope) -> list[ast.AST]:
        """Those from the last assignment that always runs, to the end of any loop around `use`."""
        names = self._names
        ordered = self._ordered(scope, use.id)
        if ordered is None or names.scope_of[use] is not scope:
            return scope.bindings[use.id]  # a closure can run at any time
        regions = self._regions(use, scope)
        for at in reversed(range(bisect_left(ordered, _start(use), key=_start))):
            statement = self._assignment(ordered[at])
            if statement is None or id(names.block_of[statement]) not in regions:
                continue
            child, region = regions[id(names.block_of[statement])]
            if _start(statement) < _start(child):
                first = bisect_left(ordered, _start(statement), key=_start)
                return ordered[first : bisect_left(ordered, _end(region), key=_start)]
        return ordered

    def _ordered(self, scope: Scope, name: str) -> list[ast.AST] | None:
        """None if another scope binds it too, with `nonlocal` or `global`."""
        if (scope, name) not in self._in_order:
            bindings = scope.bindings[name]
            is_own = all(self._names.scope_of[each] is scope for each in bindings)
            self._in_order[scope, name] = sorted(bindings, key=_start) if is_own else None
        return self._in_order[scope, name]

    def _regions(self, use: ast.Name, scope: Scope) -> dict[int, tuple[ast.stmt, ast.stmt]]:
        """For each block around `use`: its statement that holds `use`, and what may run again."""
        regions = {}
        region = None
        for ancestor, child in self._names.ancestors(use):
            if isinstance(child, ast.stmt):
                is_loop = isinstance(child, ast.For | ast.AsyncFor | ast.While)
                region = child if region is None or is_loop else region
                regions[id(self._names.block_of[child])] = child, region
            if ancestor is scope.node:
                break
        return regions

    def _assignment(self, binding: ast.AST) -> ast.stmt | None:
        """The statement, if it binds the name whenever it completes."""
        parent = self._names.parent[binding]
        if isinstance(parent, ast.Tuple | ast.List):
            parent = self._names.parent[parent]
        return parent if isinstance(parent, ast.Assign | ast.AnnAssign) and parent.value else None


def _start(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def _end(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)

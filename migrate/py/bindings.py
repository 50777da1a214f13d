"""Python's scopes: which statements bind a name, seen from any node."""

import ast

from migrate.py.scope import Comprehension, Scope
from migrate.py.tree import LinesWith, Tree, Unfold

# The attribute that holds the name which each kind of node binds.
_NAME_FIELDS: dict[type[ast.AST], str] = {
    ast.arg: "arg",
    ast.MatchMapping: "rest",
    **dict.fromkeys((ast.AsyncFunctionDef, ast.ClassDef), "name"),
    **dict.fromkeys((ast.ExceptHandler, ast.MatchAs, ast.MatchStar), "name"),
}


class Scopes(Tree):
    def __init__(self, tree: ast.Module, lines_with: LinesWith, unfold: Unfold) -> None:
        self.has_star_import = False
        self._bound: dict[str, list[ast.AST]] = {}
        self._loads_by_owner: dict[str, dict[Scope | None, list[ast.Name]]] = {}
        self._loads: dict[str, list[ast.Name]] = {}
        super().__init__(tree, lines_with, unfold)

    def owner(self, name: str, at: ast.AST) -> Scope | None:
        """The scope whose `name` is meant at the node `at`."""
        return self.owner_from(self.scope_of[at], name)

    def owner_from(self, start: Scope, name: str) -> Scope | None:
        scope = self._declaring(start, name)
        return scope if scope and scope.bindings.get(name) else None

    def bindings(self, name: str, at: ast.AST) -> list[ast.AST]:
        scope = self.owner(name, at)
        return scope.bindings[name] if scope else []

    def every_binding(self, name: str) -> list[ast.AST]:
        self.open_around(name)
        return self._bound.get(name, [])

    def loads(self, name: str) -> list[ast.Name]:
        """Each place that reads or deletes a variable called `name`, in any scope."""
        self.open_around(name)
        return sorted(self._loads.get(name, ()), key=lambda each: (each.lineno, each.col_offset))

    def loads_of(self, alias: ast.alias) -> list[ast.Name]:
        name = bound_name(alias)
        if name not in self._loads_by_owner:
            by_owner = self._loads_by_owner[name] = {}
            for load in self.loads(name):
                by_owner.setdefault(self.owner(name, load), []).append(load)
        return self._loads_by_owner[name].get(self.owner(name, alias), [])

    def _declaring(self, start: Scope, name: str) -> Scope | None:
        scope: Scope | None = start
        while scope:
            if scope is start or not isinstance(scope.node, ast.ClassDef):
                if isinstance(scope.declared.get(name), ast.Global):
                    return self.module
                if name in scope.bindings and name not in scope.declared:
                    return scope
            scope = scope.parent
        return None

    def _record(self, nodes: list[ast.AST]) -> None:
        redirected = []
        for node in nodes:
            if type(node) is ast.Name and type(node.ctx) is not ast.Store:
                self._loads.setdefault(node.id, []).append(node)
            elif type(node) is ast.Name:
                scope = self.scope_of[node]
                if isinstance(self.parent[node], ast.NamedExpr):
                    while isinstance(scope.node, Comprehension) and scope.parent:
                        scope = scope.parent
                self._bind(scope, node.id, node)
            elif type(node) is ast.alias and node.name == "*":
                self.has_star_import = True
            elif type(node) is ast.alias:
                self._bind(self.scope_of[node], bound_name(node), node)
                self.scope_of[node].imports.append(node)
            elif type(node) is ast.Global or type(node) is ast.Nonlocal:
                self.scope_of[node].declared.update(dict.fromkeys(node.names, node))
                redirected += [(self.scope_of[node], each) for each in node.names]
            elif isinstance(node, ast.FunctionDef):  # which a stub for one is too
                self._bind(self.scope_of[node], node.name, node)
            elif type(node) in _NAME_FIELDS and (name := getattr(node, _NAME_FIELDS[type(node)])):
                self._bind(self.scope_of[node], name, node)
        for scope, name in redirected:
            owner = self._declaring(scope, name) or self.module
            if owner is not scope:
                owner.bindings.setdefault(name, []).extend(scope.bindings.pop(name, []))

    def _bind(self, scope: Scope, name: str, node: ast.AST) -> None:
        scope.bindings.setdefault(name, []).append(node)
        self._bound.setdefault(name, []).append(node)


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]

"""Python's scopes: which nodes bind a name, seen from any node.

A scope is the module, function, class or comprehension itself. A binding is the node that gives the
name: an alias, a stored Name, an arg, a def and so on.
"""

import ast
import re
from collections import defaultdict
from typing import get_args

from migrate.py.syntax.tree import Function, Tree, position

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_NAMED = (
    ast.FunctionDef,
    ast.AsyncFunctionDef,
    ast.ClassDef,
    ast.ExceptHandler,
    ast.MatchAs,
    ast.MatchStar,
)
_NAME_FIELDS: dict[type[ast.AST], str] = {ast.arg: "arg", ast.MatchMapping: "rest"}
_NAME_FIELDS |= dict.fromkeys(_NAMED, "name")
_SCOPE_KINDS = frozenset(get_args(Function | ast.Lambda | ast.ClassDef | Comprehension))


class Scopes:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.star_imports = [alias for alias in tree.nodes(ast.alias) if alias.name == "*"]
        # Then any variable may have been set by code that is not in sight.
        self.is_open = bool(self.star_imports) or any(
            re.match(rb"%?(run|store|load)\b", tree.text[span.start : span.end])
            for span, _ in tree.hidden
        )
        self._bound: dict[str, list[ast.AST]] = defaultdict(list)
        self._loads: dict[str, list[ast.Name]] = defaultdict(list)
        self._scopes: dict[ast.AST, ast.AST] = {}
        self._by_owner: dict[str, dict[ast.AST, list[ast.AST]]] = {}
        self._loads_by_owner: dict[str, dict[ast.AST | None, list[ast.Name]]] = {}
        for name in tree.nodes(ast.Name):
            (self._bound if type(name.ctx) is ast.Store else self._loads)[name.id].append(name)
        for alias in tree.nodes(ast.alias):
            self._bound[bound_name(alias)].append(alias)
        for kind, field in _NAME_FIELDS.items():
            for node in tree.nodes(kind):
                self._bound[getattr(node, field)].append(node)
        declarations: list[ast.Global | ast.Nonlocal] = [
            *tree.nodes(ast.Global),
            *tree.nodes(ast.Nonlocal),
        ]
        self._declared = {
            (self.scope_of(node), name): node for node in declarations for name in node.names
        }

    def scope_of(self, node: ast.AST) -> ast.AST:
        """The scope in which `node` is evaluated, or a parameter is bound."""
        if node not in self._scopes:
            self._scopes[node] = self._find_scope(node)
        return self._scopes[node]

    def _find_scope(self, node: ast.AST) -> ast.AST:
        below = node
        for parent, child in self.tree.ancestors(node):
            if type(parent) not in _SCOPE_KINDS:
                below = child
                continue
            if isinstance(parent, Function | ast.Lambda | ast.ClassDef):
                is_parameter = isinstance(node, ast.arg) and self.tree.parent[node] is child
                if is_parameter or isinstance(child, ast.stmt) or child is parent.body:
                    return parent
            elif isinstance(parent, Comprehension) and below is not parent.generators[0].iter:
                return parent
            below = child
        return self.tree.root

    def owner(self, name: str, at: ast.AST) -> ast.AST | None:
        """The scope whose `name` is meant at the node `at`."""
        owners = self._owners(name)
        if len(owners) == 1 and self.tree.root in owners:
            return self.tree.root
        scope = self._declaring(self.scope_of(at), name, owners) if owners else None
        return scope if scope in owners else None

    def bindings(self, name: str, at: ast.AST) -> list[ast.AST]:
        """Those of the variable that `name` is at the node `at`, in the order of the text."""
        owner = self.owner(name, at)
        return self._owners(name)[owner] if owner else []

    def global_bindings(self, name: str) -> list[ast.AST]:
        return self._owners(name).get(self.tree.root, [])

    def every_binding(self, name: str) -> list[ast.AST]:
        return self._bound.get(name, [])

    def loads(self, name: str) -> list[ast.Name]:
        """Each place that reads or deletes a variable called `name`, in any scope."""
        return self._loads.get(name, [])

    def loads_of(self, name: str, at: ast.AST) -> list[ast.Name]:
        """The loads of the variable that `name` is at the node `at`."""
        if name not in self._loads_by_owner:
            by_owner = self._loads_by_owner[name] = {}
            for load in sorted(self.loads(name), key=position):
                by_owner.setdefault(self.owner(name, load), []).append(load)
        return self._loads_by_owner[name].get(self.owner(name, at), [])

    def is_unused(self, name: str) -> bool:
        """Whether a new variable `name` would capture nothing, and be captured by nothing."""
        return not (self.every_binding(name) or self.loads(name))

    def _owners(self, name: str) -> dict[ast.AST, list[ast.AST]]:
        if name not in self._by_owner:
            bindings = sorted(self.every_binding(name), key=position)
            homes = [self._home(binding) for binding in bindings]
            binders = dict[ast.AST, list[ast.AST]]((home, []) for home in homes)
            owners = self._by_owner[name] = {}
            for binding, home in zip(bindings, homes, strict=True):
                owners.setdefault(self._declaring(home, name, binders), []).append(binding)
        return self._by_owner[name]

    def _home(self, binding: ast.AST) -> ast.AST:
        scope = self.scope_of(binding)
        while isinstance(self.tree.parent[binding], ast.NamedExpr) and isinstance(
            scope, Comprehension
        ):
            scope = self.scope_of(scope)
        return scope

    def _declaring(
        self, start: ast.AST, name: str, binders: dict[ast.AST, list[ast.AST]]
    ) -> ast.AST:
        scope = start
        while scope is not self.tree.root:
            if scope is start or not isinstance(scope, ast.ClassDef):
                declaration = self._declared.get((scope, name))
                if isinstance(declaration, ast.Global):
                    break
                if scope in binders and declaration is None:
                    return scope
            scope = self.scope_of(scope)
        return self.tree.root


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]

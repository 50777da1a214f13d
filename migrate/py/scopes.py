"""Python's scopes: which statements bind a name, seen from any node."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

Function = ast.FunctionDef | ast.AsyncFunctionDef
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


@dataclass(eq=False)
class Scope:
    node: ast.AST
    parent: "Scope | None"
    # A binding is the node that gives the name: an alias, a stored Name, an arg, a def, ...
    bindings: dict[str, list[ast.AST]] = field(default_factory=dict)
    declared: dict[str, ast.Global | ast.Nonlocal] = field(default_factory=dict)


class Scopes:
    """Built without recursion, so that a very long expression cannot overflow the stack."""

    def __init__(self, tree: ast.Module) -> None:
        self.module = Scope(tree, None)
        self.parent: dict[ast.AST, ast.AST] = {}
        self.scope_of: dict[ast.AST, Scope] = {}  # where each node is evaluated
        self.loads: dict[str, list[ast.Name]] = {}
        self.has_star_import = False
        self._redirected: list[tuple[Scope, str]] = []
        pending: list[tuple[ast.AST, Scope]] = [(tree, self.module)]
        while pending:
            node, scope = pending.pop()
            self.scope_of[node] = scope
            self._record(node, scope)
            for child, child_scope in reversed(list(_children(node, scope))):
                self.parent[child] = node
                pending.append((child, child_scope))
        for scope, name in self._redirected:
            owner = self._owner_from(scope, name) or self.module
            if owner is not scope:
                owner.bindings.setdefault(name, []).extend(scope.bindings.pop(name, []))

    def owner(self, name: str, at: ast.AST) -> Scope | None:
        """The scope whose `name` is meant at the node `at`."""
        scope = self._owner_from(self.scope_of[at], name)
        return scope if scope and scope.bindings.get(name) else None

    def bindings(self, name: str, at: ast.AST) -> list[ast.AST]:
        scope = self.owner(name, at)
        return scope.bindings[name] if scope else []

    def ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each ancestor, innermost first, with its child that leads to `node`."""
        while node in self.parent:
            yield self.parent[node], node
            node = self.parent[node]

    @cached_property
    def block_of(self) -> dict[ast.AST, list[ast.stmt]]:
        """The list of statements that each statement is in."""
        owners = {parent for node, parent in self.parent.items() if isinstance(node, ast.stmt)}
        fields = (value for owner in owners for _, value in ast.iter_fields(owner))
        blocks = (each for each in fields if isinstance(each, list))
        return {each: block for block in blocks for each in block if isinstance(each, ast.stmt)}

    def is_within(self, node: ast.AST, ancestor: ast.AST) -> bool:
        return node is ancestor or any(each is ancestor for each, _ in self.ancestors(node))

    def _owner_from(self, start: Scope, name: str) -> Scope | None:
        scope: Scope | None = start
        while scope:
            if scope is start or not isinstance(scope.node, ast.ClassDef):
                if isinstance(scope.declared.get(name), ast.Global):
                    return self.module
                if name in scope.bindings and name not in scope.declared:
                    return scope
            scope = scope.parent
        return None

    def _record(self, node: ast.AST, scope: Scope) -> None:
        name: str | None = None
        match node:
            case ast.Name(ctx=ast.Store()):
                name = node.id
                if isinstance(self.parent[node], ast.NamedExpr):
                    while isinstance(scope.node, _Comprehension) and scope.parent:
                        scope = scope.parent
            case ast.Name():
                self.loads.setdefault(node.id, []).append(node)
            case ast.alias(name="*"):
                self.has_star_import = True
            case ast.alias():
                name = bound_name(node)
            case ast.arg():
                name = node.arg
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                name = node.name
            case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
                name = node.name
            case ast.MatchMapping():
                name = node.rest
            case ast.Global() | ast.Nonlocal():
                scope.declared.update(dict.fromkeys(node.names, node))
                self._redirected += [(scope, each) for each in node.names]
        if name:
            scope.bindings.setdefault(name, []).append(node)


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _children(node: ast.AST, scope: Scope) -> Iterator[tuple[ast.AST, Scope]]:
    """The children of `node`, each with the scope in which it is evaluated."""
    outer = scope.parent or scope
    if isinstance(node, Function | ast.Lambda | ast.ClassDef):
        inner = Scope(node, scope)
        body = set(node.body) if isinstance(node.body, list) else {node.body}
        for child in ast.iter_child_nodes(node):
            yield child, inner if child in body or isinstance(child, ast.arguments) else scope
    elif isinstance(node, ast.arguments):
        for child in ast.iter_child_nodes(node):
            yield child, scope if isinstance(child, ast.arg) else outer
    elif isinstance(node, ast.arg):
        yield from ((child, outer) for child in ast.iter_child_nodes(node))
    elif isinstance(node, _Comprehension):
        inner = Scope(node, scope)
        yield from ((child, inner) for child in ast.iter_child_nodes(node))
    elif isinstance(node, ast.comprehension) and isinstance(scope.node, _Comprehension):
        first_iterable = scope.node.generators[0].iter
        for child in ast.iter_child_nodes(node):
            yield child, outer if child is first_iterable else scope
    else:
        for child in ast.iter_child_nodes(node):
            if child._fields or child._attributes:  # contexts and operators are shared objects
                yield child, scope

"""One scope, and which children of a node are evaluated in another."""

import ast
from dataclasses import dataclass, field

Function = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_PARTS_OF_SCOPES = ast.arguments | ast.arg | ast.comprehension
SCOPING = Function | Comprehension | ast.Lambda | ast.ClassDef | _PARTS_OF_SCOPES


@dataclass(eq=False)
class Scope:
    node: ast.AST
    parent: "Scope | None"
    # A binding is the node that gives the name: an alias, a stored Name, an arg, a def, ...
    bindings: dict[str, list[ast.AST]] = field(default_factory=dict)
    declared: dict[str, ast.Global | ast.Nonlocal] = field(default_factory=dict)
    imports: list[ast.alias] = field(default_factory=list)


def scopes_of(children: list[ast.AST], node: ast.AST, scope: Scope) -> dict[ast.AST, Scope]:
    """The children that are evaluated in another scope than `node` is."""
    outer = scope.parent or scope
    if isinstance(node, Comprehension):
        return dict.fromkeys(children, Scope(node, scope))
    if isinstance(node, Function | ast.Lambda | ast.ClassDef):
        body = node.body if isinstance(node.body, list) else [node.body]
        parameters = (each for each in children if isinstance(each, ast.arguments))
        return dict.fromkeys([*parameters, *body], Scope(node, scope))
    if isinstance(scope.node, Comprehension):
        return {each: outer for each in children if each is scope.node.generators[0].iter}
    return {each: outer for each in children if not isinstance(each, ast.arg)}

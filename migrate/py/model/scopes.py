"""Python's scopes: which nodes bind a name, seen from any node.

A scope is the module, function, class or comprehension node itself. A binding is the node that
gives a variable its name: an import's alias, a stored Name, a parameter, a def and so on. The owner
of a variable is the scope that it belongs to.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import get_args

from migrate.py.syntax.tree import Function, Tree, position

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

# For each other kind of binding, the field that holds the name.
_NAME_FIELDS: dict[type[ast.AST], str] = {
    ast.arg: "arg",
    ast.MatchMapping: "rest",
    ast.FunctionDef: "name",
    ast.AsyncFunctionDef: "name",
    ast.ClassDef: "name",
    ast.ExceptHandler: "name",
    ast.MatchAs: "name",
    ast.MatchStar: "name",
}
_SCOPE_KINDS = frozenset(get_args(Function | ast.Lambda | ast.ClassDef | Comprehension))
_MAGIC_THAT_BINDS = re.compile(rb"%?(run|store|load)\b")


class Scopes:
    """The variables of one module. Each is sorted into scopes only when it is first asked about."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.star_imports = [alias for alias in tree.nodes(ast.alias) if alias.name == "*"]
        has_magic = any(_MAGIC_THAT_BINDS.match(tree.text, *span) for span, _ in tree.hidden)
        # In an open module, any variable may have been set by code that is not in sight.
        self.is_open = bool(self.star_imports) or has_magic
        self._bindings: dict[str, list[ast.AST]] = defaultdict(list)
        self._loads: dict[str, list[ast.Name]] = defaultdict(list)
        self._scopes: dict[ast.AST, ast.AST] = {}
        self._bindings_by_owner: dict[str, dict[ast.AST, list[ast.AST]]] = {}
        self._loads_by_owner: dict[str, dict[ast.AST | None, list[ast.Name]]] = {}
        self._declarations: dict[tuple[ast.AST, str], ast.Global | ast.Nonlocal] = {}
        self._collect_names()

    def _collect_names(self) -> None:
        """Index the file's bindings, loads, and `global` or `nonlocal` statements, by name."""
        tree = self.tree
        for variable in tree.nodes(ast.Name):
            if type(variable.ctx) is ast.Store:
                self._bindings[variable.id].append(variable)
            else:
                self._loads[variable.id].append(variable)
        for alias in tree.nodes(ast.alias):
            self._bindings[bound_name(alias)].append(alias)
        for kind, field in _NAME_FIELDS.items():
            for node in tree.nodes(kind):
                self._bindings[getattr(node, field)].append(node)
        declarations: list[ast.Global | ast.Nonlocal] = []
        declarations.extend(tree.nodes(ast.Global))
        declarations.extend(tree.nodes(ast.Nonlocal))
        for declaration in declarations:
            for name in declaration.names:
                self._declarations[self.scope_of(declaration), name] = declaration

    @property
    def read_variables(self) -> Collection[str]:
        """The name of each variable that is read or deleted anywhere."""
        return self._loads.keys()

    @cached_property
    def globals(self) -> frozenset[str]:
        """The name of each global that the module binds."""
        declared = {name for _, name in self._declarations}
        found = set()
        for name, bindings in self._bindings.items():
            is_candidate = name in declared or any(map(self._is_outside_definitions, bindings))
            if name and name != "*" and is_candidate and self.global_bindings(name):
                found.add(name)
        return frozenset(found)

    def _is_outside_definitions(self, binding: ast.AST) -> bool:
        """Tell quickly whether a binding lies outside every function and class."""
        if isinstance(binding, ast.arg):
            return False
        parent = self.tree.parent
        node = parent[binding]
        while type(node) not in (ast.FunctionDef, ast.ClassDef, ast.Module):
            node = parent[node]
        return node is self.tree.root

    def scope_of(self, node: ast.AST) -> ast.AST:
        """Return the scope in which `node` is evaluated, or in which a parameter is bound."""
        if node not in self._scopes:
            self._scopes[node] = self._find_scope(node)
        return self._scopes[node]

    def _find_scope(self, node: ast.AST) -> ast.AST:
        """Return the function, class, comprehension or module in which `node` is evaluated."""
        grandchild = node
        for parent, child in self.tree.ancestors(node):
            if type(parent) not in _SCOPE_KINDS:
                pass
            elif isinstance(parent, Function | ast.Lambda | ast.ClassDef):
                # Its decorators, defaults and bases belong to the scope outside it.
                is_parameter = isinstance(node, ast.arg) and self.tree.parent[node] is child
                if is_parameter or isinstance(child, ast.stmt) or child is parent.body:
                    return parent
            elif isinstance(parent, Comprehension) and grandchild is not parent.generators[0].iter:
                return parent
            grandchild = child
        return self.tree.root

    def owner(self, name: str, at: ast.AST) -> ast.AST | None:
        """Return the scope whose variable `name` is meant at the node `at`; None if unbound."""
        owners = self._by_owner(name)
        if not owners:
            return None
        if len(owners) == 1 and self.tree.root in owners:
            return self.tree.root
        scope = self._look_outwards(self.scope_of(at), name, owners)
        return scope if scope in owners else None

    def bindings(self, name: str, at: ast.AST) -> list[ast.AST]:
        """Return the bindings of the variable that `name` is at the node `at`, in text order."""
        owner = self.owner(name, at)
        if owner is None:
            return []
        return self._by_owner(name)[owner]

    def global_bindings(self, name: str) -> list[ast.AST]:
        return self._by_owner(name).get(self.tree.root, [])

    def every_binding(self, name: str) -> list[ast.AST]:
        """Return the bindings of all the variables called `name`, in any scope."""
        return self._bindings.get(name, [])

    def loads(self, name: str) -> list[ast.Name]:
        """Return each place that reads or deletes a variable called `name`, in any scope."""
        return self._loads.get(name, [])

    def loads_of(self, name: str, at: ast.AST) -> list[ast.Name]:
        """Return the loads of the variable that `name` is at the node `at`, in text order."""
        if name not in self._loads_by_owner:
            by_owner: dict[ast.AST | None, list[ast.Name]] = {}
            for load in sorted(self.loads(name), key=position):
                by_owner.setdefault(self.owner(name, load), []).append(load)
            self._loads_by_owner[name] = by_owner
        return self._loads_by_owner[name].get(self.owner(name, at), [])

    def is_unused(self, name: str) -> bool:
        """Tell whether a new variable `name` would capture nothing, and be captured by nothing."""
        return not self.every_binding(name) and not self.loads(name)

    def _by_owner(self, name: str) -> dict[ast.AST, list[ast.AST]]:
        """Return the bindings of `name`, grouped by the scope that owns the variable."""
        if name not in self._bindings_by_owner:
            bindings = sorted(self.every_binding(name), key=position)
            homes = [self._scope_bound_in(binding) for binding in bindings]
            binding_scopes = set(homes)
            by_owner: dict[ast.AST, list[ast.AST]] = {}
            for binding, home in zip(bindings, homes, strict=True):
                owner = self._look_outwards(home, name, binding_scopes)
                by_owner.setdefault(owner, []).append(binding)
            self._bindings_by_owner[name] = by_owner
        return self._bindings_by_owner[name]

    def _scope_bound_in(self, binding: ast.AST) -> ast.AST:
        """Return the scope that a binding writes to. `:=` reaches out of a comprehension."""
        scope = self.scope_of(binding)
        if isinstance(self.tree.parent[binding], ast.NamedExpr):
            while isinstance(scope, Comprehension):
                scope = self.scope_of(scope)
        return scope

    def _look_outwards(
        self, start: ast.AST, name: str, binding_scopes: Collection[ast.AST]
    ) -> ast.AST:
        """Return the scope in which Python finds `name`, from `start`. The module is the last."""
        scope = start
        while scope is not self.tree.root:
            # A class's variables are not seen from the functions in it.
            if scope is start or not isinstance(scope, ast.ClassDef):
                declaration = self._declarations.get((scope, name))
                if isinstance(declaration, ast.Global):
                    break
                if scope in binding_scopes and declaration is None:
                    return scope
            scope = self.scope_of(scope)
        return self.tree.root


def bound_name(alias: ast.alias) -> str:
    """Return the variable that an import binds: `a` for `import a.b`, `c` for `import a as c`."""
    return alias.asname or alias.name.partition(".")[0]

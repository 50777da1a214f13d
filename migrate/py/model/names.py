"""What an expression such as `th.jit.script` refers to."""

import ast

from migrate.py.model.scopes import Scopes, bound_name
from migrate.py.syntax.tree import Tree, members, root_of

Meanings = frozenset[str | None]  # None stands for anything that is not a dotted name

_IMPORT_FUNCTIONS = ("importlib.import_module", "pytest.importorskip", "builtins.__import__")
_OTHER: Meanings = frozenset({None})
_DEEPEST = 16


class Names(Scopes):
    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._variables: dict[tuple[str, ast.AST | None], Meanings] = {}

    def qualified(self, node: ast.AST) -> str | None:
        """The dotted name that `node` certainly stands for, such as `torch.jit.script`."""
        return _only(self.meanings(node))

    def qualified_name(self, name: str, at: ast.AST) -> str | None:
        return _only(self._of_variable(name, at, 0))

    def meanings(self, node: ast.AST, depth: int = 0) -> Meanings:
        """Every dotted name that `node` may stand for. None after a failed import is not one."""
        match node if depth < _DEEPEST else None:
            case ast.Name() as variable:
                return self._of_variable(variable.id, node, depth)
            case ast.Attribute() as chain:
                return _extended(self.meanings(root_of(chain), depth + 1), members(chain))
            case ast.Constant(value=None):
                return frozenset()
            case ast.IfExp(body=first, orelse=second):
                return self.meanings(first, depth + 1) | self.meanings(second, depth + 1)
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(last)), *defaults]):
                found = _extended(self.meanings(owner, depth + 1), f".{last}")
                return found.union(*(self.meanings(default, depth + 1) for default in defaults))
            case ast.Call(function, [ast.Constant(str(module)), *_]) if module.isidentifier():
                if _only(self.meanings(function, depth + 1)) in _IMPORT_FUNCTIONS:
                    return frozenset({module})
        return _OTHER

    def imported(self, alias: ast.alias) -> str:
        """What the bound name stands for. It starts with dots if the import is relative."""
        statement = self.tree.parent[alias]
        if isinstance(statement, ast.ImportFrom):
            return "." * statement.level + ".".join(filter(None, [statement.module, alias.name]))
        return alias.name if alias.asname else alias.name.partition(".")[0]

    def loaded(self, alias: ast.alias) -> str:
        """What the import loads, which for `import a.b` is more than it binds."""
        return (
            alias.name if isinstance(self.tree.parent[alias], ast.Import) else self.imported(alias)
        )

    def module_of(self, alias: ast.alias) -> str:
        """The module that a `from` import takes the name from; for any other, nothing."""
        statement = self.tree.parent[alias]
        return "." * getattr(statement, "level", 0) + (getattr(statement, "module", None) or "")

    def readers(self, alias: ast.alias) -> list[ast.Name]:
        return self.loads_of(bound_name(alias), alias)

    def imports_under(self, node: ast.expr) -> list[ast.alias]:
        """The imports that bind the `a` of `a.b.c`."""
        root = root_of(node)
        bindings = self.bindings(root.id, root) if isinstance(root, ast.Name) else []
        return [binding for binding in bindings if isinstance(binding, ast.alias)]

    def assigned_value(self, binding: ast.AST) -> ast.expr | None:
        """The expression that a plain or unpacking assignment gives to `binding`."""
        match parent := self.tree.parent[binding]:
            case ast.Assign() | ast.AnnAssign() | ast.NamedExpr():
                return parent.value
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                whole = self.assigned_value(parent)
                values = whole.elts if isinstance(whole, ast.Tuple | ast.List) else []
                is_plain = not any(isinstance(item, ast.Starred) for item in (*targets, *values))
                if is_plain and len(values) == len(targets):
                    return next(v for t, v in zip(targets, values, strict=True) if t is binding)
        return None

    def is_declaration(self, binding: ast.AST) -> bool:
        """Whether it is an annotation without a value."""
        parent = self.tree.parent[binding]
        return isinstance(parent, ast.AnnAssign) and parent.value is None

    def _of_variable(self, name: str, at: ast.AST, depth: int) -> Meanings:
        key = name, self.owner(name, at)
        if key[1] is None:
            return _OTHER if self.is_open else frozenset({f"builtins.{name}"})
        if key not in self._variables:
            self._variables[key] = _OTHER  # for `a = a.b`
            found = (self._of_binding(binding, depth) for binding in self.bindings(name, at))
            self._variables[key] = frozenset[str | None]().union(*found)
        return self._variables[key]

    def _of_binding(self, binding: ast.AST, depth: int) -> Meanings:
        if isinstance(binding, ast.alias):
            return frozenset({self.imported(binding)})
        if value := self.assigned_value(binding):
            return self.meanings(value, depth + 1)
        return frozenset() if self.is_declaration(binding) else _OTHER


def _only(meanings: Meanings) -> str | None:
    return next(iter(meanings)) if len(meanings) == 1 else None


def _extended(owners: Meanings, rest: str) -> Meanings:
    return frozenset(owner and owner + rest for owner in owners)

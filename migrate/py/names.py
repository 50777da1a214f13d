"""What an expression such as `th.jit.script` refers to."""

import ast

from migrate.py.bindings import Scopes, bound_name
from migrate.py.scope import Scope
from migrate.py.tree import LinesWith, Unfold

_IMPORT_FUNCTIONS = ("importlib.import_module", "pytest.importorskip", "builtins.__import__")
_MAX_ALIAS_DEPTH = 8


class Names(Scopes):
    def __init__(self, tree: ast.Module, lines_with: LinesWith, unfold: Unfold) -> None:
        super().__init__(tree, lines_with, unfold)
        self._meanings: dict[tuple[str, Scope, int], str | None] = {}
        self._spellings: dict[str, set[str]] = {}

    def qualified(self, node: ast.AST, depth: int = 0) -> str | None:
        """The dotted name that `node` certainly stands for, such as `torch.jit.script`."""
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        root = None
        if depth < _MAX_ALIAS_DEPTH and isinstance(node, ast.Name):
            root = self.qualified_name(node.id, node, depth)
        elif depth < _MAX_ALIAS_DEPTH and isinstance(node, ast.Call):
            root = self._dynamic_import(node, depth)
        return ".".join([root, *attributes]) if root else None

    def qualified_name(self, name: str, at: ast.AST, depth: int = 0) -> str | None:
        key = (name, self.scope_of[at], depth)
        if key not in self._meanings:
            self._meanings[key] = self._only_meaning(name, at, depth)
        return self._meanings[key]

    def _only_meaning(self, name: str, at: ast.AST, depth: int) -> str | None:
        bindings = self.bindings(name, at)
        if not bindings:
            return None if self.has_star_import else f"builtins.{name}"
        meaning = None
        # `torch = None` after a failed import leaves the other meaning as the only usable one.
        for binding in (each for each in bindings if not self._is_placeholder(each)):
            this = self._meaning(binding, depth)
            if this is None or meaning not in (None, this):
                return None
            meaning = this
        return meaning

    def likely(self, node: ast.expr) -> str | None:
        """As `qualified`, but a `torch` that the file never binds is taken for PyTorch."""
        root = root_of(node)
        if isinstance(root, ast.Name) and root.id == "torch" and not self.bindings("torch", root):
            return dotted(node)
        return self.qualified(node)

    def spellings(self, word: str) -> set[str]:
        """`word`, and each variable that stands for a dotted name with `word` in it."""
        if word in self._spellings:
            return set(self._spellings[word])
        words, size = self._spellings.setdefault(word, {word}), 0
        while size < len(words):
            size = len(words)
            aliases = self.nodes(ast.alias, *words)
            words |= {bound_name(each) for each in aliases if word in self.imported(each)}
            assignments = [
                *self.nodes(ast.Assign, *words),
                *self.nodes(ast.AnnAssign, *words),
                *self.nodes(ast.NamedExpr, *words),
            ]
            words |= {
                target.id
                for each in assignments
                if _may_hold(getattr(each, "value", None), words, word)
                for target in ast.walk(each)
                if type(target) is ast.Name and type(target.ctx) is ast.Store
                if word in (self._meaning(target, 0) or "")
            }
        return set(words)

    def imported(self, alias: ast.alias) -> str:
        """What the bound name stands for. It starts with dots if the import is relative."""
        statement = self.parent[alias]
        if isinstance(statement, ast.ImportFrom):
            return "." * statement.level + ".".join(filter(None, [statement.module, alias.name]))
        return alias.name if alias.asname else alias.name.partition(".")[0]

    def loaded(self, alias: ast.alias) -> str:
        """What the import loads, which for `import a.b` is more than it binds."""
        return alias.name if isinstance(self.parent[alias], ast.Import) else self.imported(alias)

    def imports_under(self, node: ast.expr) -> list[ast.alias]:
        """The imports that bind the `a` of `a.b.c`."""
        root = root_of(node)
        bindings = self.bindings(root.id, root) if isinstance(root, ast.Name) else []
        return [each for each in bindings if isinstance(each, ast.alias)]

    def is_unused(self, name: str) -> bool:
        """Whether a new variable `name` would capture nothing, and be captured by nothing."""
        return not (self.every_binding(name) or self.loads(name))

    def outermost(self, node: ast.expr) -> ast.expr:
        """The `a.b.c` around `a`."""
        while isinstance(parent := self.parent[node], ast.Attribute):
            node = parent
        return node

    def call_of(self, node: ast.expr) -> ast.Call | None:
        parent = self.parent[node]
        return parent if isinstance(parent, ast.Call) and parent.func is node else None

    def assigned_value(self, binding: ast.AST) -> ast.expr | None:
        """The expression that a plain or unpacking assignment gives to `binding`."""
        match parent := self.parent[binding]:
            case ast.Assign() | ast.AnnAssign() | ast.NamedExpr():
                return parent.value
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                match self.assigned_value(parent):
                    case ast.Tuple(elts=values) | ast.List(elts=values) if len(values) == len(
                        targets
                    ) and not any(isinstance(each, ast.Starred) for each in (*targets, *values)):
                        return next(v for t, v in zip(targets, values, strict=True) if t is binding)
        return None

    def is_declaration(self, binding: ast.AST) -> bool:
        """An annotation without a value."""
        parent = self.parent[binding]
        return isinstance(parent, ast.AnnAssign) and parent.value is None

    def _meaning(self, binding: ast.AST, depth: int) -> str | None:
        if isinstance(binding, ast.alias):
            return self.imported(binding)
        value = self.assigned_value(binding)
        return self.qualified(value, depth + 1) if value else None

    def _is_placeholder(self, binding: ast.AST) -> bool:
        value = self.assigned_value(binding)
        is_none = isinstance(value, ast.Constant) and value.value is None
        return is_none or self.is_declaration(binding)

    def _dynamic_import(self, call: ast.Call, depth: int) -> str | None:
        match call.args:
            case [ast.Constant(value=str(module)), *_] if module.isidentifier():
                return module if self.qualified(call.func, depth + 1) in _IMPORT_FUNCTIONS else None
        return None


def _may_hold(value: ast.AST | None, variables: set[str], word: str) -> bool:
    match value:
        case ast.Name() | ast.Attribute():
            spelled = dotted(value)
            return word in spelled or spelled.partition(".")[0] in variables
        case ast.Tuple() | ast.List():
            return any(_may_hold(each, variables, word) for each in value.elts)
        case ast.Call(args=[ast.Constant(value=str(module)), *_]):
            return word in module
    return False


def root_of(node: ast.expr) -> ast.expr:
    """The `a` of `a.b.c`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return node


def dotted(node: ast.expr) -> str:
    """`a.b.c` as it is written."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([getattr(node, "id", ""), *reversed(parts)])


def is_under(name: str, prefix: str) -> bool:
    return name == prefix or name.startswith(f"{prefix}.")

"""What an expression such as `th.jit.script` refers to, going by the file's own imports.

The meanings of an expression are the dotted names that it may stand for, such as
`torch.jit.script`. A name from a relative import starts with dots. None is among them if it may
also be something that has no dotted name, such as a function that the file defines.
"""

import ast
from functools import cached_property

from migrate.py.model.scopes import Scopes, bound_name
from migrate.py.syntax.dotted import joined
from migrate.py.syntax.tree import Tree, last_name, members, position, root_of

Meanings = frozenset[str | None]

_IMPORT_FUNCTIONS = ("importlib.import_module", "pytest.importorskip", "builtins.__import__")
_WORDS_OF_IMPORTING = (b"import_module", b"importorskip", b"__import__")
_NO_NAME: Meanings = frozenset({None})
_DEEPEST = 16  # variables that are assigned one from the other


class Names(Scopes):
    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._variables: dict[tuple[str, ast.AST], Meanings] = {}

    def qualified(self, node: ast.AST) -> str | None:
        """Return the one dotted name that `node` stands for, or None if that is not certain."""
        return _only_one(self.meanings(node))

    def qualified_name(self, variable: str, at: ast.AST) -> str | None:
        """Return the one dotted name that `variable` would stand for at the node `at`."""
        return _only_one(self.meanings_of_variable(variable, at))

    def meanings(self, node: ast.AST, depth: int = 0) -> Meanings:
        """Return every dotted name that `node` may stand for.

        The constant None adds nothing, as that is what a variable gets after a failed import.
        """
        if depth >= _DEEPEST:
            return _NO_NAME
        match node:
            case ast.Name(variable):
                return self.meanings_of_variable(variable, node, depth)
            case ast.Attribute():
                return _with_members(self.meanings(root_of(node), depth + 1), members(node))
            case ast.Constant(value=None):
                return frozenset()
            case ast.IfExp(body=first, orelse=second):
                return self.meanings(first, depth + 1) | self.meanings(second, depth + 1)
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(member)), *defaults]):
                found = _with_members(self.meanings(owner, depth + 1), f".{member}")
                for default in defaults:
                    found |= self.meanings(default, depth + 1)
                return found
            case ast.Call() | ast.Subscript():
                return frozenset({self._module_named_by(node, depth)})
        return _NO_NAME

    def meanings_of_variable(self, variable: str, at: ast.AST, depth: int = 0) -> Meanings:
        """Return every dotted name that `variable` may stand for at the node `at`."""
        owner = self.owner(variable, at)
        if owner is None:
            return _NO_NAME if self.is_open else frozenset({f"builtins.{variable}"})
        key = (variable, owner)
        if key not in self._variables:
            self._variables[key] = _NO_NAME  # what `a = a.b` finds, so that it does not recurse
            found: set[str | None] = set()
            for binding in self.bindings(variable, at):
                found |= self._meanings_of_binding(binding, depth)
            self._variables[key] = frozenset(found)
        return self._variables[key]

    def _meanings_of_binding(self, binding: ast.AST, depth: int) -> Meanings:
        if isinstance(binding, ast.alias):
            return frozenset({self.imported(binding)})
        if value := self.assigned_value(binding):
            return self.meanings(value, depth + 1)
        if self.is_declaration(binding):
            return frozenset()
        return _NO_NAME

    def _module_named_by(self, node: ast.Call | ast.Subscript, depth: int) -> str | None:
        """Return the module that `import_module("a.b")` or `sys.modules["a.b"]` gives, if any."""
        match node:
            case ast.Subscript(table, ast.Constant(str(module))) if last_name(table) == "modules":
                is_of_sys = _only_one(self.meanings(table, depth + 1)) == "sys.modules"
                return module if is_of_sys else None
            case ast.Call(callee, [ast.Constant(str(module)), *others], keywords):
                function = _only_one(self.meanings(callee, depth + 1))
            case _:
                return None
        if function not in _IMPORT_FUNCTIONS or not module:
            return None
        others.extend(keyword.value for keyword in keywords)
        if function == "builtins.__import__" and not others:
            return module.partition(".")[0]
        match others:
            case [ast.Constant(str(package))] if module.startswith("."):
                levels = len(module) - len(module.lstrip("."))
                return joined(package.rsplit(".", levels - 1)[0], module.lstrip("."))
        return module

    @cached_property
    def module_expressions(self) -> list[ast.expr]:
        """The expressions that get a module by its name, such as `import_module("a.b")`."""
        candidates: list[ast.Call | ast.Subscript] = []
        if any(word in self.tree.text for word in _WORDS_OF_IMPORTING):
            candidates.extend(self.tree.nodes(ast.Call))
        if b"modules[" in self.tree.text:
            candidates.extend(self.tree.nodes(ast.Subscript))
        return [node for node in candidates if self._module_named_by(node, depth=0)]

    def imported(self, alias: ast.alias) -> str:
        """Return what the variable that an import binds stands for: `a` for `import a.b`."""
        if isinstance(self.tree.parent[alias], ast.ImportFrom):
            return joined(self.module_of(alias), alias.name)
        return alias.name if alias.asname else alias.name.partition(".")[0]

    def loaded(self, alias: ast.alias) -> str:
        """Return what an import loads: `a.b` for both `import a.b` and `from a import b`."""
        return joined(self.module_of(alias), alias.name)

    def module_of(self, alias: ast.alias) -> str:
        """Return the module that a `from` import takes the name from, or "" for a plain import."""
        statement = self.tree.parent[alias]
        if not isinstance(statement, ast.ImportFrom):
            return ""
        return "." * statement.level + (statement.module or "")

    def readers(self, alias: ast.alias) -> list[ast.Name]:
        """Return each place that reads the variable that an import binds."""
        return self.loads_of(bound_name(alias), alias)

    def imports_under(self, node: ast.expr) -> list[ast.alias]:
        """Return the imports that bind the `a` of the chain `a.b.c`, in text order.

        One that only repeats an earlier import of its block is left out.
        """
        root = root_of(node)
        if not isinstance(root, ast.Name):
            return []
        return self._distinct_imports.get((root.id, self.owner(root.id, root)), [])

    @cached_property
    def _distinct_imports(self) -> dict[tuple[str, ast.AST | None], list[ast.alias]]:
        """The imports of each variable, by its name and its owner."""
        by_variable: dict[tuple[str, ast.AST | None], list[ast.alias]] = {}
        seen = set()
        for alias in sorted(self.tree.nodes(ast.alias), key=position):
            variable = bound_name(alias)
            block = id(self.tree.block_of(self.tree.parent[alias]))
            if (block, variable, self.loaded(alias)) not in seen:
                seen.add((block, variable, self.loaded(alias)))
                by_variable.setdefault((variable, self.owner(variable, alias)), []).append(alias)
        return by_variable

    def is_only_imported(self, variable: str) -> bool:
        """Tell whether the file binds a name, and everywhere does so by an import."""
        return variable in self._only_imported

    @cached_property
    def _only_imported(self) -> set[str]:
        variables = set()
        for variable in {bound_name(alias) for alias in self.tree.nodes(ast.alias)}:
            if all(isinstance(binding, ast.alias) for binding in self.every_binding(variable)):
                variables.add(variable)
        return variables

    def assigned_value(self, binding: ast.AST) -> ast.expr | None:
        """Return the expression that an assignment gives to `binding`, even in `a, b = x, y`."""
        parent = self.tree.parent[binding]
        if isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            return parent.value
        if not isinstance(parent, ast.Tuple | ast.List):
            return None
        values = self.assigned_value(parent)
        if not isinstance(values, ast.Tuple | ast.List) or len(values.elts) != len(parent.elts):
            return None
        if any(isinstance(item, ast.Starred) for item in (*parent.elts, *values.elts)):
            return None
        for target, value in zip(parent.elts, values.elts, strict=True):
            if target is binding:
                return value
        return None

    def variables_assigned(self, value: ast.expr) -> list[ast.Name]:
        """Return the plain variables that `value` is assigned to, if it goes nowhere else.

        It may be a branch of `a if test else b`, or the default of `getattr`.
        """
        while _may_give_value_of(self.tree.parent[value], value):
            value = self.tree.parent[value]  # type: ignore[assignment]
        holder = self.tree.parent[value]
        while isinstance(holder, ast.Tuple | ast.List):
            holder = self.tree.parent[holder]
        if isinstance(holder, ast.Assign):
            targets = holder.targets
        elif isinstance(holder, ast.AnnAssign | ast.NamedExpr):
            targets = [holder.target]
        else:
            return []
        variables = []
        for target in targets:
            for part in ast.walk(target):
                is_stored = isinstance(getattr(part, "ctx", None), ast.Store)
                if not is_stored or self.assigned_value(part) is not value:
                    continue
                if not isinstance(part, ast.Name):
                    return []
                variables.append(part)
        return variables

    def is_declaration(self, binding: ast.AST) -> bool:
        """Tell whether `binding` is an annotation without a value, such as `x: int`."""
        parent = self.tree.parent[binding]
        return isinstance(parent, ast.AnnAssign) and parent.value is None


def _may_give_value_of(parent: ast.AST, child: ast.expr) -> bool:
    match parent:
        case ast.IfExp(test):
            return child is not test
        case ast.Call(ast.Name("getattr"), [_, _, default]):
            return child is default
    return False


def _only_one(meanings: Meanings) -> str | None:
    """Return the dotted name that a variable stands for, or None unless there is just one."""
    if len(meanings) != 1:
        return None
    (meaning,) = meanings
    return meaning


def _with_members(owners: Meanings, chain: str) -> Meanings:
    return frozenset(owner and owner + chain for owner in owners)

"""What the self-check compares, before and after a renaming.

It is the module's tree without imports, with each name replaced by what it finally stands for.
A call that has a recipe may have become the recipe's new code. A name that a fix has
captured or left unbound stands for something else, and so shows in the comparison.
"""

import ast
from collections import Counter
from dataclasses import dataclass, field, replace

from migrate.py.editing.comparison import Comparison, Substitutions
from migrate.py.editing.recipes.inlining import inlined
from migrate.py.editing.recipes.invariant import substitutions_for
from migrate.py.editing.recipes.new_code import fresh_name
from migrate.py.model.compat_modules import compat_modules
from migrate.py.model.prerequisites import is_called
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import borrowed_start, resolved_name, uses_of
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import dotted, root_of
from migrate.releases.replacements import Replacements, listed_prefix, stand_ins


@dataclass(eq=False)
class RenamingInvariant:
    """One version of a file. It equals another if only the table's replacements tell them apart."""

    unit: PyUnit
    table: Replacements
    substitutions: Substitutions = field(default_factory=dict)  # of the rule's other fixes
    assumes_torch: bool = False  # the older text reads `torch` without binding it

    def __eq__(self, newer: object) -> bool:
        """Tell whether `newer` differs from this version only by the planned replacements."""
        if not isinstance(newer, RenamingInvariant):
            return False
        old_imports = self._imports()
        new_imports = newer._imports()
        may_go = ("torch", *compat_modules(self.unit))
        for _, module in old_imports.keys() - new_imports.keys():
            if not any(is_under(module, package) for package in may_go):
                return False
        changed = (old_imports - new_imports) + (new_imports - old_imports)
        rebound = {variable for variable, _ in changed}
        names = self.unit.names
        assumes_torch = not all(names.bindings("torch", load) for load in names.loads("torch"))
        before = replace(self, assumes_torch=assumes_torch)
        after = replace(newer, assumes_torch=assumes_torch)

        def are_same_name(old: ast.AST, new: ast.AST) -> bool | None:
            """Tell whether two nodes stand for the same thing. None if neither is a name."""
            old_name = before._name_or_value(old)
            new_name = after._name_or_value(new)
            if old_name is None and new_name is None:
                return None
            return old_name == new_name

        comparison = Comparison(self.unit, newer.unit, self._plan(), are_same_name, rebound=rebound)
        return comparison.is_as_planned()

    def _imports(self) -> Counter[tuple[str, str]]:
        """Count the imports, by the variable that each binds and what it loads."""
        aliases = self.unit.nodes(ast.alias)
        return Counter((bound_name(alias), self.unit.names.loaded(alias)) for alias in aliases)

    def _plan(self) -> Substitutions:
        """Return the new code for each call that has a recipe, and for the rule's other fixes."""
        inlinings = []
        for use in uses_of(self.unit):
            recipe = self.table[use.name].recipe if use.name in self.table else None
            if recipe and isinstance(use.node, ast.expr):
                inlinings.append(inlined(self.unit, recipe, use.node))
        return {**substitutions_for(inlinings), **self.substitutions}

    def _name_or_value(self, node: ast.AST) -> str | None:
        """Return what a node stands for, if it is a name or a value that a table may have."""
        if name := fresh_name(self.unit, node):  # a recipe names things in full
            return name
        match node:
            case ast.Name(ctx=ast.Load()) | ast.Attribute():
                return self._final_name(node)
            # The next two are written as the tables write a value: `True`, `(str, bytes)`.
            case ast.Constant(bool(value)):
                return str(value)
            case ast.Tuple([ast.Name() as first, ast.Name() as second], ast.Load()):
                items = [self._final_name(item) or item.id for item in (first, second)]
                pair = f"({', '.join(items)})"
                if any(new.value == pair for new in self.table.values()):
                    return pair
        return None

    def _final_name(self, chain: ast.expr) -> str | None:
        """Return what a chain finally stands for, or None if it starts with a plain variable."""
        names = self.unit.names
        root = root_of(chain)
        if not isinstance(root, ast.Name):
            return None
        spelled = dotted(chain)
        borrowed = borrowed_start(self.unit, chain)
        is_assumed = self.assumes_torch if root.id == "torch" else borrowed is not None
        if not is_assumed and not names.bindings(root.id, root):
            # A value needs no import, and anything else must be as bound as it was.
            name = self._canonical(spelled)
            return f"unbound {name}" if "." in name else name
        name = resolved_name(self.unit, chain) or ""
        if name in self.table and self.table[name].recipe and is_called(self.unit, chain):
            return name  # only its recipe may change such a call
        if borrowed:
            return self._joined(borrowed.name, spelled.removeprefix(dotted(borrowed.node)))
        starts = {names.imported(alias) for alias in names.imports_under(root)}
        if certain := names.qualified(root):
            starts = {certain}
        rest = spelled.removeprefix(root.id)
        return "|".join(sorted({self._joined(start, rest) for start in starts})) or None

    def _joined(self, start: str, rest: str) -> str:
        """Return the canonical `start + rest`, where `start` may name a function and its module.

        `cond` does, in `torch._higher_order_ops.cond.cond`.
        """
        if listed_prefix(start + rest, self.table):
            return self._canonical(start + rest)
        return self._canonical(self._canonical(start) + rest)

    def _canonical(self, name: str) -> str:
        """Return the newest of the dotted names that mean the same as `name`."""
        for module in compat_modules(self.unit):
            stand_in, dot, rest = name.removeprefix(f"{module}.").partition(".")
            if is_under(name, module) and stand_in in stand_ins():
                return stand_ins()[stand_in][0] + dot + rest
        old = listed_prefix(name, self.table)
        if old and self.table[old].new_code:
            name = self.table[old].new_code + name.removeprefix(old)
        return name.removeprefix("builtins.")  # `kind = int_classes` becomes `kind = int`

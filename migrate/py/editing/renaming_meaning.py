"""A module's tree with each name as what it stands for and no imports, for the self-check."""

import ast
from collections import Counter
from dataclasses import dataclass, replace

from migrate.py.editing.arguments import Passed, Plan, compared, passed, plan
from migrate.py.editing.flattening import Reduce, flattened
from migrate.py.model.compat_modules import compat_modules
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import borrowed_start, resolved_name
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import dotted, root_of
from migrate.releases.twins import Twins, listed_prefix, stand_ins


@dataclass(eq=False)
class RenamingMeaning:
    """A captured or unbound name stands for something else, so it shows in the comparison."""

    unit: PyUnit
    twins: Twins
    first: Reduce = lambda node: None  # for a rule that does more than rename
    assumes_torch: bool = False  # the older text reads `torch` without binding it

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RenamingMeaning):
            return False
        mine, theirs = self._imports(), other._imports()
        ours = ("torch", *compat_modules(self.unit))
        if not all(any(is_under(lost, name) for name in ours) for _, lost in mine.keys() - theirs):
            return False
        rebound = {name for name, _ in (mine - theirs) + (theirs - mine)}
        names = self.unit.names
        assumes = not all(names.bindings("torch", load) for load in names.loads("torch"))
        old, new = (replace(side, assumes_torch=assumes) for side in (self, other))
        return flattened(old.unit, old._reduce, rebound) == flattened(
            new.unit, new._reduce, rebound
        )

    def _imports(self) -> Counter[tuple[str, str]]:
        aliases = self.unit.nodes(ast.alias)
        return Counter((bound_name(alias), self.unit.names.loaded(alias)) for alias in aliases)

    def _reduce(self, node: ast.AST) -> list[object] | None:
        if (reduced := self.first(node)) is not None:
            return reduced
        if isinstance(node, ast.Constant) and isinstance(node.value, bool):  # as a value is
            return [str(node.value)]
        if node not in self.unit.parent:  # code that a plan adds, which names things in full
            return [dotted(node)] if isinstance(node, ast.Attribute) else None
        match node:
            case ast.Import() | ast.ImportFrom() | ast.Pass():
                return []
            case ast.Name(ctx=ast.Load()) | ast.Attribute() if name := self._meaning(node):
                twin = self.twins.get(resolved_name(self.unit, node) or "")
                if (
                    twin
                    and twin.signature
                    and node in getattr(self.unit.parent[node], "decorator_list", ())
                ):
                    added = [
                        Passed(code, keyword) for keyword, code in twin.signature.added.items()
                    ]
                    return [[name], *compared(added)]
                return [name]
            case ast.Tuple([ast.Name() as one, ast.Name() as other], ast.Load()):  # as a value is
                return [f"({self._meaning(one) or one.id}, {self._meaning(other) or other.id})"]
            case ast.Call():
                twin = self.twins.get(resolved_name(self.unit, node.func) or "")
                planned = plan(node, twin.signature) if twin and twin.signature else None
                return [
                    node.func,
                    *compared(planned.new if isinstance(planned, Plan) else passed(node)),
                ]
        return None

    def _canonical(self, name: str) -> str:
        for module in compat_modules(self.unit):
            last, dot, rest = name.removeprefix(f"{module}.").partition(".")
            if is_under(name, module) and last in stand_ins():
                return stand_ins()[last][0] + dot + rest
        head = listed_prefix(name, self.twins)
        replacement = self.twins[head].replacement if head else ""
        whole = replacement + name.removeprefix(head) if head and replacement else name
        return whole.removeprefix("builtins.")  # `kind = int_classes` becomes `kind = int`

    def _meaning(self, node: ast.expr) -> str | None:
        names, root, spelled = self.unit.names, root_of(node), dotted(node)
        if not isinstance(root, ast.Name):
            return None
        borrowed = borrowed_start(self.unit, node)
        is_assumed = self.assumes_torch if root.id == "torch" else borrowed
        if not is_assumed and not names.bindings(root.id, root):
            # A value needs no import, and anything else must be as bound as it was.
            name = self._canonical(spelled)
            return f"unbound {name}" if "." in name else name
        if borrowed:
            return self._joined(borrowed.name, spelled.removeprefix(dotted(borrowed.node)))
        imports = {names.imported(alias) for alias in names.imports_under(root)}
        starts, rest = (
            {names.qualified(root) or ""} - {""} or imports,
            spelled.removeprefix(root.id),
        )
        return "|".join(sorted({self._joined(start, rest) for start in starts})) or None

    def _joined(self, start: str, rest: str) -> str:
        """`start` may name both a function and its module, as `cond` does in `cond.cond`."""
        is_listed = listed_prefix(start + rest, self.twins)
        return self._canonical(start + rest if is_listed else self._canonical(start) + rest)

"""A module's tree with each name as what it stands for and no imports, for the self-check."""

import ast
from collections import Counter
from dataclasses import dataclass

from migrate.py.arguments import passed, plan
from migrate.py.bindings import bound_name
from migrate.py.flattening import flattened
from migrate.py.names import dotted, root_of
from migrate.py.twins import Twin, Twins, listed_prefix
from migrate.py.unit import PyUnit


@dataclass(eq=False)
class RenamingMeaning:
    """A captured or unbound name stands for something else, so it shows in the comparison."""

    unit: PyUnit
    twins: Twins

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RenamingMeaning):
            return False
        mine, theirs = self._imports(), other._imports()
        rebound = {name for name, _ in (mine - theirs) + (theirs - mine)}
        return _reduced(self.unit, self.twins, rebound) == _reduced(
            other.unit, other.twins, rebound
        )

    def _imports(self) -> Counter[tuple[str, str]]:
        aliases = self.unit.nodes(ast.alias, "import")
        return Counter((bound_name(each), self.unit.names.loaded(each)) for each in aliases)


def _reduced(unit: PyUnit, twins: Twins, rebound: set[str]) -> list[object]:
    names = unit.names
    modules = {each.public.partition(".")[0] for each in twins.values()}
    values = {each.value for each in twins.values() if each.value}

    def canonical(name: str) -> str:
        head = listed_prefix(name, twins)
        replacement = twins[head].replacement if head else ""
        whole = replacement + name.removeprefix(head) if head and replacement else name
        return whole.removeprefix("builtins.")  # `kind = int_classes` becomes `kind = int`

    def meaning_of(node: ast.expr) -> str | None:
        root, spelled = root_of(node), dotted(node)
        if not isinstance(root, ast.Name):
            return None
        bindings, rest = names.bindings(root.id, root), spelled.removeprefix(root.id)
        if not bindings:
            # A value needs no import, and anything else must be as bound as it was.
            name = canonical(spelled)
            return f"unbound {name}" if name.partition(".")[0] in modules else name
        imports = {names.imported(each) for each in names.imports_under(root)}
        starts = {names.qualified(root) or ""} - {""} or imports
        wholes = (canonical(e) + rest if e in twins else canonical(e + rest) for e in starts)
        return "|".join(sorted(set(wholes))) or None

    def reduce(node: ast.AST) -> list[object] | None:
        match node:
            case ast.Import() | ast.ImportFrom() | ast.Pass():
                return []
            case ast.Name(ctx=ast.Load()) | ast.Attribute() if name := meaning_of(node):
                return [name]
            case ast.Tuple(elts=[ast.Name(), ast.Name()]) if ast.unparse(node) in values:
                return [ast.unparse(node)]
            case ast.Call():
                twin = twins.get(names.likely(node.func) or "", Twin())
                planned = plan(node, twin.signature) if twin.signature else ""
                arguments = passed(node) if isinstance(planned, str) else planned.new
                return [node.func, *([each.keyword, each.value] for each in arguments)]
        return None

    return flattened(unit, reduce, rebound)

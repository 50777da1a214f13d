"""A module's tree with each name as what it stands for and no imports, for the self-check."""

import ast

from migrate.py.arguments import passed, plan
from migrate.py.flattening import flattened
from migrate.py.names import dotted, root_of
from migrate.py.twins import Twin, Twins, listed_prefix
from migrate.py.unit import PyUnit


def renaming_meaning(unit: PyUnit, twins: Twins) -> list[object]:
    """A captured or unbound name stands for something else, so it shows here."""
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

    return flattened(unit, reduce, trusts_text=False)

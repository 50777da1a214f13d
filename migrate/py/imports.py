"""Reaching `torch` from a call, and taking names out of an import."""

import ast

from migrate.core.edit import Edit
from migrate.py.scopes import bound_name
from migrate.py.tree import Scope
from migrate.py.unit import PyUnit


def reach_torch(
    unit: PyUnit, use: ast.Name, origin: ast.ImportFrom
) -> tuple[str, list[Edit]] | None:
    """A name for torch at `use`, and the edits that import it beside `origin` if none is."""
    names = unit.names
    for alias in sorted(unit.nodes(ast.alias), key=lambda each: bound_name(each) != "torch"):
        name = bound_name(alias)
        if names.imported(alias) == "torch" and _is_bound_at(unit, alias, use):
            return name, []

    home, owner = names.scope_of[origin], names.owner("torch", use)
    if owner and (names.qualified_name("torch", use) != "torch" or not _encloses(owner, home)):
        return None
    becomes_local = home is not names.module and owner is not home
    others = [each for each in names.loads("torch") if names.is_within(each, home.node)]
    if others and (becomes_local or not owner):
        return None  # the new import would change what those mean
    start = unit.span(origin).start
    lines = unit.lines
    separator = lines.newline(start) + lines.before(start) if lines.is_first(start) else b"; "
    return "torch", [Edit.insert(start, b"import torch" + separator)]


def remove_names(unit: PyUnit, statement: ast.ImportFrom, unwanted: list[ast.alias]) -> Edit | None:
    """None if a comment would be lost or stranded."""
    if len(unwanted) < len(statement.names):
        return _without_names(unit, statement, unwanted)
    if b"#" in unit.source(statement):
        return None
    text, lines = unit.text, unit.lines
    start, end = unit.span(statement)
    block = unit.names.block_of[statement]
    at = block.index(statement)
    if b"#" in text[end : lines.end(end)]:
        # Alone on its line, a `# type: ignore` or `# noqa` would mean something else.
        above = unit.span(block[at - 1]).end
        is_replaced = at > 0 and unit.source(block[at - 1]) == b"import torch"
        return Edit.delete(above, end) if is_replaced and b"#" not in text[above:start] else None
    if len(block) == 1 and not isinstance(unit.names.parent[statement], ast.Module):
        return Edit(start, end, b"pass")
    if at + 1 < len(block) and block[at + 1].lineno == statement.end_lineno:
        return Edit.delete(start, unit.span(block[at + 1]).start)
    if at and block[at - 1].end_lineno == statement.lineno:
        return Edit.delete(unit.span(block[at - 1]).end, end)
    stop = lines.next_start(end)
    opens_block = at == 0 or _is_docstring(block[at - 1])
    if opens_block and not unit.is_notebook and not text[stop : lines.end(stop)].strip():
        stop = lines.next_start(stop)  # the blank line only set the import apart
    return Edit.delete(lines.start(start), stop)


def _without_names(
    unit: PyUnit, statement: ast.ImportFrom, unwanted: list[ast.alias]
) -> Edit | None:
    import libcst as cst

    old = unit.source(statement)
    module = cst.parse_module(old.decode())
    line = cst.ensure_type(module.body[0], cst.SimpleStatementLine)
    node = line.body[0]
    if not isinstance(node, cst.ImportFrom) or isinstance(node.names, cst.ImportStar):
        return None
    pairs = zip(statement.names, node.names, strict=True)
    kept = [name for alias, name in pairs if alias not in unwanted]
    kept[-1] = kept[-1].with_changes(comma=node.names[-1].comma)
    new = module.code_for_node(node.with_changes(names=kept)).encode()
    return (
        Edit.smallest(unit.span(statement).start, old, new)
        if _comments(old) == _comments(new)
        else None
    )


def _comments(statement: bytes) -> list[bytes]:
    """The lines with a comment, whole, so that one cannot end up beside another name."""
    return [line for line in statement.splitlines() if b"#" in line]


def _is_bound_at(unit: PyUnit, alias: ast.alias, use: ast.Name) -> bool:
    """Whether the import has certainly run, which one under `if TYPE_CHECKING:` has not."""
    names, name = unit.names, bound_name(alias)
    statement = names.parent[alias]
    if alias not in names.bindings(name, use) or names.qualified_name(name, use) != "torch":
        return False
    if not isinstance(statement, ast.stmt) or unit.span(statement).end > unit.span(use).start:
        return False
    block = unit.names.block_of[statement]
    return any(names.block_of.get(child) is block for _, child in names.ancestors(use))


def _encloses(outer: Scope, inner: Scope | None) -> bool:
    while inner and inner is not outer:
        inner = inner.parent
    return inner is outer


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)

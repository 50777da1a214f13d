"""Taking names out of an import."""

import ast

from migrate.core.edit import Edit
from migrate.py.unit import PyUnit

Import = ast.Import | ast.ImportFrom


def remove_names(unit: PyUnit, statement: Import, unwanted: list[ast.alias]) -> Edit | None:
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
        previous = unit.span(block[at - 1]).end
        is_replaced = at > 0 and unit.source(block[at - 1]).startswith(b"import torch")
        return (
            Edit.delete(previous, end) if is_replaced and b"#" not in text[previous:start] else None
        )
    if len(block) == 1 and not isinstance(unit.names.parent[statement], ast.Module):
        return Edit(start, end, b"pass")
    if at + 1 < len(block) and block[at + 1].lineno == statement.end_lineno:
        return Edit.delete(start, unit.span(block[at + 1]).start)
    if at and block[at - 1].end_lineno == statement.lineno:
        return Edit.delete(unit.span(block[at - 1]).end, end)
    stop = lines.next_start(end)
    start = lines.start(start)
    if not unit.is_notebook and not text[stop : lines.end(stop)].strip():
        # A blank line that only set the import apart goes with it.
        above = lines.starts[max(lines.number(start) - 2, 0)]
        if at == 0 or _is_docstring(block[at - 1]):
            stop = lines.next_start(stop)
        elif not text[above:start].strip():
            start = above
    return Edit.delete(start, stop)


def _without_names(unit: PyUnit, statement: Import, unwanted: list[ast.alias]) -> Edit | None:
    import libcst as cst

    old = unit.source(statement)
    module = cst.parse_module(old.decode())
    line = cst.ensure_type(module.body[0], cst.SimpleStatementLine)
    node = line.body[0]
    if not isinstance(node, cst.Import | cst.ImportFrom) or isinstance(node.names, cst.ImportStar):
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


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)

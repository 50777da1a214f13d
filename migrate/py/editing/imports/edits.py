"""The edits of import statements. Each change inside one goes through libcst."""

import ast
import re
from collections.abc import Mapping

from migrate.core.edit import Edit, splice
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Import

_LINE_LENGTH = 88  # the formatters' default

Clauses = Mapping[ast.alias, str]  # what stands for each name from now on, such as `a as b`


def put_before(unit: PyUnit, statement: ast.stmt, code: str) -> Edit:
    start, lines = unit.span(statement).start, unit.lines
    separator = lines.newline(start) + lines.before(start) if lines.is_first(start) else b"; "
    return Edit.insert(start, code.encode() + separator)


def put_after(unit: PyUnit, statement: ast.stmt, code: str) -> Edit:
    """At the top of a module it goes after a blank line, as a project's own imports do."""
    lines, (start, end) = unit.lines, unit.span(statement)
    if not lines.is_first(start) or unit.text[end : lines.end(end)].strip()[:1] == b";":
        return Edit.insert(end, f"; {code}".encode())
    gap = lines.newline(end) * (1 if lines.indent(start) else 2)
    return Edit.insert(lines.end(end), gap + lines.indent(start) + code.encode())


def remove_names(unit: PyUnit, statement: Import, unwanted: list[ast.alias]) -> Edit | None:
    """None if a comment would be lost or stranded."""
    if len(unwanted) < len(statement.names):
        return rewrite(unit, statement, dict.fromkeys(unwanted, ""))
    if b"#" in unit.source(statement):
        return None
    text, lines = unit.text, unit.lines
    (start, end), (block, at) = unit.span(statement), unit.place_of(statement)
    if b"#" in text[end : lines.end(end)]:
        # Alone on its line, a comment to mypy or a linter would mean something else.
        previous = unit.span(block[at - 1]).end
        is_replaced = at > 0 and unit.source(block[at - 1]).startswith(b"import torch")
        return (
            Edit.delete(previous, end) if is_replaced and b"#" not in text[previous:start] else None
        )
    if len(block) == 1 and block is not unit.root.body:
        return Edit(start, end, b"pass")
    if at + 1 < len(block) and block[at + 1].lineno == statement.end_lineno:
        return Edit.delete(start, unit.span(block[at + 1]).start)
    if at and block[at - 1].end_lineno == statement.lineno:
        return Edit.delete(unit.span(block[at - 1]).end, end)
    start, stop = lines.start(start), lines.next_start(end)
    if not unit.is_notebook and not text[stop : lines.end(stop)].strip():
        # A blank line that only set the import apart goes with it.
        above = lines.starts[max(lines.number(start) - 2, 0)]
        if at == 0 or _is_docstring(block[at - 1]):
            stop = lines.next_start(stop)
        elif not text[above:start].strip():
            start = above
    return Edit.delete(start, stop)


def move_names(
    unit: PyUnit, statement: ast.ImportFrom, module: str, clauses: Clauses
) -> Edit | None:
    """Take some names from `module` instead, or with no module, drop them.

    The edit covers the whole statement, so that two fixes of one never run in one pass.
    """
    span, is_whole = unit.span(statement), len(clauses) == len(statement.names)
    if not module and is_whole and _has_prose(unit, statement):
        return Edit.delete(span.start, unit.text.index(b"#", span.end))
    edit = (
        rewrite(unit, statement, clauses, module)
        if module and is_whole
        else remove_names(unit, statement, list(clauses))
    )
    if edit is None:
        return None
    code = f"from {module} import {', '.join(clauses.values())}"
    edits = [edit, put_before(unit, statement, code)] if module and not is_whole else [edit]
    start, end = min(span.start, edit.start), max(span.end, edit.end)
    shifted = (Edit(first - start, last - start, text) for first, last, text in edits)
    return Edit(start, end, splice(unit.text[start:end], shifted))


def rewrite(unit: PyUnit, statement: Import, clauses: Clauses, module: str = "") -> Edit | None:
    """Replace some clauses, or drop those that become empty. None if that displaces a comment."""
    import libcst as cst

    old = unit.source(statement)
    parsed = cst.parse_module(old.decode())
    node = cst.ensure_type(parsed.body[0], cst.SimpleStatementLine).body[0]
    if not isinstance(node, cst.Import | cst.ImportFrom) or isinstance(node.names, cst.ImportStar):
        return None
    kept = []
    for alias, written in zip(statement.names, node.names, strict=True):
        name, _, bound = clauses.get(alias, "").partition(" as ")
        asname = cst.AsName(cst.Name(bound)) if bound else None
        if alias not in clauses or name:
            kept.append(
                written.with_changes(name=cst.parse_expression(name), asname=asname)
                if name
                else written
            )
    kept[-1] = kept[-1].with_changes(comma=node.names[-1].comma)
    dots = [cst.Dot()] * (len(module) - len(module.lstrip(".")))
    source = (
        {"module": cst.parse_expression(module.lstrip(".")), "relative": dots} if module else {}
    )
    new = parsed.code_for_node(node.with_changes(names=kept, **source)).encode()
    is_displacing = len(kept) < len(node.names) and _commented_lines(old) != _commented_lines(new)
    return None if is_displacing else Edit.smallest(unit.span(statement).start, old, new)


def with_clauses(unit: PyUnit, statement: ast.ImportFrom, clauses: list[str]) -> Edit:
    """Have a statement without comments import just `clauses`, wrapped as a formatter would."""
    import libcst as cst

    old, (start, _) = unit.source(statement), unit.span(statement)
    parsed = cst.parse_module(old.decode())
    node = cst.ensure_type(parsed.body[0], cst.SimpleStatementLine).body[0]
    indent, newline = unit.lines.indent(start).decode(), unit.lines.newline(start).decode()
    listed = ", ".join(clauses)
    widths = (
        len(unit.source(line))
        for line in unit.nodes(ast.ImportFrom)
        if line.lineno == line.end_lineno
    )
    is_long = len(f"{indent}from {statement.module} import {listed}") > max(
        _LINE_LENGTH, *widths, 0
    )
    if is_long or re.search(rb",\s*\)$", old):
        listed = (
            f"({''.join(f'{newline}{indent}    {clause},' for clause in clauses)}{newline}{indent})"
        )
    names = cst.ensure_type(
        cst.parse_module(f"from a import {listed}").body[0], cst.SimpleStatementLine
    ).body[0]
    changes = {field: getattr(names, field) for field in ("names", "lpar", "rpar")}
    new = cst.Module([], default_newline=newline).code_for_node(node.with_changes(**changes))
    return Edit.smallest(start, old, new.encode())


def _commented_lines(statement: bytes) -> list[bytes]:
    """Whole lines, so that a comment cannot end up beside another name."""
    return [line for line in statement.splitlines() if b"#" in line]


def _has_prose(unit: PyUnit, statement: ast.ImportFrom) -> bool:
    """Whether a comment follows that means the same on a line of its own, and can have one."""
    start, end = unit.span(statement)
    comment = re.match(
        rb"[ \t]+#(?!\s*(?:noqa|type:|py\w+:))", unit.text[end : unit.lines.end(end)]
    )
    is_alone = unit.lines.is_first(start) and b"#" not in unit.source(statement)
    return bool(comment) and is_alone and len(unit.place_of(statement)[0]) > 1


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)

"""The edits of single import statements. Each change inside one goes through libcst.

A "clause" is the text for one name in an import, such as `a` or `a as b`.
"""

import ast
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from migrate.core.edit import Edit, Span, splice
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Import

if TYPE_CHECKING:
    import libcst as cst

_LINE_LENGTH = 88  # the formatters' default
_TRAILING_COMMA = re.compile(rb",\s*\)$")
# A comment for people, and not one like `# type: ignore` or `# pylint: disable`.
_PROSE_COMMENT = re.compile(rb"[ \t]+#(?!\s*(?:noqa|type:|py\w+:))")
_LAZY = re.compile(rb"lazy[\s\\]+")

Clauses = Mapping[ast.alias, str]  # the new clause for each of some names; "" drops the name


def put_before(unit: PyUnit, statement: ast.stmt, code: str) -> Edit:
    """Insert the one-line statement `code` before another."""
    code = _as_lazy_as(unit, statement, code)
    lines = unit.lines
    start = unit.span(statement).start
    if not lines.is_first(start):
        return Edit.insert(start, f"{code}; ".encode())
    return Edit.insert(start, code.encode() + lines.newline(start) + lines.before(start))


def put_after(unit: PyUnit, statement: ast.stmt, code: str) -> Edit:
    """Insert the one-line statement `code` after another.

    At the top level it comes after a blank line, as a project's own imports do.
    """
    code = _as_lazy_as(unit, statement, code)
    lines = unit.lines
    start, end = unit.span(statement)
    if not lines.is_first(start) or rest_of_line(unit, statement).lstrip().startswith(b";"):
        return Edit.insert(end, f"; {code}".encode())
    newline = lines.newline(end)
    if indent := lines.indent(start):
        return Edit.insert(lines.end(end), newline + indent + code.encode())
    return Edit.insert(lines.end(end), newline + newline + code.encode())


def is_lazy(unit: PyUnit, statement: ast.stmt) -> bool:
    """Tell whether a statement is a `lazy import` or a `lazy from`."""
    return isinstance(statement, Import) and unit.source(statement).startswith(b"lazy")


def _as_lazy_as(unit: PyUnit, neighbour: ast.stmt, code: str) -> str:
    """Make a new import lazy if its neighbour is, so that nothing loads earlier than it did."""
    if is_lazy(unit, neighbour) and code.startswith(("import ", "from ")):
        return f"lazy {code}"
    return code


def rest_of_line(unit: PyUnit, statement: ast.stmt) -> bytes:
    """Return what follows a statement on its last line."""
    end = unit.span(statement).end
    return unit.text[end : unit.lines.end(end)]


def remove_names(unit: PyUnit, statement: Import, unwanted: list[ast.alias]) -> Edit | None:
    """Remove some or all names of an import. Return None if a comment would be lost or stranded."""
    if len(unwanted) < len(statement.names):
        return change_clauses(unit, statement, dict.fromkeys(unwanted, ""))
    if b"#" in unit.source(statement):
        return None
    if b"#" in rest_of_line(unit, statement):
        return _remove_before_comment(unit, statement)

    start, end = unit.span(statement)
    block, index = unit.place_of(statement)
    if len(block) == 1 and block is not unit.root.body:
        return Edit(start, end, b"pass")
    if index + 1 < len(block) and block[index + 1].lineno == statement.end_lineno:  # `import a; b`
        return Edit.delete(start, unit.span(block[index + 1]).start)
    if index > 0 and block[index - 1].end_lineno == statement.lineno:  # `b; import a`
        return Edit.delete(unit.span(block[index - 1]).end, end)
    return Edit.delete(*_lines_to_remove(unit, statement))


def _remove_before_comment(unit: PyUnit, statement: Import) -> Edit | None:
    """Remove an import whose comment can go on to the `import torch` above it, or return None.

    Alone on its line, a comment to mypy or a linter would mean something else.
    """
    block, index = unit.place_of(statement)
    if index == 0 or not unit.source(block[index - 1]).startswith(b"import torch"):
        return None
    previous_end = unit.span(block[index - 1]).end
    start, end = unit.span(statement)
    if b"#" in unit.text[previous_end:start]:
        return None
    return Edit.delete(previous_end, end)


def _lines_to_remove(unit: PyUnit, statement: Import) -> Span:
    """Return the whole lines of an import, and a blank line that only set it apart."""
    lines = unit.lines
    start, end = whole_lines(unit, statement)
    is_blank_below = not unit.text[end : lines.end(end)].strip()
    if unit.is_notebook or not is_blank_below:
        return Span(start, end)
    block, index = unit.place_of(statement)
    if index == 0 or _is_docstring(block[index - 1]):
        return Span(start, lines.next_start(end))
    line_above = lines.start(start - 1)
    if not unit.text[line_above:start].strip():
        return Span(line_above, end)
    return Span(start, end)


def whole_lines(unit: PyUnit, statement: ast.stmt) -> Span:
    """Return the lines that a statement stands on, with the last line break."""
    start, end = unit.span(statement)
    return Span(unit.lines.start(start), unit.lines.next_start(end))


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def move_names(
    unit: PyUnit, statement: ast.ImportFrom, module: str, clauses: Clauses
) -> Edit | None:
    """Import some names from `module` instead, or drop them if `module` is empty.

    Return None if a comment would be lost or stranded. The edit covers the whole statement, so that
    two fixes of one statement never run in one pass.
    """
    span = unit.span(statement)
    moves_all = len(clauses) == len(statement.names)
    if moves_all and not module and _has_comment_that_can_stay(unit, statement):
        return Edit.delete(span.start, unit.text.index(b"#", span.end))

    if moves_all and module:
        edit = change_clauses(unit, statement, clauses, module)
    else:
        edit = remove_names(unit, statement, list(clauses))
    if edit is None:
        return None
    edits = [edit]
    if module and not moves_all:
        new_import = f"from {module} import {', '.join(clauses.values())}"
        edits.append(put_before(unit, statement, new_import))
    return _as_one_edit(unit, edits, Span(min(span.start, edit.start), max(span.end, edit.end)))


def _as_one_edit(unit: PyUnit, edits: list[Edit], span: Span) -> Edit:
    """Return one replacement of all of `span` that has the effect of the edits within it."""
    relative = [Edit(start - span.start, end - span.start, text) for start, end, text in edits]
    return Edit(span.start, span.end, splice(unit.text[span.start : span.end], relative))


def _has_comment_that_can_stay(unit: PyUnit, statement: ast.ImportFrom) -> bool:
    """Tell whether a comment follows that means the same on a line of its own, and can have one."""
    if not _PROSE_COMMENT.match(rest_of_line(unit, statement)) or b"#" in unit.source(statement):
        return False
    block, _ = unit.place_of(statement)
    return len(block) > 1 and unit.lines.is_first(unit.span(statement).start)


def change_clauses(
    unit: PyUnit, statement: Import, clauses: Clauses, module: str = ""
) -> Edit | None:
    """Replace or drop some clauses of an import, and with a `module`, take them all from that.

    Return None if that would displace a comment.
    """
    import libcst as cst

    start, end = unit.span(statement)
    if lazy := _LAZY.match(unit.text, start):
        start = lazy.end()
    old = unit.text[start:end]
    parsed = cst.parse_module(old.decode())
    node = _only_import(parsed)
    if isinstance(node.names, cst.ImportStar):
        return None
    kept = []
    for alias, written in zip(statement.names, node.names, strict=True):
        if alias not in clauses:
            kept.append(written)
        elif clauses[alias]:
            name, _, variable = clauses[alias].partition(" as ")
            asname = cst.AsName(cst.Name(variable)) if variable else None
            kept.append(written.with_changes(name=cst.parse_expression(name), asname=asname))
    kept[-1] = kept[-1].with_changes(comma=node.names[-1].comma)
    changed = node.with_changes(names=kept)
    if module:
        name = module.lstrip(".")
        dots = [cst.Dot()] * (len(module) - len(name))
        changed = changed.with_changes(module=cst.parse_expression(name), relative=dots)

    new = parsed.code_for_node(changed).encode()
    if len(kept) < len(node.names) and _commented_lines(old) != _commented_lines(new):
        return None
    return Edit.smallest(start, old, new)


def _commented_lines(statement: bytes) -> list[bytes]:
    """Return each whole line with a comment, so that one that comes beside another name shows."""
    return [line for line in statement.splitlines() if b"#" in line]


def set_clauses(unit: PyUnit, statement: ast.ImportFrom, clauses: list[str]) -> Edit:
    """Have a statement without comments import just `clauses`, wrapped as a formatter would."""
    import libcst as cst

    old = unit.source(statement)
    start = unit.span(statement).start
    indent = unit.lines.indent(start).decode()
    newline = unit.lines.newline(start).decode()
    listed = ", ".join(clauses)
    is_too_long = len(f"{indent}from {statement.module} import {listed}") > _line_length(unit)
    if is_too_long or _TRAILING_COMMA.search(old):
        rows = "".join(f"{indent}    {clause},{newline}" for clause in clauses)
        listed = f"({newline}{rows}{indent})"

    model = _only_import(cst.parse_module(f"from a import {listed}"))
    assert isinstance(model, cst.ImportFrom)
    node = _only_import(cst.parse_module(old.decode()))
    changed = node.with_changes(names=model.names, lpar=model.lpar, rpar=model.rpar)
    new = cst.Module([], default_newline=newline).code_for_node(changed)
    return Edit.smallest(start, old, new.encode())


def _line_length(unit: PyUnit) -> int:
    """Return the usual limit on a line, or the length of the file's longest `from` line if more."""
    length = _LINE_LENGTH
    for statement in unit.nodes(ast.ImportFrom):
        if statement.lineno == statement.end_lineno:
            length = max(length, len(unit.source(statement)))
    return length


def _only_import(module: "cst.Module") -> "cst.Import | cst.ImportFrom":
    """Return the import statement that is all of a parsed text."""
    import libcst as cst

    node = cst.ensure_type(module.body[0], cst.SimpleStatementLine).body[0]
    assert isinstance(node, cst.Import | cst.ImportFrom)
    return node

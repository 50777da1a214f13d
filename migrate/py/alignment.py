"""Keeping arguments under their opening parenthesis when the callee's length changes."""

import ast

from migrate.core.edit import Edit
from migrate.core.lines import decode
from migrate.py.unit import PyUnit


def realignment(unit: PyUnit, call: ast.Call, shift: int) -> list[Edit]:
    """Move the continuation lines of a visually indented call by `shift` columns."""
    lines, (_, end) = unit.lines, unit.span(call)
    after_paren = unit.span(call.func).end + 1
    starts = lines.starts[lines.number(after_paren) : lines.number(end - 1)]
    starts = [start for start in starts if lines.end(start) > start]
    column = len(decode(lines.before(after_paren)))
    if not shift or not starts or _holds_multiline_string(call):
        return []
    if lines.indent(starts[0]) != b" " * column:
        return []
    # The last spaces before the column, so that nested calls edit different bytes.
    replaced = max(-shift, 0) + (shift > 0)
    aligned = [start for start in starts if lines.indent(start).startswith(b" " * column)]
    return [
        Edit(start + column - replaced, start + column, b" " * (replaced + shift))
        for start in aligned
    ]


def _holds_multiline_string(call: ast.Call) -> bool:
    strings = (node for node in ast.walk(call) if isinstance(node, ast.Constant | ast.JoinedStr))
    return any(node.lineno != node.end_lineno for node in strings)

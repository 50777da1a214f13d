"""Giving a call another callee, and the arguments that it needs."""

import ast
import re
from collections.abc import Iterable

from migrate.core.edit import Edit, Later
from migrate.core.finding import Refusal
from migrate.core.lines import decode
from migrate.project.unit import per_unit
from migrate.py.editing.arguments import Plan, keeps_evaluation_order
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import last_name

# A comment, or white space that libcst may not give back. Without one, reshaping cannot fail.
_MAY_NOT_MOVE = re.compile(rb"[#\\\f]|\r(?!\n)")


def respell(unit: PyUnit, node: ast.expr, text: str, plan: Plan | None = None) -> Later | Refusal:
    """The edits that make the name `node` read `text`, and its call pass what `plan` says."""
    start, old, call = unit.span(node).start, unit.source(node), unit.call_of(node)
    if not old.endswith(last_name(node).encode()):  # Python 3.11 misplaces some f-strings' fields
        return Refusal(
            "this Python does not report where it is; run migrate on Python 3.12 or newer"
        )
    edit = Edit.smallest(start, old, text.encode())
    if b"#" in unit.text[edit.start : edit.end]:
        return Refusal("a comment stands inside the name")
    if unit.is_printed_verbatim(node) and old != text.encode():
        return Refusal("an f-string with = prints this text")
    reshaped = rearrange(unit, call, plan) if call and plan else []
    if isinstance(reshaped, Refusal):
        return reshaped

    def aligned() -> list[Edit]:
        edits = [edit, *reshaped] if old != text.encode() else [*reshaped]
        moves = _realignment(unit, call, len(text) - len(old)) if call and b"\n" not in old else []
        is_in_the_way = any(move.collides(other) for move in moves for other in edits)
        return edits if is_in_the_way else edits + moves

    return Later(aligned)


def rearrange(unit: PyUnit, call: ast.Call, plan: Plan) -> Iterable[Edit] | Refusal:
    """The edits that pass the arguments as `plan` says."""
    if plan.old == plan.new and not plan.wrappers:
        return []
    if not keeps_evaluation_order(unit, plan):
        return Refusal("putting the arguments in order would change the order in which they run")
    may_share_parentheses = any(isinstance(value, ast.GeneratorExp) for value in call.args[:1])
    if may_share_parentheses or _MAY_NOT_MOVE.search(unit.source(call)):
        return _reshaped(unit, call, plan)

    def certain() -> list[Edit]:
        edits = _reshaped(unit, call, plan)
        assert not isinstance(edits, Refusal), edits
        return edits

    return Later(certain)


def _reshaped(unit: PyUnit, call: ast.Call, plan: Plan) -> list[Edit] | Refusal:
    from migrate.py.editing.skeleton import reshape  # libcst takes long to import

    edits = reshape(unit, call, plan)
    return Refusal("moving the arguments would displace a comment") if edits is None else edits


@per_unit
def quoted(unit: PyUnit, code: str) -> str:
    """With the quotes that most of the file's short strings have."""
    ends = [unit.source(string)[-2:] for _, string in unit.strings]
    singles, doubles = (sum(end[-1:] == quote != end[:1] for end in ends) for quote in (b"'", b'"'))
    return code.replace('"', "'") if singles > doubles else code


def _realignment(unit: PyUnit, call: ast.Call, shift: int) -> list[Edit]:
    """Move the continuation lines of a visually indented call by `shift` columns."""
    lines, after_paren = unit.lines, unit.span(call.func).end + 1
    starts = lines.starts[lines.number(after_paren) : lines.number(unit.span(call).end - 1)]
    starts = [start for start in starts if lines.end(start) > start]
    if not shift or not starts:
        return []
    column = len(decode(lines.before(after_paren)))
    strings = (node for node in ast.walk(call) if isinstance(node, ast.Constant | ast.JoinedStr))
    if lines.indent(starts[0]) != b" " * column or any(s.lineno != s.end_lineno for s in strings):
        return []
    # The last spaces before the column, so that nested calls edit different bytes.
    replaced = max(-shift, 0) + (shift > 0)
    return [
        Edit(start + column - replaced, start + column, b" " * (replaced + shift))
        for start in starts
        if lines.indent(start).startswith(b" " * column)
    ]

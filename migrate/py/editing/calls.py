"""Giving a call another callee, and the arguments that it then needs."""

import ast
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from migrate.core.edit import Edit, Later
from migrate.core.finding import Refusal
from migrate.core.lines import decode
from migrate.project.unit import per_unit
from migrate.py.model.effects import can_swap, has_no_effect
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import last_name, position
from migrate.releases.keywords import removed_keyword
from migrate.releases.signature_history import defaults_ever

# A comment, or white space that libcst may not give back. Without one, rearranging cannot fail.
_MAY_NOT_MOVE = re.compile(rb"[#\\\f]|\r(?!\n)")
_MISPLACED = Refusal("this Python does not report where it is; run migrate on Python 3.12 or newer")


class Argument(NamedTuple):
    value: ast.expr | str  # a node of the old call, or the code of a new argument
    keyword: str | None  # None for one by position, and for `**kwargs`


@dataclass(frozen=True, eq=False)
class Rearrangement:
    """The arguments of a call, before and after a fix."""

    old: list[Argument]
    new: list[Argument]
    wrappers: Mapping[object, str] = field(default_factory=dict)  # a function to put a value in

    def changes_evaluation_order(self, unit: PyUnit) -> bool:
        """Tell whether two arguments would swap places, in a way that could show."""
        places = {argument.value: place for place, argument in enumerate(self.new)}
        values = [value for value, _ in self.old if isinstance(value, ast.expr) and value in places]
        for first, second in combinations(values, 2):
            if places[first] > places[second] and not can_swap(unit, first, second):
                return True
        return False


def arguments_of(call: ast.Call) -> list[Argument]:
    """Return the arguments of a call, in the order in which they are written."""
    keywords = {keyword.value: keyword.arg for keyword in call.keywords}
    values = sorted((*call.args, *keywords), key=position)
    return [Argument(value, keywords.get(value)) for value in values]


def edit_call(
    unit: PyUnit, name: ast.expr, text: str, arguments: Rearrangement | None = None
) -> Later | Refusal:
    """Return the edits that make `name` read `text`, and that rearrange its call's arguments."""
    old = unit.source(name)
    new = text.encode()
    call = unit.call_of(name)
    if not old.endswith(last_name(name).encode()):  # Python 3.11 misplaces some f-strings' fields
        return _MISPLACED
    renaming = Edit.smallest(unit.span(name).start, old, new)
    if b"#" in unit.text[renaming.start : renaming.end]:
        return Refusal("a comment stands inside the name")
    is_changed = old != new or (arguments is not None and arguments.old != arguments.new)
    if is_changed and unit.is_printed_verbatim(name):
        return Refusal("an f-string with = prints this text")
    rearranging: Iterable[Edit] | Refusal = []
    if call and arguments:
        rearranging = rearrange(unit, call, arguments)
    if isinstance(rearranging, Refusal):
        return rearranging

    def with_alignment() -> list[Edit]:
        """Return the edits, with those that keep later lines aligned unless they collide."""
        edits = list(rearranging)
        if old != new:
            edits.append(renaming)
        if call is None or b"\n" in old:
            return edits
        moves = _realignment(unit, call, len(text) - len(decode(old)))
        is_in_the_way = any(move.collides(edit) for move in moves for edit in edits)
        return edits if is_in_the_way else edits + moves

    return Later(with_alignment)


def rearrange(unit: PyUnit, call: ast.Call, arguments: Rearrangement) -> Iterable[Edit] | Refusal:
    """Return the edits that make `call` pass the new arguments.

    They are worked out late if they are sure to succeed, as a withheld fix never needs them.
    """
    if arguments.old == arguments.new and not arguments.wrappers:
        return []
    may_share_brackets = bool(call.args) and isinstance(call.args[0], ast.GeneratorExp)
    if may_share_brackets or _MAY_NOT_MOVE.search(unit.source(call)):
        return _rearranged(unit, call, arguments)

    def sure_to_succeed() -> list[Edit]:
        edits = _rearranged(unit, call, arguments)
        assert not isinstance(edits, Refusal), edits
        return edits

    return Later(sure_to_succeed)


def _rearranged(unit: PyUnit, call: ast.Call, arguments: Rearrangement) -> list[Edit] | Refusal:
    """Return the edits that move a call's arguments, unless a comment is in the way."""
    from migrate.py.editing.skeleton import move_arguments  # libcst takes long to import

    edits = move_arguments(unit, call, arguments)
    if edits is None:
        return Refusal("moving the arguments would displace a comment")
    return edits


def quoted(unit: PyUnit, code: str) -> str:
    """Return new code with the quotes that most of the file's short strings have."""
    if _prefers_single_quotes(unit):
        return code.replace('"', "'")
    return code.replace("'", '"')


@per_unit
def _prefers_single_quotes(unit: PyUnit) -> bool:
    singles = 0
    doubles = 0
    for _, string in unit.strings:
        source = unit.source(string)
        singles += source.endswith(b"'") and not source.endswith(b"''")
        doubles += source.endswith(b'"') and not source.endswith(b'""')
    return singles > doubles


def _realignment(unit: PyUnit, call: ast.Call, shift: int) -> list[Edit]:
    """Return the edits that move a call's continuation lines by `shift` columns.

    They move only if they are aligned with the call's opening bracket.
    """
    lines = unit.lines
    after_bracket = unit.span(call.func).end + 1
    starts = lines.starts[lines.number(after_bracket) : lines.number(unit.span(call).end - 1)]
    starts = [start for start in starts if lines.end(start) > start]
    if not shift or not starts:
        return []
    column = len(decode(lines.before(after_bracket)))
    if lines.indent(starts[0]) != b" " * column or _has_a_string_of_many_lines(call):
        return []
    # Replace the last spaces before the column, so that nested calls edit different bytes.
    replaced = 1 if shift > 0 else -shift
    edits = []
    for start in starts:
        if lines.indent(start).startswith(b" " * column):
            end = start + column
            edits.append(Edit(end - replaced, end, b" " * (replaced + shift)))
    return edits


def _has_a_string_of_many_lines(call: ast.Call) -> bool:
    for node in ast.walk(call):
        if isinstance(node, ast.Constant | ast.JoinedStr) and node.lineno != node.end_lineno:
            return True
    return False


def condition_for_deleting(
    unit: PyUnit, function: str, parameter: str, value: ast.expr
) -> str | Refusal | None:
    """Return the condition on deleting an argument for a removed parameter; None if it is safe."""
    if not has_no_effect(unit, value, on_trust=True):
        return Refusal(f"working out {parameter} may have an effect")
    # While torch deprecates a parameter, it gives it one of these two, to see who passes it.
    defaults = defaults_ever(function, parameter)
    is_the_default = (defaults - {"'deprecated'", "None"} or defaults) == {ast.unparse(value)}
    removed = removed_keyword(function.removesuffix(".__init__"))
    if removed and removed.keyword == parameter and (removed.condition or removed.is_ignored):
        return None if is_the_default else removed.condition
    if is_the_default:
        return f"torch now does what {parameter}={ast.unparse(value)} did"
    return Refusal(f"nothing is known to take the place of {parameter}")

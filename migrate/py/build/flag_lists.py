"""The items of a list of flags, be they written in brackets or appended one by one."""

import ast
import re
from collections.abc import Callable

from migrate.core.edit import Edit, Span
from migrate.py.editing.flattening import Reduce, flattened
from migrate.py.editing.statements import comments_within, remove_statement
from migrate.py.model.reach.control_flow import enclosing_tests
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import position

_COMMA = re.compile(rb"[ \t]*,[ \t]*")
# Such as -Xcompiler or --compiler-options, which would take another flag if theirs went.
_PASSES_THE_NEXT_ON = re.compile(r"-X\w+|--\w+-options")


def text_of(node: ast.AST | None) -> str:
    """Return a constant's value as text, or "" for anything else."""
    return str(node.value) if isinstance(node, ast.Constant) else ""


def items_beside(unit: PyUnit, item: ast.expr) -> list[ast.expr]:
    """Return all the items in the brackets around `item`, or just that if there are none."""
    parent = unit.parent[item]
    if isinstance(parent, ast.List | ast.Tuple | ast.Set):
        return parent.elts
    return [item]


def previous_item(unit: PyUnit, item: ast.expr) -> ast.expr | None:
    """Return the item before `item` in its brackets, or the last that the statement above adds."""
    items = items_beside(unit, item)
    if item is not items[0]:
        return items[items.index(item) - 1]
    added = _added_by_neighbour(unit, item, distance=-1)
    return added[-1] if added else None


def next_item(unit: PyUnit, item: ast.expr) -> ast.expr | None:
    """Return the item after `item` in its brackets, or the first that the statement below adds."""
    items = items_beside(unit, item)
    if item is not items[-1]:
        return items[items.index(item) + 1]
    added = _added_by_neighbour(unit, item, distance=1)
    return added[0] if added else None


def is_passed_with(unit: PyUnit, item: ast.expr, other: ast.expr) -> bool:
    """Tell whether the flag `other` surely is in the same list whenever `item` is."""
    brackets = unit.parent[item]
    if isinstance(brackets, ast.List | ast.Tuple | ast.Set) and unit.parent[other] is brackets:
        return True
    if not set(enclosing_tests(unit, other)) <= set(enclosing_tests(unit, item)):
        return False
    first, second = sorted((item, other), key=position)
    above = unit.statement_of(first)
    below = unit.statement_of(second)
    if second not in _added_by(below) or unit.function_around(first) is not unit.function_around(
        second
    ):
        return False
    variable = _list_changed_by(below)
    if first in _added_by(above):
        return variable == _list_changed_by(above)
    match above:
        case ast.Assign([target], ast.List(items)) if first in items:
            return variable == ast.unparse(target)
    return False


def _list_changed_by(statement: ast.AST) -> str:
    """Return the code for the list that a statement adds to, such as `flags["nvcc"]`."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(target))) | ast.AugAssign(target):
            return ast.unparse(target)
    return ""


def _added_by_neighbour(unit: PyUnit, item: ast.expr, distance: int) -> list[ast.expr]:
    """Return the items added so many statements away from the one that adds `item` to a list."""
    statement = unit.statement_of(item)
    if item not in _added_by(statement):
        return []
    block, index = unit.place_of(statement)
    if not 0 <= index + distance < len(block):
        return []
    return _added_by(block[index + distance])


def _added_by(statement: ast.AST) -> list[ast.expr]:
    """Return the items that a statement adds to a list, if that is all that it does."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(attr="append"), [item])):
            return [item]
        case ast.Expr(ast.Call(ast.Attribute(attr="extend"), [ast.List(items)])):
            return items
        case ast.AugAssign(op=ast.Add(), value=ast.List(items)):
            return items
    return []


def remove_items(unit: PyUnit, first: ast.expr, last: ast.expr) -> Edit | None:
    """Take out two neighbouring items, or one if `last` is `first`. Return None if they must stay.

    Removals that touch collide, and so take turns.
    """
    if _PASSES_THE_NEXT_ON.fullmatch(text_of(previous_item(unit, first))):
        return None
    top = unit.statement_of(first)
    bottom = unit.statement_of(last)
    if {*_added_by(top), *_added_by(bottom)} == {first, last}:  # the statements add nothing else
        edit = remove_statement(unit, top, bottom)
        return edit if isinstance(edit, Edit) else None
    brackets = unit.parent[first]
    if isinstance(brackets, ast.List) and last in brackets.elts:
        return _remove_from_brackets(unit, brackets, first, last)
    return None


def _remove_from_brackets(
    unit: PyUnit, brackets: ast.List, first: ast.expr, last: ast.expr
) -> Edit | None:
    """Remove the items from `first` to `last` with one comma, or return None if that is unsafe."""
    span = Span(unit.span(first).start, unit.span(last).end)
    if comments_within(unit, span):
        return None
    inside = Span(unit.span(brackets).start + 1, unit.span(brackets).end - 1)
    if set(brackets.elts) == {first, last} and not comments_within(unit, inside):
        return Edit.delete(*inside)

    index = brackets.elts.index(first)
    if comma := _COMMA.match(unit.text, span.end):
        return _remove_with_comma(unit, span.start, comma, is_first_item=index == 0)
    code_after, _, _ = unit.text[span.end : unit.span(brackets).end].partition(b"#")
    if code_after.strip() not in (b"]", b""):
        return None  # it is in parentheses
    if index > 0:  # it is the last item, so the comma before it goes
        previous_end = unit.span(brackets.elts[index - 1]).end
        if unit.text[previous_end : span.start].strip() == b",":
            return Edit.delete(previous_end, span.end)
    return unit.lines.removal(span)


def _remove_with_comma(
    unit: PyUnit, start: int, comma: re.Match[bytes], *, is_first_item: bool
) -> Edit:
    """Remove from `start` up to a comma, which is matched with the spaces around it."""
    lines = unit.lines
    ends_line = comma.end() == lines.end(comma.start())
    has_comment = unit.text.startswith(b"#", comma.end())
    if lines.is_first(start) or not (ends_line or has_comment):
        return lines.removal(Span(start, comma.end()))
    if is_first_item and comma.end() == lines.end(start):
        # The next item moves up, so that the list still starts at its bracket.
        next_line = lines.next_start(comma.end())
        return Edit.delete(start, next_line + len(lines.indent(next_line)))
    # The spaces before the item go, and those before a comment stay.
    end_of_code_before = lines.start(start) + len(lines.before(start).rstrip())
    return Edit.delete(end_of_code_before, comma.start() + len(comma[0].rstrip()))


def flattened_without(
    unit: PyUnit, is_dropped: Callable[[ast.expr], bool], reduce: Reduce
) -> list[object]:
    """Flatten the module for a self-check, without some items and the statements that add those.

    Each other node goes through `reduce`, which gives what stands for it, or None to keep it.
    """

    def drop_or_reduce(node: ast.AST) -> list[object] | None:
        """Leave out a dropped flag, or a statement that adds only such. Reduce any other node."""
        if isinstance(node, ast.Pass):  # it may have taken the place of a statement
            return []
        items = _added_by(node)
        if isinstance(node, ast.Constant) and isinstance(unit.parent[node], ast.List):
            items = [node]
        if items and all(is_dropped(item) for item in items):
            return []
        return reduce(node)

    return flattened(unit, drop_or_reduce)

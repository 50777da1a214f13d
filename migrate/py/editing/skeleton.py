"""Moving, adding and dropping the arguments of a call, with libcst.

libcst sees only a skeleton, in which the callee and each value are a placeholder. So deep
expressions cannot overflow it, and the edits seldom overlap those of a nested call.
"""

import ast
import re
from functools import lru_cache

import libcst as cst

from migrate.core.edit import Edit, Span, splice
from migrate.py.editing.arguments import Passed, Plan
from migrate.py.model.unit import PyUnit

_NO_SPACE, _SPACE = cst.SimpleWhitespace(""), cst.SimpleWhitespace(" ")
_TIGHT_EQUAL = cst.AssignEqual(_NO_SPACE, _NO_SPACE)


def reshape(unit: PyUnit, call: ast.Call, plan: Plan) -> list[Edit] | None:
    """The edits, or None if a comment would be lost or parted from its argument."""
    start, end = unit.span(call)
    text, marker = unit.text[start:end], b"_v"
    while marker in text + repr(plan.wrappers).encode():
        marker += b"v"
    values = (getattr(v, "value", v) if isinstance(v, ast.Starred) else v for v, _ in plan.old)
    holes = [unit.span(node) for node in (call.func, *values) if isinstance(node, ast.expr)]
    names = [b"%s%d" % (marker, number) for number in range(len(holes))]
    old = splice(
        text, (Edit(a - start, b - start, name) for (a, b), name in zip(holes, names, strict=True))
    )

    module, skeleton = _parsed(old)
    if not isinstance(skeleton, cst.Call) or module.code_for_node(skeleton).encode() != old:
        return None
    new = module.code_for_node(skeleton.with_changes(args=_arguments(skeleton, plan))).encode()
    parts = re.split(rb"%s(\d+)" % marker, new)
    kept = [holes[int(number)] for number in parts[1::2]]
    if new.count(b"#") != old.count(b"#") or (kept != sorted(kept) and b"#" in old):
        return None
    if kept != sorted(kept):
        parts[1::2] = [unit.text[slice(*hole)] for hole in kept]
        kept, parts[2] = kept[:1], b"".join(parts[2:])
    gaps = map(Span, (hole.end for hole in kept), [*(hole.start for hole in kept[1:]), end])
    changes = (
        (gap.start, unit.text[slice(*gap)], now)
        for gap, now in zip(gaps, parts[2::2], strict=False)
    )
    return [Edit.smallest(at, was, now) for at, was, now in changes if was != now]


@lru_cache(maxsize=256)  # a project's calls have few skeletons
def _parsed(skeleton: bytes) -> tuple[cst.Module, cst.BaseExpression]:
    """In brackets, as it may have stood in some, with a line break after the callee."""
    module = cst.parse_module(f"[{skeleton.decode()}]")
    statement = cst.ensure_type(module.body[0], cst.SimpleStatementLine)
    brackets = cst.ensure_type(cst.ensure_type(statement.body[0], cst.Expr).value, cst.List)
    return module, brackets.elements[0].value


def _arguments(call: cst.Call, plan: Plan) -> list[cst.Arg]:
    """Each slot keeps its comma and the space after it; the contents move."""
    slots, staying = list(call.args), {value for value, _ in plan.new}
    written = {value: slot for (value, _), slot in zip(plan.old, slots, strict=True)}
    slots = [slot for value, slot in written.items() if value in staying]
    arguments: list[cst.Arg] = []
    for new in plan.new:
        content = _passed_as(written.get(new.value), new, plan.wrappers.get(new.value))
        if new.value in written:
            slot = slots.pop(0)
            arguments.append(
                content.with_changes(
                    comma=slot.comma, whitespace_after_arg=slot.whitespace_after_arg
                )
            )
        else:
            arguments.append(content)
    return _closed_like(call, arguments)


def _closed_like(call: cst.Call, arguments: list[cst.Arg]) -> list[cst.Arg]:
    """With separators like the call's own, and its old end after the new last argument."""
    if not call.args or not arguments:
        return arguments
    last, opening = call.args[-1], call.whitespace_before_args
    gaps = [*map(_line_break_after, call.args[:-1]), opening]
    is_spread = all(isinstance(gap, cst.ParenthesizedWhitespace) for gap in gaps)
    indent = _bare(gaps[0]) if is_spread and _line_break_after(last) else None
    result = []
    for argument in arguments[:-1]:
        own, is_old_end = _line_break_after(argument), argument.comma is last.comma
        if is_old_end or not isinstance(argument.comma, cst.Comma):
            # The old last argument keeps its comment.
            space = (
                own.with_changes(empty_lines=[], last_line=indent.last_line)
                if own and indent
                else indent or _SPACE
            )
            argument = argument.with_changes(
                comma=cst.Comma(whitespace_after=space), whitespace_after_arg=_NO_SPACE
            )
        result.append(argument)
    end, comma, closing = arguments[-1], last.comma, _line_break_after(last)
    if end.comma is not comma and closing and indent:
        own = _line_break_after(end) or _bare(closing)
        comma = cst.Comma(whitespace_after=closing.with_changes(first_line=own.first_line))
    return [*result, end.with_changes(comma=comma, whitespace_after_arg=last.whitespace_after_arg)]


def _passed_as(argument: cst.Arg | None, new: Passed, wrapper: str | None) -> cst.Arg:
    argument = argument or cst.Arg(cst.parse_expression(str(new.value)))
    value = argument.value
    if wrapper:
        value = cst.Call(
            cst.parse_expression(wrapper), [cst.Arg(value.with_changes(lpar=[], rpar=[]))]
        )
    if new.keyword is None:
        return argument.with_changes(keyword=None, equal=cst.MaybeSentinel.DEFAULT, value=value)
    if isinstance(new.value, ast.NamedExpr) and not value.lpar and not wrapper:
        value = value.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
    equal = argument.equal if argument.keyword else _TIGHT_EQUAL
    return argument.with_changes(keyword=cst.Name(new.keyword), equal=equal, value=value)


def _line_break_after(argument: cst.Arg) -> cst.ParenthesizedWhitespace | None:
    space = argument.comma.whitespace_after if isinstance(argument.comma, cst.Comma) else None
    return space if isinstance(space, cst.ParenthesizedWhitespace) else None


def _bare(space: cst.CSTNode | None) -> cst.ParenthesizedWhitespace:
    """The line break without its comments."""
    space = cst.ensure_type(space, cst.ParenthesizedWhitespace)
    line = cst.TrailingWhitespace(newline=space.first_line.newline)
    return space.with_changes(first_line=line, empty_lines=[])

"""Moving, adding and dropping the arguments of a call, with libcst.

libcst sees only a skeleton of the call, in which the callee and each value are a placeholder:
`_v0(_v1, dim=_v2)`. So a deep expression cannot overflow it, and the edits seldom overlap those of
a call that is nested in this one.
"""

import ast
import re
from functools import lru_cache

import libcst as cst

from migrate.core.edit import Edit, Span, splice
from migrate.py.editing.calls import Argument, Rearrangement
from migrate.py.model.unit import PyUnit

_NO_SPACE = cst.SimpleWhitespace("")
_SPACE = cst.SimpleWhitespace(" ")
_TIGHT_EQUAL = cst.AssignEqual(_NO_SPACE, _NO_SPACE)


def move_arguments(unit: PyUnit, call: ast.Call, change: Rearrangement) -> list[Edit] | None:
    """Return the edits, or None if a comment would be lost or parted from its argument."""
    start, end = unit.span(call)
    marker = _unused_marker(unit.text[start:end] + repr(change.wrappers).encode())
    holes = [unit.span(call.func)]
    for value, _ in change.old:
        assert isinstance(value, ast.expr)
        unstarred = value.value if isinstance(value, ast.Starred) else value
        holes.append(unit.span(unstarred))
    placeholders = []
    for number, hole in enumerate(holes):
        placeholders.append(Edit(hole.start - start, hole.end - start, b"%s%d" % (marker, number)))
    old = splice(unit.text[start:end], placeholders)

    module, skeleton = _parse_skeleton(old)
    if not isinstance(skeleton, cst.Call) or module.code_for_node(skeleton).encode() != old:
        return None
    arguments = _new_arguments(skeleton, change, f"{marker.decode()}_new")
    new = module.code_for_node(skeleton.with_changes(args=arguments)).encode()
    if new.count(b"#") != old.count(b"#"):
        return None

    # Text and the numbers of holes take turns. The callee comes first, and stays.
    parts = re.split(rb"%s(\d+)" % marker, new)
    kept = [holes[int(number)] for number in parts[1::2]]
    texts = _with_new_values(parts[2::2], marker + b"_new", change)
    if kept == sorted(kept):
        return _edits_between(unit, kept, texts, end)
    if b"#" in old:
        return None
    pieces = [texts[0]]
    for hole, text in zip(kept[1:], texts[1:], strict=True):
        pieces += [unit.text[hole.start : hole.end], text]
    return _edits_between(unit, kept[:1], [b"".join(pieces)], end)


def _unused_marker(text: bytes) -> bytes:
    marker = b"_v"
    while marker in text:
        marker += b"v"
    return marker


def _with_new_values(texts: list[bytes], placeholder: bytes, change: Rearrangement) -> list[bytes]:
    """Put the code of each new argument in the place of its placeholder, in turn."""
    codes = iter([value.encode() for value, _ in change.new if isinstance(value, str)])
    return [re.sub(placeholder, lambda _: next(codes), text) for text in texts]


def _edits_between(unit: PyUnit, holes: list[Span], texts: list[bytes], end: int) -> list[Edit]:
    """Return the edits that put one of the `texts` after each hole, up to the next or to `end`."""
    stops = [*(hole.start for hole in holes[1:]), end]
    edits = []
    for hole, stop, text in zip(holes, stops, texts, strict=True):
        old = unit.text[hole.end : stop]
        if old != text:
            edits.append(Edit.smallest(hole.end, old, text))
    return edits


@lru_cache(maxsize=256)  # a project's calls have few skeletons
def _parse_skeleton(skeleton: bytes) -> tuple[cst.Module, cst.BaseExpression]:
    """Parse it in brackets, as it may have stood in some, with a line break after the callee."""
    module = cst.parse_module(f"[{skeleton.decode()}]")
    statement = cst.ensure_type(module.body[0], cst.SimpleStatementLine)
    brackets = cst.ensure_type(cst.ensure_type(statement.body[0], cst.Expr).value, cst.List)
    return module, brackets.elements[0].value


def _new_arguments(call: cst.Call, change: Rearrangement, placeholder: str) -> list[cst.Arg]:
    """Return the new arguments. Each place keeps its comma and the space after it; values move."""
    written = dict(zip([value for value, _ in change.old], call.args, strict=True))
    staying = {value for value, _ in change.new}
    places = [argument for value, argument in written.items() if value in staying]
    arguments = []
    for new in change.new:
        if new.value not in written:
            arguments.append(_passed_as(cst.Arg(cst.Name(placeholder)), new, None))
            continue
        content = _passed_as(written[new.value], new, change.wrappers.get(new.value))
        place = places.pop(0)
        arguments.append(
            content.with_changes(comma=place.comma, whitespace_after_arg=place.whitespace_after_arg)
        )
    return _closed_like(call, arguments)


def _passed_as(argument: cst.Arg, new: Argument, wrapper: str | None) -> cst.Arg:
    """Return `argument` with the keyword that `new` has or lacks, and inside `wrapper(...)`."""
    value = argument.value
    if wrapper:
        bare = value.with_changes(lpar=[], rpar=[])
        value = cst.Call(cst.parse_expression(wrapper), [cst.Arg(bare)])
    if new.keyword is None:
        return argument.with_changes(keyword=None, equal=cst.MaybeSentinel.DEFAULT, value=value)
    if isinstance(new.value, ast.NamedExpr) and not value.lpar and not wrapper:
        value = value.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
    equal = argument.equal if argument.keyword else _TIGHT_EQUAL
    return argument.with_changes(keyword=cst.Name(new.keyword), equal=equal, value=value)


def _closed_like(call: cst.Call, arguments: list[cst.Arg]) -> list[cst.Arg]:
    """Give the arguments separators like the call's own, and the last one the call's old end."""
    if not call.args or not arguments:
        return arguments
    old_last = call.args[-1]
    line_break = _break_between_arguments(call)
    result = []
    for argument in arguments[:-1]:
        if argument.comma is old_last.comma or not isinstance(argument.comma, cst.Comma):
            comma = cst.Comma(whitespace_after=_separator_after(argument, line_break))
            argument = argument.with_changes(comma=comma, whitespace_after_arg=_NO_SPACE)
        result.append(argument)

    last = arguments[-1]
    ending = old_last.comma
    closing = _line_break_after(old_last)
    if last.comma is not ending and closing and line_break:
        # The new last argument keeps its own comment, and the bracket its own indentation.
        own = _line_break_after(last) or _without_comments(closing)
        ending = cst.Comma(whitespace_after=closing.with_changes(first_line=own.first_line))
    result.append(
        last.with_changes(comma=ending, whitespace_after_arg=old_last.whitespace_after_arg)
    )
    return result


def _break_between_arguments(call: cst.Call) -> cst.ParenthesizedWhitespace | None:
    """Return the line break between arguments, if each has a line of its own."""
    gaps = [_line_break_after(argument) for argument in call.args[:-1]]
    if None in gaps:
        return None
    last = call.args[-1]
    opening = call.whitespace_before_args
    if isinstance(opening, cst.ParenthesizedWhitespace):
        # One line with one argument and no comma may as well be a line for all of them.
        is_spread = bool(gaps) or _line_break_after(last) is not None
    else:
        is_spread = len(gaps) > 1  # as when they are aligned with the opening bracket
    # Without a comma, a comment after the last argument would move to a new one.
    if not is_spread or "#" in cst.Module([]).code_for_node(last.whitespace_after_arg):
        return None
    first = gaps[0] if gaps else opening
    return _without_comments(cst.ensure_type(first, cst.ParenthesizedWhitespace))


def _separator_after(
    argument: cst.Arg, line_break: cst.ParenthesizedWhitespace | None
) -> cst.BaseParenthesizableWhitespace:
    """Return the space after an argument that is new, or was the last. It keeps its comment."""
    if line_break is None:
        return _SPACE
    own = _line_break_after(argument)
    if own is None:
        return line_break
    return own.with_changes(empty_lines=[], last_line=line_break.last_line)


def _line_break_after(argument: cst.Arg) -> cst.ParenthesizedWhitespace | None:
    """Return the line break after an argument's comma, or None if there is none."""
    if not isinstance(argument.comma, cst.Comma):
        return None
    space = argument.comma.whitespace_after
    return space if isinstance(space, cst.ParenthesizedWhitespace) else None


def _without_comments(space: cst.ParenthesizedWhitespace) -> cst.ParenthesizedWhitespace:
    line = cst.TrailingWhitespace(newline=space.first_line.newline)
    return space.with_changes(first_line=line, empty_lines=[])

"""Lifting arguments out of a call together with the comments that describe them."""

from dataclasses import dataclass

from migrate.core.edit import Span
from migrate.cpp.model.unit import CppUnit


@dataclass(frozen=True)
class Argument:
    text: bytes  # with the comments that lead it
    trailing: bytes = b""  # the comments after its comma, with the space before them
    ends_line: bool = False  # `trailing` ends in a // comment

    @property
    def needs_own_line(self) -> bool:
        return bool(self.trailing) or b"\n" in self.text or b"\r" in self.text


def lift(unit: CppUnit, argument: range) -> Argument:
    """`argument`, which a comma follows, ready to be written elsewhere."""
    tokens, text = unit.tokens, unit.text
    end, comma = tokens.ends[argument.stop - 1], tokens.span(argument.stop)
    before_comma = tokens.comments_in(end, comma.start)
    after_comma = _trailing_comments(unit, argument.stop)
    trailing = b""
    if before_comma and any(is_line_comment(unit, comment) for comment in before_comma):
        trailing = text[end : before_comma[-1].end]
        if after_comma:
            trailing += unit.lines.newline(end) + unit.lines.indent(end)
    elif before_comma:
        end = before_comma[-1].end
    if after_comma:
        trailing += text[comma.end : after_comma[-1].end]
    ends_line = bool(trailing) and is_line_comment(unit, (before_comma + after_comma)[-1])
    return Argument(text[start_with_comments(unit, argument) : end], trailing, ends_line)


def start_with_comments(unit: CppUnit, argument: range) -> int:
    tokens, separator = unit.tokens, argument.start - 1
    comments = tokens.comments_in(tokens.ends[separator], tokens.starts[argument.start])
    leading = comments[len(_trailing_comments(unit, separator)) :]
    return leading[0].start if leading else tokens.starts[argument.start]


def is_line_comment(unit: CppUnit, comment: Span) -> bool:
    return unit.text.startswith(b"//", comment.start)


def _trailing_comments(unit: CppUnit, separator: int) -> list[Span]:
    """The comments that end the line of a `(` or `,`, and those aligned under them."""
    lines = unit.lines
    start, end = unit.tokens.ends[separator], unit.tokens.starts[separator + 1]
    if lines.same_line(start, end):
        return []
    trailing: list[Span] = []
    for comment in unit.tokens.comments_in(start, end):
        column = len(lines.before(comment.start))
        continues = trailing and column == len(lines.before(trailing[-1].start))
        leads_next = lines.same_line(comment.end, end)
        if leads_next or not (continues or lines.same_line(start, comment.start)):
            break
        trailing.append(comment)
    return trailing

"""Lifting an argument out of a call, together with the comments that describe it.

A comment *leads* an argument if it stands before it. It *trails* one if it ends the line of the
comma after it, as in `kHalf,  // for the GPU`.
"""

from dataclasses import dataclass

from migrate.core.edit import Span
from migrate.cpp.model.unit import CppUnit


@dataclass(frozen=True)
class Argument:
    """An argument that is ready to be written somewhere else."""

    text: bytes  # with the comments that lead it
    trailing: bytes = b""  # the comments after its comma, with the space before them
    ends_line: bool = False  # `trailing` ends in a // comment

    @property
    def needs_own_line(self) -> bool:
        """Whether a comment trails it, or it takes several lines."""
        return bool(self.trailing) or b"\n" in self.text or b"\r" in self.text


def lift_argument(unit: CppUnit, argument: range, respelled: bytes | None = None) -> Argument:
    """Copy an argument, which a comma must follow, with its comments.

    `respelled` takes the place of the argument's own code.
    """
    start, end = unit.tokens.extent(argument)
    comma = unit.tokens.span(argument.stop)
    before_comma = unit.tokens.comments_in(end, comma.start)
    after_comma = _comments_that_trail(unit, argument.stop)

    text = unit.text[start_with_comments(unit, argument) : start]
    text += respelled or unit.text[start:end]
    trailing = b""
    if any(is_line_comment(unit, comment) for comment in before_comma):
        # Such a comment would swallow the comma, so it moves behind that.
        trailing = unit.text[end : before_comma[-1].end]
        if after_comma:
            trailing += unit.lines.newline(end) + unit.lines.indent(end)
    elif before_comma:
        text += unit.text[end : before_comma[-1].end]
    if after_comma:
        trailing += unit.text[comma.end : after_comma[-1].end]

    if not trailing:
        return Argument(text)
    last_comment = (before_comma + after_comma)[-1]
    return Argument(text, trailing, ends_line=is_line_comment(unit, last_comment))


def start_with_comments(unit: CppUnit, argument: range) -> int:
    """Return the offset of the first comment that leads an argument, or else of the argument."""
    separator = argument.start - 1
    start = unit.tokens.starts[argument.start]
    comments = unit.tokens.comments_in(unit.tokens.ends[separator], start)
    of_previous_argument = _comments_that_trail(unit, separator)
    leading = comments[len(of_previous_argument) :]
    if leading:
        return leading[0].start
    return start


def is_line_comment(unit: CppUnit, comment: Span) -> bool:
    """Tell whether a comment starts with `//`."""
    return unit.text.startswith(b"//", comment.start)


def _comments_that_trail(unit: CppUnit, separator: int) -> list[Span]:
    """Return the comments that end the line of a `(` or `,`, and those aligned under them."""
    lines = unit.lines
    start = unit.tokens.ends[separator]
    next_code = unit.tokens.starts[separator + 1]
    if lines.same_line(start, next_code):
        return []
    trailing: list[Span] = []
    previous_column = None
    for comment in unit.tokens.comments_in(start, next_code):
        if lines.same_line(comment.end, next_code):
            break  # it leads the next argument
        column = len(lines.before(comment.start))
        if column != previous_column and not lines.same_line(start, comment.start):
            break
        trailing.append(comment)
        previous_column = column
    return trailing

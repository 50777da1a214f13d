"""Line lengths, line breaks and indents, for the edits inside a dispatch call."""

from migrate.core.lines import decode
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call

# Where the project states no limit, only a line that no style would accept is wrapped.
_FALLBACK_COLUMN_LIMIT = 120


def column_limit(unit: CppUnit) -> int:
    """Return the longest line that an edit may write."""
    return unit.context.column_limit or _FALLBACK_COLUMN_LIMIT


def width(text: bytes, tab_size: int = 4) -> int:
    """Return how many columns a text takes at the start of a line."""
    return len(decode(text).expandtabs(tab_size))


def one_level_deeper(indent: bytes) -> bytes:
    """Return an indent with a tab more if it has tabs, or else with four spaces more."""
    if b"\t" in indent:
        return indent + b"\t"
    return indent + b"    "


def newline_in(unit: CppUnit, call: Call, offset: int) -> bytes:
    """Return the line break to write at an offset in a call. In a #define, it has a backslash."""
    newline = unit.lines.newline(offset)
    if call.define:
        return b" \\" + newline
    return newline


def new_argument_line(unit: CppUnit, call: Call, offset: int) -> bytes:
    """Return the line break and the indent for a new argument next to the one at an offset.

    The indent is that of the latest argument, up to that one, which starts a line.
    """
    lines = unit.lines
    starts = [unit.tokens.starts[argument.start] for argument in call.arguments() if argument]
    starts.append(offset)
    line_starters = [start for start in starts if start <= offset and lines.is_first(start)]
    if line_starters:
        indent = lines.indent(line_starters[-1])
    else:
        indent = one_level_deeper(lines.indent(unit.tokens.starts[call.name]))
    return newline_in(unit, call, offset) + indent

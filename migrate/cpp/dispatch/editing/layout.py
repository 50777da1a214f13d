"""The edits that put dtypes into a list that is already there, in that list's own layout."""

import re
from collections.abc import Iterable, Sequence

from migrate.core.edit import Edit
from migrate.core.lines import decode
from migrate.cpp.dispatch.dtype_lists import single_dtype
from migrate.cpp.dispatch.editing.backslashes import realigned
from migrate.cpp.dispatch.editing.comments import is_line_comment, start_with_comments
from migrate.cpp.dispatch.editing.to_v2 import column_limit, width
from migrate.cpp.model import macros
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call

# Not torch::k, which has only some of the dtypes.
_WHOLE_FAMILY = re.compile(r"(.*ScalarType::|(?:(?:at|c10)::)?k)\w+")


def spelled_like(
    unit: CppUnit, others: Iterable[range], dtype: str, prefix: str = "at::k"
) -> bytes:
    """`dtype` as the last of the arguments `others` spells its own, or else with `prefix`."""
    for text in (decode(b"".join(unit.words(other))) for other in others):
        match = single_dtype(text) in macros.DTYPES and _WHOLE_FAMILY.fullmatch(text)
        # `using at::kHalf;` brings in no other.
        if match and not (match[1] == "k" and unit.mentions(rb"using\s+[\w:]+::k[A-Z]")):
            prefix = match[1]
    return f"{prefix}{dtype}".encode()


def appended(
    unit: CppUnit, call: Call, last: range, text: bytes, comma: bytes = b","
) -> list[Edit]:
    """`text` as one more item after `last`, which ends the call."""
    lines, tokens = unit.lines, unit.tokens
    start, end = tokens.extent(last)
    comments = tokens.comments_in(end, tokens.starts[call.close])
    after = comments[-1].end if comments else end
    is_commented = bool(comments) and is_line_comment(unit, comments[-1])
    is_one_line = lines.same_line(tokens.starts[call.name], end)
    has_room = width(lines.before(after) + b", %s);" % text) <= column_limit(unit)
    fits = is_one_line or (has_room and comma)  # cases take no comma, and a line each
    is_own_line = is_commented or lines.is_first(start) or not fits
    gap = line_break(unit, call, start) if is_own_line else b" "
    if is_commented:
        return [Edit.insert(end, comma), Edit.insert(after, gap + text)]
    return [Edit.insert(after, comma + gap + text)]


def prepended(unit: CppUnit, call: Call, before: range, texts: Sequence[bytes]) -> Edit:
    """`texts` as more arguments, in front of the argument `before`."""
    lines, start = unit.lines, start_with_comments(unit, before)
    following = unit.tokens.starts[before.stop + 1]
    is_one_per_line = lines.is_first(start) and not lines.same_line(start, following)
    gap = line_break(unit, call, start) if is_one_per_line else b" "
    joined = b"".join(text + b"," + gap for text in texts)
    line = unit.text[lines.start(start) : lines.end(start)]
    if gap == b" " and lines.is_first(start) and width(line + joined) > column_limit(unit):
        joined = joined[:-1] + line_break(unit, call, start)
    return Edit.insert(start, joined)


def line_break(unit: CppUnit, call: Call, item: int) -> bytes:
    """What starts a new line for an argument that follows the one at the offset `item`."""
    lines = unit.lines
    starts = [unit.tokens.starts[argument.start] for argument in call.arguments() if argument]
    leading = [start for start in (*starts, item) if start <= item and lines.is_first(start)]
    indent = lines.indent(leading[-1] if leading else unit.tokens.starts[call.name])
    if not leading:
        indent += b"\t" if b"\t" in indent else b"    "
    return (b" \\" if call.define else b"") + lines.newline(item) + indent


def aligned(unit: CppUnit, call: Call, edits: list[Edit]) -> list[Edit]:
    return realigned(unit, call.define, edits) if call.define else edits

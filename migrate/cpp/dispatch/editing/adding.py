"""The edits that put dtypes into a list that is already there, in that list's own style."""

import re
from collections.abc import Iterable, Sequence

from migrate.core.edit import Edit
from migrate.cpp.dispatch.dtype_lists import is_torchs_dtype, single_dtype
from migrate.cpp.dispatch.editing.comments import is_line_comment, start_with_comments
from migrate.cpp.dispatch.editing.layout import column_limit, new_argument_line, width
from migrate.cpp.model import macros
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call

# A spelling whose prefix works for every dtype. `torch::k` does not: it has only some of them.
_REUSABLE_SPELLING = re.compile(r"(?P<prefix>.*ScalarType::|(?:(?:at|c10)::)?k)\w+")
# `using at::kHalf;` brings in no other dtype, so a bare `kHalf` then cannot be imitated.
_USING_ONE_DTYPE = rb"using\s+[\w:]+::k[A-Z]"


def spelled_like(
    unit: CppUnit, others: Iterable[range], dtype: str, *, is_header_only: bool = False
) -> bytes:
    """Spell `dtype` like the last dtype in the arguments `others`: `kHalf` after `kFloat`.

    If they have none, it is `at::kHalf`, or for a header-only macro, the spelling for that.
    """
    prefix = macros.HEADER_ONLY_DTYPE_PREFIX if is_header_only else "at::k"
    for other in others:
        text = unit.spelling(other)
        match = _REUSABLE_SPELLING.fullmatch(text)
        if match is None or single_dtype(text) is None:
            continue
        if not is_torchs_dtype(unit, match["prefix"] + dtype, other.start):
            continue
        if match["prefix"] != "k" or not unit.mentions(_USING_ONE_DTYPE):
            prefix = match["prefix"]
    return f"{prefix}{dtype}".encode()


def append_item(
    unit: CppUnit, call: Call, last: range, text: bytes, *, is_case: bool = False
) -> list[Edit]:
    """Add `text` after `last`, the item that ends a call.

    An argument takes a comma. A case of a switch takes none, and has a line of its own.
    """
    lines = unit.lines
    start, end = unit.tokens.extent(last)
    comma = b"" if is_case else b","
    new_line = new_argument_line(unit, call, start)

    comments = unit.tokens.comments_in(end, unit.tokens.starts[call.close])
    if comments and is_line_comment(unit, comments[-1]):
        return [Edit.insert(end, comma), Edit.insert(comments[-1].end, new_line + text)]

    offset = comments[-1].end if comments else end
    is_call_on_one_line = lines.same_line(unit.tokens.starts[call.name], end)
    has_room = width(lines.before(offset) + b", %s);" % text) <= column_limit(unit)
    can_share_line = is_call_on_one_line or (has_room and not is_case)
    if can_share_line and not lines.is_first(start):
        return [Edit.insert(offset, comma + b" " + text)]
    return [Edit.insert(offset, comma + new_line + text)]


def prepend_arguments(unit: CppUnit, call: Call, before: range, texts: Sequence[bytes]) -> Edit:
    """Add `texts` as arguments, in front of the argument `before`, which is not the last."""
    lines = unit.lines
    start = start_with_comments(unit, before)
    on_one_line = b", ".join(texts) + b","
    if not lines.is_first(start):
        return Edit.insert(start, on_one_line + b" ")

    new_line = new_argument_line(unit, call, start)
    next_argument = unit.tokens.starts[before.stop + 1]
    if not lines.same_line(start, next_argument):  # the call has a line for each argument
        return Edit.insert(start, b"".join(text + b"," + new_line for text in texts))
    old_line = unit.text[lines.start(start) : lines.end(start)]
    if width(old_line + on_one_line + b" ") > column_limit(unit):
        return Edit.insert(start, on_one_line + new_line)
    return Edit.insert(start, on_one_line + b" ")

"""Keeping the backslashes of a #define in their column when its lines change."""

import re
from collections import Counter

from migrate.core.edit import Edit
from migrate.core.lines import decode
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import Directive

_CONTINUATION = re.compile(rb"([ \t]*)\\(?:\r\n|\r|\n)")


def realigned(unit: CppUnit, define: Directive, edits: list[Edit]) -> list[Edit]:
    """`edits`, with padding added or removed on just the lines that they touch."""
    start = unit.lines.start(unit.tokens.starts[define.first])
    column = _backslash_column(unit, start, define.end)
    if column is None:
        return edits
    result = []
    line, touched = b"", False  # the output line so far
    position = start
    for edit in [*sorted(edits), None]:
        end = edit.start if edit else define.end
        for match in _CONTINUATION.finditer(unit.text, position, end):
            line += unit.text[position : match.start()]
            # Space before a backslash inside a string or comment is content.
            if touched and not unit.tokens.is_inside(match.end(1)):
                result.append(Edit(*match.span(1), _padding(line, column)))
            line, touched, position = b"", False, match.end()
        if edit is None:
            break
        line += unit.text[position:end]
        text, copied = b"", 0
        for match in _CONTINUATION.finditer(edit.text):
            piece, lead = edit.text[copied : match.start()], edit.text[: match.start()]
            in_comment = lead.rfind(b"/*") > lead.rfind(b"*/")
            padding = match[1] if in_comment else _padding(line + piece, column)
            text += piece + padding + edit.text[match.end(1) : match.end()]
            line, copied = b"", match.end()
        line += edit.text[copied:]
        result.append(edit._replace(text=text + edit.text[copied:]))
        touched, position = True, edit.end
    return _joined(result)


def _backslash_column(unit: CppUnit, start: int, end: int) -> int | None:
    """The column that the backslashes share, if the author aligned them."""
    matches = list(_CONTINUATION.finditer(unit.text, start, end))
    columns = Counter(_width(unit.lines.before(match.end(1))) for match in matches)
    if not columns:
        return None
    column, count = columns.most_common(1)[0]
    is_padded = any(match[1] not in (b"", b" ") for match in matches)
    return column if is_padded or count == len(matches) > 1 else None


def _joined(edits: list[Edit]) -> list[Edit]:
    """Merge an edit with padding that directly follows it, so that their order is fixed."""
    result = edits[:1]
    for edit in edits[1:]:
        if result[-1].end == edit.start:
            result[-1] = Edit(result[-1].start, edit.end, result[-1].text + edit.text)
        else:
            result.append(edit)
    return result


def _padding(line: bytes, column: int) -> bytes:
    return b" " * max(column - _width(line), 1)


def _width(text: bytes) -> int:
    return len(decode(text).expandtabs())

"""Keeping the backslashes of a #define in their column when its lines change."""

import re
from collections import Counter

from migrate.core.edit import Edit
from migrate.cpp.dispatch.editing.layout import width
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import Directive

_CONTINUATION = re.compile(rb"(?P<padding>[ \t]*)\\(?:\r\n|\r|\n)")
_TAB_SIZE = 8


def with_aligned_backslashes(
    unit: CppUnit, define: Directive | None, edits: list[Edit]
) -> list[Edit]:
    """Return the `edits` of a #define, with padding added or removed on just the lines they touch.

    They come back as they are outside a #define, and if its author did not align its backslashes.
    """
    if define is None:
        return edits
    start = unit.lines.start(unit.tokens.starts[define.first])
    column = _backslash_column(unit, start, define.end)
    if column is None:
        return edits
    aligner = _Aligner(unit, start, column)
    for edit in sorted(edits):
        aligner.pass_old_text(until=edit.start)
        aligner.pass_edit(edit)
    aligner.pass_old_text(until=define.end)
    return _merge_adjacent(aligner.edits)


def _backslash_column(unit: CppUnit, start: int, end: int) -> int | None:
    """Return the column of most backslashes between two offsets; None if they are not aligned."""
    continuations = list(_CONTINUATION.finditer(unit.text, start, end))
    if not continuations:
        return None
    columns: Counter[int] = Counter()
    for continuation in continuations:
        line = unit.lines.before(continuation.end("padding"))
        columns[width(line, _TAB_SIZE)] += 1
    column, _ = columns.most_common(1)[0]
    is_padded = any(continuation["padding"] not in (b"", b" ") for continuation in continuations)
    all_agree = len(continuations) > 1 and len(columns) == 1
    if is_padded or all_agree:
        return column
    return None


class _Aligner:
    """Walks through a #define as it will be, and pads the backslash of each line that changes."""

    def __init__(self, unit: CppUnit, start: int, column: int) -> None:
        self._unit = unit
        self._column = column
        self._position = start  # in the old text
        self._line = b""  # the current line of the new text, so far
        self._is_line_changed = False
        self.edits: list[Edit] = []

    def pass_old_text(self, until: int) -> None:
        """Move over text that stays, up to an offset, and add an edit where a line needs one."""
        text = self._unit.text
        for continuation in _CONTINUATION.finditer(text, self._position, until):
            padding_start, backslash = continuation.span("padding")
            self._line += text[self._position : padding_start]
            # Space before a backslash inside a string or comment is content.
            if self._is_line_changed and not self._unit.tokens.is_in_token_or_comment(backslash):
                self.edits.append(Edit(padding_start, backslash, self._padding()))
            self._line = b""
            self._is_line_changed = False
            self._position = continuation.end()
        self._line += text[self._position : until]

    def pass_edit(self, edit: Edit) -> None:
        """Add an edit, with the backslashes in its own text padded."""
        new_text = b""
        copied = 0
        for continuation in _CONTINUATION.finditer(edit.text):
            padding_start, backslash = continuation.span("padding")
            piece = edit.text[copied:padding_start]
            self._line += piece
            padding = self._padding()
            if _ends_inside_comment(edit.text[:padding_start]):
                padding = continuation["padding"]
            new_text += piece + padding + edit.text[backslash : continuation.end()]
            self._line = b""
            copied = continuation.end()
        rest = edit.text[copied:]
        self.edits.append(Edit(edit.start, edit.end, new_text + rest))
        self._line += rest
        self._is_line_changed = True
        self._position = edit.end

    def _padding(self) -> bytes:
        """Return the spaces that take the current line to the column, and at least one."""
        return b" " * max(self._column - width(self._line, _TAB_SIZE), 1)


def _ends_inside_comment(text: bytes) -> bool:
    return text.rfind(b"/*") > text.rfind(b"*/")


def _merge_adjacent(edits: list[Edit]) -> list[Edit]:
    """Merge an edit with padding that directly follows it, so that their order is fixed."""
    merged: list[Edit] = []
    for edit in edits:
        if merged and merged[-1].end == edit.start:
            previous = merged.pop()
            merged.append(Edit(previous.start, edit.end, previous.text + edit.text))
        else:
            merged.append(edit)
    return merged

"""Findings and changes in the protocol's terms.

migrate counts lines and characters from 1. The protocol counts from 0, and its columns are in the
units that the editor chose, such as those of UTF-16.
"""

import re
from difflib import SequenceMatcher
from operator import attrgetter
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.workspace import PositionCodec

from migrate.core.catalogue import text_file
from migrate.core.finding import Level
from migrate.core.lines import Position
from migrate.core.results import Diagnostic, FileError
from migrate.reports.wording import full_message

SERVER_NAME = "migrate"
_SEVERITIES = {
    Level.ERROR: types.DiagnosticSeverity.Error,
    Level.WARNING: types.DiagnosticSeverity.Warning,
    Level.NOTE: types.DiagnosticSeverity.Information,
}
_BYTE_ORDER_MARK = "\ufeff"
_LINE_AT_END = re.compile(r"\(line (\d+)\)$")  # as in `invalid Python: ... (line 3)`
_AFTER_LINE_BREAK = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")  # after LF, CRLF or a lone CR


class Translator:
    """Translates the findings in one text, and changes to it."""

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self._lines = _split_lines(text)
        self._codec = codec

    def diagnostic(self, diagnostic: Diagnostic) -> types.Diagnostic:
        rule_file = text_file(diagnostic.rule)
        return types.Diagnostic(
            range=types.Range(self._position(diagnostic.start), self._position(diagnostic.end)),
            message=full_message(diagnostic),
            severity=_SEVERITIES[diagnostic.level],
            code=diagnostic.rule,
            code_description=types.CodeDescription(rule_file.as_uri()),
            source=SERVER_NAME,
        )

    def error_diagnostic(self, error: FileError, path: Path) -> types.Diagnostic:
        """Say why this text, which is the file at `path`, was not checked."""
        index = 0
        if error.name == str(path):
            # A fault in the text itself is mild, since it is most often a half-typed line.
            level = Level.NOTE
            cause = error.message
            if match := _LINE_AT_END.search(error.message):
                index = min(int(match[1]), len(self._lines)) - 1
        else:
            level = Level.ERROR
            cause = f"{error.name}: {error.message}"
        return types.Diagnostic(
            range=types.Range(types.Position(index, 0), self._end_of_line(index)),
            message=f"Not checked: {cause}",
            severity=_SEVERITIES[level],
            source=SERVER_NAME,
        )

    def edits_to(self, new_text: str) -> list[types.TextEdit]:
        """Return edits of only the lines that differ, so that the cursor, marks and folds stay."""
        new_lines = _split_lines(new_text)
        matcher = SequenceMatcher(None, self._lines, new_lines)
        edits = []
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if tag != "equal":
                replaced = types.Range(self._start_of_line(old_start), self._start_of_line(old_end))
                edits.append(types.TextEdit(replaced, "".join(new_lines[new_start:new_end])))
        return edits

    def _position(self, position: Position) -> types.Position:
        index = position.line - 1
        line = self._lines[index]
        characters_before = position.column - 1
        if index == 0 and line.startswith(_BYTE_ORDER_MARK):
            characters_before += 1  # the editor counts the mark, and migrate does not
        return types.Position(index, self._codec.client_num_units(line[:characters_before]))

    def _start_of_line(self, index: int) -> types.Position:
        """Return where a line starts. The one after the last starts at the end of the text."""
        if index < len(self._lines):
            return types.Position(index, 0)
        return self._end_of_line(index - 1)

    def _end_of_line(self, index: int) -> types.Position:
        line = self._lines[index].rstrip("\r\n")
        return types.Position(index, self._codec.client_num_units(line))


def client_capability(capabilities: types.ClientCapabilities, dotted_name: str) -> Any:
    """Return what the editor says that it supports under that name, or else an empty tuple."""
    try:
        return attrgetter(dotted_name)(capabilities) or ()
    except AttributeError:  # it left out one of the sections on the way
        return ()


def ranges_touch(first: types.Range, second: types.Range) -> bool:
    """Tell whether two ranges overlap, or one ends where the other starts."""
    return first.start <= second.end and second.start <= first.end


def _split_lines(text: str) -> list[str]:
    """Split a text into lines that keep their breaks. The last has none, and so may be empty.

    `str.splitlines` would also break at a form feed.
    """
    return _AFTER_LINE_BREAK.split(text)

"""Findings and changes in the protocol's terms."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from operator import attrgetter
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.workspace import PositionCodec

from migrate.core.catalogue import RULES_FOLDER
from migrate.core.finding import Level
from migrate.core.lines import Position
from migrate.core.results import Diagnostic, FileError
from migrate.reports.messages import full_message

SOURCE = "migrate"
_SEVERITIES = {
    Level.ERROR: types.DiagnosticSeverity.Error,
    Level.WARNING: types.DiagnosticSeverity.Warning,
    Level.NOTE: types.DiagnosticSeverity.Information,
}
_BOM = "\ufeff"


class Text:
    """A text, with positions in the units that the client chose."""

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self._lines, self._codec = _lines_of(text), codec

    def diagnostic(self, found: Diagnostic) -> types.Diagnostic:
        rule_text = RULES_FOLDER / f"{found.rule}.toml"
        return types.Diagnostic(
            range=types.Range(self._position(found.start), self._position(found.end)),
            message=full_message(found),
            severity=_SEVERITIES[found.level],
            code=found.rule,
            code_description=types.CodeDescription(rule_text.as_uri()),
            source=SOURCE,
        )

    def not_checked(self, error: FileError, path: Path) -> types.Diagnostic:
        """Mild if it is the text's own fault, since that is most often a half-typed line."""
        is_own = error.name == str(path)
        named = re.search(r"\(line (\d+)\)$", error.message) if is_own else None
        line = min(int(named[1]), len(self._lines)) if named else 1
        return types.Diagnostic(
            range=types.Range(types.Position(line - 1, 0), self._end_of(line - 1)),
            message=f"Not checked: {'' if is_own else f'{error.name}: '}{error.message}",
            severity=_SEVERITIES[Level.NOTE if is_own else Level.ERROR],
            source=SOURCE,
        )

    def edits_to(self, text: str) -> Iterator[types.TextEdit]:
        """Only the lines that differ, so that the cursor, marks and folds stay."""
        new = _lines_of(text)
        for tag, start, end, first, last in SequenceMatcher(None, self._lines, new).get_opcodes():
            if tag != "equal":
                replaced = types.Range(self._start_of(start), self._start_of(end))
                yield types.TextEdit(replaced, "".join(new[first:last]))

    def _position(self, position: Position) -> types.Position:
        line = self._lines[position.line - 1]
        before = line[: position.column - 1 + (position.line == 1 and line.startswith(_BOM))]
        return types.Position(position.line - 1, self._codec.client_num_units(before))

    def _start_of(self, line: int) -> types.Position:
        return types.Position(line, 0) if line < len(self._lines) else self._end_of(line - 1)

    def _end_of(self, line: int) -> types.Position:
        return types.Position(line, self._codec.client_num_units(self._lines[line].rstrip("\r\n")))


def support_for(capabilities: types.ClientCapabilities, dotted: str) -> Any:
    """What the client said there, or an empty tuple."""
    try:
        return attrgetter(dotted)(capabilities) or ()
    except AttributeError:
        return ()


def touches(first: types.Range, second: types.Range) -> bool:
    return first.start <= second.end and second.start <= first.end


def _lines_of(text: str) -> list[str]:
    """The last has no line break. `str.splitlines` would also break at a form feed."""
    return re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)

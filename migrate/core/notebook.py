"""A notebook's code cells as one text, with a map back to the bytes of its JSON."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from migrate.core.edit import Edit, Span
from migrate.core.errors import MigrateError
from migrate.core.lines import Lines, Position
from migrate.core.results import Excerpt
from migrate.core.source import EmbeddedCode, Source

_CELL_TYPES = ("code", "markdown", "raw", "heading")
# A string or a punctuation mark of JSON. Numbers, true, false and null are passed over.
_JSON_TOKEN = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[][{},:]', re.DOTALL)
_STRING_PIECE = re.compile(
    rb"""
      [^\\]+                                     # text without escapes
    | \\u[dD][89abAB]\w\w \\u[dD][c-fC-F]\w\w    # a surrogate pair, which is one character
    | \\u\w{4}
    | \\.
    """,
    re.VERBOSE | re.DOTALL,
)

# The keys, with their quotes, and the indexes that lead to a value. None is a key still to come.
_JsonPath = list[bytes | int | None]


class Notebook(Source):
    """The Python cells of a notebook, each followed by a line break."""

    def __init__(self, host: bytes) -> None:
        self._embedded = EmbeddedCode()
        self._cell_spans: list[Span] = []
        self._cell_numbers: list[int] = []  # as people count them: from 1, over all kinds of cell
        python_cells = _python_cell_indexes(host)
        for index, strings in _source_strings_by_cell(host).items():
            if index in python_cells:
                self._cell_spans.append(self._append_cell(host, strings))
                self._cell_numbers.append(index + 1)
        self.cells = self._cell_spans
        super().__init__(host, bytes(self._embedded.code))

    def host_edit(self, edit: Edit) -> Edit:
        """Translate an edit of the code into one of the JSON. It never runs past its cell."""
        cell = self._cell_spans[self._cell_index(edit.start)]
        start = self._embedded.host_offset(edit.start)
        end = self._embedded.host_offset(min(edit.end, cell.end))
        quoted = json.dumps(edit.text.decode(), ensure_ascii=False)
        return Edit(start, end, quoted[1:-1].encode())

    def host_range(self, span: Span) -> tuple[Position, Position]:
        """Return where a span of the code starts and ends in the JSON."""
        start = self._embedded.host_offset(span.start)
        end = self._embedded.host_offset(span.end)
        return self._host_lines.position(start), self._host_lines.position(end)

    def excerpt(self, span: Span) -> Excerpt:
        """Return the first line of a span of the code, with lines counted within its cell."""
        excerpt = super().excerpt(span)
        index = self._cell_index(span.start)
        lines_above_cell = self.lines.number(self._cell_spans[index].start) - 1
        start = Position(excerpt.start.line - lines_above_cell, excerpt.start.column)
        return excerpt._replace(start=start, cell=self._cell_numbers[index])

    @cached_property
    def _host_lines(self) -> Lines:
        return Lines(self.host)

    def _append_cell(self, host: bytes, strings: list[Span]) -> Span:
        """Add the text of a cell's JSON strings to the code, and return where it went."""
        start = len(self._embedded.code)
        for string in strings:
            for piece in _STRING_PIECE.finditer(host, string.start + 1, string.end - 1):
                self._embedded.append(_unescape(piece[0]), piece.start())
        end = len(self._embedded.code)
        # The line break after the cell maps to its closing quote, so that an edit can end the cell.
        self._embedded.append(b"\n", strings[-1].end - 1)
        return Span(start, end)

    def _cell_index(self, offset: int) -> int:
        """Return the index, among the Python cells, of the one that has this offset of the code."""
        return bisect_right(self._cell_spans, offset, key=lambda cell: cell.start) - 1


def _unescape(piece: bytes) -> bytes:
    """Return the character that a JSON escape stands for, or any other text as it is."""
    if not piece.startswith(b"\\"):
        return piece
    character: str = json.loads(b'"' + piece + b'"')
    return character.encode("utf-8", "replace")


def _python_cell_indexes(host: bytes) -> set[int]:
    """Return the indexes of the cells with Python code. Raise MigrateError for a bad notebook."""
    try:
        notebook = json.loads(host)
    except (ValueError, RecursionError) as error:
        raise MigrateError(f"not a valid notebook: {error}") from None
    cells = _lookup(notebook, "cells")
    if not isinstance(cells, list):
        raise MigrateError("not a notebook in format 4: it has no list of cells")
    if _is_in_another_language(notebook):
        return set()
    indexes = set()
    for index, cell in enumerate(cells):
        cell_type = _lookup(cell, "cell_type")
        if cell_type not in _CELL_TYPES:
            raise MigrateError(f"not a valid notebook: cell {index + 1} has no known cell_type")
        if cell_type == "code":
            indexes.add(index)
    return indexes


def _is_in_another_language(notebook: Any) -> bool:
    """Tell whether the notebook's metadata names a language other than Python."""
    language = _lookup(notebook, "metadata", "language_info", "name")
    if not language:
        language = _lookup(notebook, "metadata", "kernelspec", "language")
    return bool(language) and "python" not in str(language).lower()


def _lookup(value: Any, *keys: str) -> Any:
    """Follow keys into nested JSON objects. Return None if one is missing."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def _source_strings_by_cell(host: bytes) -> dict[int, list[Span]]:
    """Locate the JSON strings of each cell's `source`, which is one string or a list of them."""
    strings: dict[int, list[Span]] = {}
    for path, span in _string_values(host):
        match path:
            case [b'"cells"', int(cell), b'"source"'] | [b'"cells"', int(cell), b'"source"', int()]:
                strings.setdefault(cell, []).append(span)
    return strings


def _string_values(host: bytes) -> Iterator[tuple[_JsonPath, Span]]:
    """Yield the path and the span of each string value in valid JSON. `json` gives no offsets."""
    path: _JsonPath = []
    for token in _JSON_TOKEN.finditer(host):
        first_byte = host[token.start() : token.start() + 1]  # the whole token may be an image
        if first_byte == b'"':
            if path[-1] is None:
                path[-1] = token[0]
            else:
                yield path, Span(*token.span())
        elif first_byte == b",":
            if isinstance(path[-1], int):
                path[-1] += 1
            else:
                path[-1] = None
        elif first_byte == b"[":
            path.append(0)
        elif first_byte == b"{":
            path.append(None)
        elif first_byte in b"]}":
            path.pop()

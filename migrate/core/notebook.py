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
from migrate.core.source import Source

_CELL_TYPES = ("code", "markdown", "raw", "heading")
_TOKEN = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[][{},:]', re.DOTALL)
_RUN = re.compile(
    rb"[^\\]+|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.",
    re.DOTALL,
)


class Notebook(Source):
    def __init__(self, host: bytes) -> None:
        self._code_starts: list[int] = []  # where each run of text or escape starts in the code,
        self._host_starts: list[int] = []  # and where it starts in the JSON
        self._numbers: list[int] = []
        cells = []
        code = bytearray()
        wanted = _python_cells(host)
        for index, strings in _source_strings(host).items():
            if index not in wanted:
                continue
            start = len(code)
            for string in strings:
                for run in _RUN.finditer(host, string.start + 1, string.end - 1):
                    self._mark(len(code), run.start())
                    code += _unescape(run[0])
            # The separator maps to the closing quote, so that an edit can end the cell.
            self._mark(len(code), strings[-1].end - 1)
            cells.append(Span(start, len(code)))
            self._numbers.append(index + 1)
            code += b"\n"
        self.cells = self._cells = cells
        super().__init__(host, bytes(code))

    def host_edit(self, edit: Edit) -> Edit:
        cell = self._cells[self._cell_index(edit.start)]
        text = json.dumps(edit.text.decode(), ensure_ascii=False)[1:-1].encode()
        end = min(edit.end, cell.end)
        return Edit(self._host_offset(edit.start), self._host_offset(end), text)

    def host_range(self, span: Span) -> tuple[Position, Position]:
        start, end = (self._host_lines.position(self._host_offset(offset)) for offset in span)
        return start, end

    def excerpt(self, span: Span) -> Excerpt:
        whole = super().excerpt(span)
        index = self._cell_index(span.start)
        line = whole.start.line - self.lines.number(self._cells[index].start) + 1
        return whole._replace(start=Position(line, whole.start.column), cell=self._numbers[index])

    @cached_property
    def _host_lines(self) -> Lines:
        return Lines(self.host)

    def _mark(self, code_offset: int, host_offset: int) -> None:
        self._code_starts.append(code_offset)
        self._host_starts.append(host_offset)

    def _cell_index(self, offset: int) -> int:
        return bisect_right(self._cells, offset, key=lambda cell: cell.start) - 1

    def _host_offset(self, offset: int) -> int:
        run = bisect_right(self._code_starts, offset) - 1
        return self._host_starts[run] + offset - self._code_starts[run]


def _unescape(run: bytes) -> bytes:
    if not run.startswith(b"\\"):
        return run
    character: str = json.loads(b'"' + run + b'"')
    return character.encode("utf-8", "replace")


def _python_cells(host: bytes) -> set[int]:
    try:
        notebook = json.loads(host)
    except (ValueError, RecursionError) as error:
        raise MigrateError(f"not a valid notebook: {error}") from None
    cells = _lookup(notebook, "cells")
    if not isinstance(cells, list):
        raise MigrateError("not a notebook in format 4: it has no list of cells")
    metadata = _lookup(notebook, "metadata")
    language = _lookup(metadata, "language_info", "name") or _lookup(
        metadata, "kernelspec", "language"
    )
    if language and "python" not in str(language).lower():
        return set()
    kinds = [_lookup(cell, "cell_type") for cell in cells]
    for number, kind in enumerate(kinds, 1):
        if kind not in _CELL_TYPES:
            raise MigrateError(f"not a valid notebook: cell {number} has no known cell_type")
    return {index for index, kind in enumerate(kinds) if kind == "code"}


def _lookup(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _source_strings(host: bytes) -> dict[int, list[Span]]:
    """The string literals of each cell's `source`, which is one string or a list of them."""
    found: dict[int, list[Span]] = {}
    for path, span in _string_values(host):
        match path:
            case [b'"cells"', int(cell), b'"source"'] | [b'"cells"', int(cell), b'"source"', int()]:
                found.setdefault(cell, []).append(span)
    return found


def _string_values(host: bytes) -> Iterator[tuple[list[bytes | int | None], Span]]:
    """Each string value of valid JSON with its path. `json` itself gives no offsets."""
    path: list[bytes | int | None] = []  # None stands for a key that is still to come
    for token in _TOKEN.finditer(host):
        mark = host[token.start() : token.start() + 1]
        if mark in b"[{":
            path.append(0 if mark == b"[" else None)
        elif mark in b"]}":
            path.pop()
        elif mark == b",":
            path[-1] = path[-1] + 1 if isinstance(path[-1], int) else None
        elif mark == b'"' and path[-1] is None:
            path[-1] = token[0]
        elif mark == b'"':
            yield path, Span(*token.span())

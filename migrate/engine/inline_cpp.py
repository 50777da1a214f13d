"""C++ in a Python string literal, with a map back to the bytes of that literal."""

import ast
import re
from bisect import bisect_right
from pathlib import Path

from migrate.core.edit import Edit, Span
from migrate.core.lines import Position
from migrate.core.results import Excerpt
from migrate.core.source import Source, UneditableStringError
from migrate.engine.languages import FileKind
from migrate.project.context import Context
from migrate.py.build.inline_sources import Literal, inline_sources
from migrate.py.model.unit import PyUnit

_RUN = re.compile(
    rb"[^\\]+|\\(?:\r\n|[0-7]{1,3}|x\w\w|u\w{4}|U\w{8}|N\{[^}]*\}|[\n\r\\'\"abfnrtv])|\\", re.DOTALL
)


class InlineCpp(Source):
    def __init__(self, outer: Source, literal: Literal) -> None:
        self._outer, self._literal = outer, literal
        self._code_starts: list[int] = []
        self._outer_starts: list[int] = []
        start, end = literal.content
        runs = [re.compile(rb".+", re.DOTALL), _RUN][not literal.is_raw].finditer(
            outer.code, start, end
        )
        code = bytearray()
        for run in runs:
            self._code_starts.append(len(code))
            self._outer_starts.append(run.start())
            is_escape = not literal.is_raw and run[0].startswith(b"\\") and len(run[0]) > 1
            code += (
                ast.literal_eval(f'"{run[0].decode()}"').encode("utf-8", "replace")
                if is_escape
                else run[0]
            )
        self._code_starts.append(len(code))
        self._outer_starts.append(end)
        super().__init__(outer.host, bytes(code))

    def host_edit(self, edit: Edit) -> Edit:
        literal, text = self._literal, edit.text
        has_real_lines = (
            len(literal.quote) == 3 and b"\n" in self._outer.code[slice(*literal.content)]
        )
        if not literal.is_raw:
            text = text.replace(b"\\", b"\\\\").replace(literal.quote, b"\\" + literal.quote)
            text = text if has_real_lines else text.replace(b"\r", b"\\r").replace(b"\n", b"\\n")
        elif literal.quote in text or (len(literal.quote) == 1 and b"\n" in text):
            raise UneditableStringError("a raw string on one line cannot hold the fix")
        return self._outer.host_edit(Edit(*self._in_outer(Span(edit.start, edit.end)), text))

    def host_range(self, span: Span) -> tuple[Position, Position]:
        return self._outer.host_range(self._in_outer(span))

    def excerpt(self, span: Span) -> Excerpt:
        return self._outer.excerpt(self._in_outer(span))

    def _in_outer(self, span: Span) -> Span:
        runs = [bisect_right(self._code_starts, offset) - 1 for offset in span]
        return Span(
            *(
                self._outer_starts[run] + at - self._code_starts[run]
                for run, at in zip(runs, span, strict=True)
            )
        )


def inline_cpp(host: FileKind, data: bytes) -> list[InlineCpp]:
    """Each C++ literal in a Python file or notebook."""
    outer = host.extract(host.decode(data).text)
    return [InlineCpp(outer, literal) for literal in _literals(outer)]


def _literals(source: Source) -> list[Literal]:
    unit = PyUnit(source.code, Context(Path()), source.cells)
    literals = sorted(found for found in inline_sources(unit) if isinstance(found, Literal))
    unit.release()
    return literals

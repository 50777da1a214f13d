"""C++ in a Python string literal, with a map back to the bytes of that literal."""

import ast
import re
from pathlib import Path

from migrate.core.edit import Edit, Span
from migrate.core.lines import Position
from migrate.core.results import Excerpt
from migrate.core.source import EmbeddedCode, Source, UneditableStringError
from migrate.engine.languages import FileKind
from migrate.project.context import Context
from migrate.py.build.inline_sources import SourceLiteral, inline_sources
from migrate.py.model.unit import PyUnit

_STRING_PIECE = re.compile(
    rb"""
      [^\\]+
    | (?P<escape> \\ (?: \r\n | [0-7]{1,3} | x\w\w | u\w{4} | U\w{8} | N\{[^}]*\}
                       | [\n\r\\'"abfnrtv] ) )
    | \\  # a backslash that starts no escape stands for itself
    """,
    re.VERBOSE,
)


class InlineCpp(Source):
    """The value of one literal in the code `python`, which may itself lie in a notebook."""

    def __init__(self, python: Source, literal: SourceLiteral) -> None:
        self._python = python
        self._literal = literal
        self._embedded = _read_literal(python.code, literal)
        super().__init__(python.host, bytes(self._embedded.code))

    def host_edit(self, edit: Edit) -> Edit:
        """Translate an edit of the C++ into one of the whole file, with the escapes it needs."""
        text = self._escape(edit.text)
        start, end = self._span_in_python(Span(edit.start, edit.end))
        return self._python.host_edit(Edit(start, end, text))

    def host_range(self, span: Span) -> tuple[Position, Position]:
        """Return where a span of the C++ starts and ends in the whole file."""
        return self._python.host_range(self._span_in_python(span))

    def excerpt(self, span: Span) -> Excerpt:
        """Return the line of Python on which a span of the C++ starts."""
        return self._python.excerpt(self._span_in_python(span))

    def _span_in_python(self, span: Span) -> Span:
        return Span(self._embedded.host_offset(span.start), self._embedded.host_offset(span.end))

    def _escape(self, text: bytes) -> bytes:
        """Spell C++ as it must stand in this literal, or raise UneditableStringError."""
        quote = self._literal.quote
        is_triple_quoted = len(quote) == 3
        if self._literal.is_raw:
            if quote in text or (b"\n" in text and not is_triple_quoted):
                raise UneditableStringError("a raw string on one line cannot hold the fix")
            return text
        text = text.replace(b"\\", b"\\\\").replace(quote, b"\\" + quote)
        start, end = self._literal.content
        has_real_line_breaks = is_triple_quoted and b"\n" in self._python.code[start:end]
        if has_real_line_breaks:
            return text
        return text.replace(b"\r", b"\\r").replace(b"\n", b"\\n")


def find_inline_cpp(kind: FileKind, data: bytes) -> list[InlineCpp]:
    """Return each literal with a whole C++ source in a Python file or notebook, in order."""
    python = kind.extract(kind.decode(data).text)
    unit = PyUnit(python.code, Context(Path()), python.cells)
    literals = [source for source in inline_sources(unit) if isinstance(source, SourceLiteral)]
    unit.release()
    return [InlineCpp(python, literal) for literal in sorted(literals)]


def _read_literal(python_code: bytes, literal: SourceLiteral) -> EmbeddedCode:
    """Work out the literal's value, and where each piece of it is written in `python_code`."""
    start, end = literal.content
    embedded = EmbeddedCode()
    if literal.is_raw:
        embedded.append(python_code[start:end], start)
    else:
        for piece in _STRING_PIECE.finditer(python_code, start, end):
            text = piece[0]
            if piece["escape"]:
                text = ast.literal_eval(f'"{text.decode()}"').encode("utf-8", "replace")
            embedded.append(text, piece.start())
    embedded.append(b"", end)  # so that the end of the code maps to the closing quote
    return embedded

"""Masks that make syntax newer than this interpreter readable to its `ast`.

libcst knows the newest grammar. A mask is older syntax that takes the place of newer. It is as long
as the text under it, so every offset stays true.

This module runs as a child process: text on standard input, JSON on standard output.
"""

import ast
import json
import sys

import libcst as cst
from libcst.metadata import CodePosition, MetadataWrapper, PositionProvider

from migrate.core.edit import Span
from migrate.core.lines import Lines
from migrate.py.syntax.parsing import as_string

_STRINGS = (cst.ConcatenatedString, cst.FormattedString, cst.TemplatedString)


class _Masker(cst.CSTVisitor):
    """Collects the masks of one module."""

    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.lines = Lines(text)
        self.masks: list[tuple[int, int, str]] = []  # the start, the end and the new text
        self.strings: list[Span] = []  # those that are masked, and so hidden from the rules

    def on_visit(self, node: cst.CSTNode) -> bool:
        """Mask a node if it is newer syntax, and tell whether to visit its children."""
        if isinstance(node, _STRINGS):
            self._mask_string_if_unreadable(node)
            return False
        kind = type(node).__name__  # libcst 1.8, the last for Intel Macs, lacks the newest classes
        match node:
            case cst.TypeParameters():  # `def f[T]()` becomes `def f   ()`
                self._mask(Span(self._span(node.lbracket).start, self._span(node.rbracket).end))
                return False
            case cst.TypeAlias():  # `type A = int` becomes `type.A = int`
                self._mask(Span(self._span(node).start, self._span(node.name).start), "type.")
            case _ if kind == "LazyImport":
                self._mask_lazy(node, keyword="import")
            case _ if kind == "LazyImportFrom":
                self._mask_lazy(node, keyword="from")
            case cst.ExceptHandler() | cst.ExceptStarHandler():
                if isinstance(node.type, cst.Tuple) and not node.type.lpar:
                    self._mask_commas(node.type)
            case cst.BaseSimpleComp(elt=cst.StarredElement() as starred):  # [*a for a in b]
                self._mask_next(b"*", self._span(starred).start)
            case _ if kind == "StarredDictComp":  # {**a for a in b}
                self._mask_next(b"**", self._span(node).start)
        return True

    def _mask_string_if_unreadable(self, node: cst.CSTNode) -> None:
        """Put an empty string over one that this interpreter cannot parse."""
        span = self._span(node)
        try:
            ast.parse(as_string(b"(%s)" % self.text[span.start : span.end]))
        except SyntaxError:
            self._mask(span, '""')
            self.strings.append(span)

    def _mask_lazy(self, statement: cst.CSTNode, keyword: str) -> None:
        """Turn `lazy import a` into `import a`. `keyword` is the one that follows `lazy`."""
        start = self._span(statement).start
        end = self.text.index(keyword.encode(), start) + len(keyword)
        self._mask(Span(start, end), keyword)

    def _mask_commas(self, exceptions: cst.Tuple) -> None:
        """Turn `except A, B:` into `except A| B:`, as there is no room for parentheses."""
        for element in exceptions.elements:
            if isinstance(element.comma, cst.Comma):
                replacement = "" if element is exceptions.elements[-1] else "|"
                self._mask_next(b",", self._span(element.value).end, replacement)

    def _mask_next(self, token: bytes, offset: int, replacement: str = "") -> None:
        """Mask the first `token` from `offset` on."""
        start = self.text.index(token, offset)
        self._mask(Span(start, start + len(token)), replacement)

    def _mask(self, span: Span, replacement: str = "") -> None:
        """Put `replacement` over a span, filled up with spaces."""
        self.masks.append((span.start, span.end, replacement.ljust(span.end - span.start)))

    def _span(self, node: cst.CSTNode) -> Span:
        extent = self.get_metadata(PositionProvider, node)
        return Span(self._offset(extent.start), self._offset(extent.end))

    def _offset(self, position: CodePosition) -> int:
        """Return the byte offset for one of libcst's positions, which count characters."""
        start = self.lines.starts[position.line - 1]
        return start + len(self.lines.line_text(start)[: position.column].encode())


def main() -> None:
    """Write the masks for the text on standard input, and the strings that they hide whole."""
    sys.setrecursionlimit(20_000)
    text = sys.stdin.buffer.read()
    masker = _Masker(text)
    MetadataWrapper(cst.parse_module(as_string(text)), unsafe_skip_copy=True).visit(masker)
    json.dump({"masks": masker.masks, "strings": masker.strings}, sys.stdout)

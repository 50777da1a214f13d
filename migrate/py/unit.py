"""One Python module or notebook, as its rules see it."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from migrate.core.edit import Span
from migrate.core.lines import Lines
from migrate.core.results import Survey
from migrate.core.settings import Context
from migrate.py.ipython import parse_cells
from migrate.py.names import Names
from migrate.py.parsing import as_string, parse
from migrate.py.reaching import Reaching

Node = TypeVar("Node", bound=ast.AST)
Located = ast.expr | ast.stmt | ast.keyword | ast.alias


class PyUnit:
    def __init__(self, text: bytes, context: Context, cells: Sequence[Span] | None = None) -> None:
        self.text = text
        self.context = context
        self.is_notebook = cells is not None
        parsed = parse(text) if cells is None else parse_cells(text, cells)
        self.tree, self.hidden = parsed.tree, parsed.hidden
        self._parsed_text = parsed.text
        self._tree_line_starts = Lines(parsed.text).starts  # a mask can cover a line break

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @cached_property
    def names(self) -> Names:
        return Names(self.tree)

    @cached_property
    def reaching(self) -> Reaching:
        return Reaching(self.names)

    def nodes(self, kind: type[Node]) -> Iterator[Node]:
        return (node for node in self.names.scope_of if isinstance(node, kind))

    def span(self, node: Located) -> Span:
        starts = self._tree_line_starts
        start = starts[min(node.lineno, len(starts)) - 1] + node.col_offset
        end = starts[min(node.end_lineno or 1, len(starts)) - 1] + (node.end_col_offset or 0)
        return Span(start, end)

    def source(self, node: Located) -> bytes:
        start, end = self.span(node)
        return self.text[start:end]

    def is_hidden(self, name: str) -> bool:
        """Whether `name` occurs in text that the tree does not cover, such as a magic."""
        word = re.compile(rb"\b%s\b" % re.escape(name.encode()))
        return any(word.search(self.text, *each.span) for each in self.hidden)

    @cached_property
    def comments(self) -> list[Span]:
        if b"#" not in self._parsed_text:
            return []
        text = as_string(self._parsed_text)
        spans = []
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.COMMENT:
                line = self._tree_line_starts[token.start[0] - 1]
                start = self.lines.end(line) - len(token.string.rstrip("\r").encode())
                spans.append(Span(start, self.lines.end(line)))
        return spans

    def survey(self) -> Survey:
        callees = (self.names.qualified(call.func) or "" for call in self.nodes(ast.Call))
        return Survey({"private-foreach": sum(n.startswith("torch.foreach.") for n in callees)})

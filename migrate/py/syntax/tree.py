"""A parsed module, walked once: each node's parent and place, and the nodes of each kind."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, TypeVar

from migrate.core.edit import Span
from migrate.core.lines import Lines
from migrate.py.syntax.comments import comments_in
from migrate.py.syntax.ipython import parse_cells
from migrate.py.syntax.parsing import parse

Node = TypeVar("Node", bound=ast.AST)
Located = ast.expr | ast.stmt | ast.keyword | ast.alias
Function = ast.FunctionDef | ast.AsyncFunctionDef
Import = ast.Import | ast.ImportFrom

_NOT_WALKED = {"ctx", "op", "ops", "id", "attr", "arg", "asname", "type_comment"}
_CHILD_FIELDS = {
    kind: tuple(field for field in kind._fields if field not in _NOT_WALKED)
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST) and kind is not ast.Constant
}


class Tree:
    """Nothing here recurses, so a very long expression cannot overflow the stack."""

    def __init__(self, text: bytes, cells: Sequence[Span] | None = None) -> None:
        parsed = parse(text) if cells is None else parse_cells(text, cells)
        self.text, self.cells, self.is_notebook = text, cells, cells is not None
        self.root, self.hidden, self._parsed_text = parsed.tree, parsed.hidden, parsed.text
        self.parent: dict[ast.AST, ast.AST] = {}
        self._by_kind: dict[type, list[Any]] = defaultdict(list)
        self._places: dict[ast.AST, tuple[list[ast.stmt], int]] = {}
        self._walk()

    def nodes(self, kind: type[Node]) -> Sequence[Node]:
        """The nodes of exactly that class, outer before inner."""
        return self._by_kind[kind]

    def ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each ancestor, innermost first, with its child that leads to `node`."""
        while node is not self.root:
            yield self.parent[node], node
            node = self.parent[node]

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        return (parent for parent, _ in self.ancestors(node))

    def is_within(self, node: ast.AST, ancestor: ast.AST) -> bool:
        return node is ancestor or ancestor in self.around(node)

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(up for up in (node, *self.around(node)) if isinstance(up, ast.stmt))

    def place_of(self, statement: ast.stmt) -> tuple[list[ast.stmt], int]:
        """The block that holds `statement`, and its index there."""
        if statement not in self._places:
            for field in ("body", "orelse", "finalbody"):
                block: list[ast.stmt] = getattr(self.parent[statement], field, [])
                self._places.update((member, (block, at)) for at, member in enumerate(block))
        return self._places[statement]

    def block_of(self, node: ast.AST) -> list[ast.stmt] | None:
        return self.place_of(node)[0] if isinstance(node, ast.stmt) else None

    def outermost(self, node: ast.expr) -> ast.expr:
        """The `a.b.c` around `a`."""
        while isinstance(parent := self.parent[node], ast.Attribute):
            node = parent
        return node

    def call_of(self, node: ast.AST) -> ast.Call | None:
        parent = self.parent[node]
        return parent if isinstance(parent, ast.Call) and parent.func is node else None

    def span(self, node: Located) -> Span:
        starts = self._line_starts
        start = starts[min(node.lineno, len(starts)) - 1] + node.col_offset
        end = starts[min(node.end_lineno or 1, len(starts)) - 1] + (node.end_col_offset or 0)
        return Span(start, end)

    def source(self, node: Located) -> bytes:
        return self.text[slice(*self.span(node))]

    def is_printed_verbatim(self, node: ast.expr) -> bool:
        """Whether it is in `f"{x=}"`, which parses as the constant `x=` and an ordinary field."""
        written = re.escape(dotted(node)) + (r"\W*\(" if self.call_of(node) else r"\b")
        for parent, child in self.ancestors(node):
            if isinstance(parent, ast.JoinedStr) and isinstance(child, ast.FormattedValue):
                match parent.values[: parent.values.index(child)]:
                    case [*_, ast.Constant(value=str(text))]:
                        if re.search(rf"{written}.*=\s*$", text, re.DOTALL):
                            return True
        return False

    def is_hidden(self, name: str) -> bool:
        """Whether `name` occurs in text that the tree does not cover, such as a magic."""
        word = rb"\b%s\b" % re.escape(name.encode())
        return any(re.compile(word).search(self.text, *span) for span, _ in self.hidden)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @cached_property
    def comments(self) -> list[Span]:
        return comments_in(self._parsed_text)

    @cached_property
    def strings(self) -> list[tuple[str, ast.Constant]]:
        constants = self.nodes(ast.Constant)
        return [(node.value, node) for node in constants if isinstance(node.value, str)]

    @cached_property
    def _line_starts(self) -> list[int]:
        """The tree's own, since a mask can cover a line break."""
        return (self.lines if self._parsed_text is self.text else Lines(self._parsed_text)).starts

    def _walk(self) -> None:
        parent, by_kind, fields_of = self.parent, self._by_kind, _CHILD_FIELDS.get
        pending: list[Any] = [self.root]
        for node in pending:
            by_kind[type(node)].append(node)
            for field in fields_of(type(node), ()):
                if type(value := getattr(node, field)) is list:
                    pending += value
                    for child in value:
                        parent[child] = node
                elif value is not None:
                    pending.append(value)
                    parent[value] = node


def position(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def root_of(node: ast.expr) -> ast.expr:
    """The `a` of `a.b.c`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return node


def dotted(node: ast.expr) -> str:
    """`a.b.c` as it is written. It starts with a dot if `a` is not a plain name."""
    return getattr(root_of(node), "id", "") + members(node)


def members(node: ast.expr) -> str:
    """The `.b.c` of `a.b.c`."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join(["", *reversed(parts)])


def last_name(node: ast.expr) -> str:
    """The `c` of `a.b.c`, or nothing if it is no name."""
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def identifiers(tree: ast.AST) -> set[str]:
    named = (node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute))
    return {last_name(node) for node in named}


def is_under(name: str, prefix: str) -> bool:
    return name == prefix or name.startswith(f"{prefix}.")


def prefixes(name: str) -> list[str]:
    """`a`, `a.b` and `a.b.c`."""
    return list(accumulate(name.split("."), "{}.{}".format))

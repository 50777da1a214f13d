"""A parsed module, walked once: each node's parent and place, and the nodes of each kind."""

import ast
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

from migrate.core.edit import Span
from migrate.core.lines import Lines
from migrate.py.syntax.comments import comments_in
from migrate.py.syntax.ipython import parse_cells
from migrate.py.syntax.parsing import parse

Node = TypeVar("Node", bound=ast.AST)
Located = ast.expr | ast.stmt | ast.keyword | ast.alias | ast.arg
Function = ast.FunctionDef | ast.AsyncFunctionDef
Import = ast.Import | ast.ImportFrom

# These fields hold no nodes, or only nodes that are shared and say nothing, such as ast.Load.
_NOT_WALKED = {"ctx", "op", "ops", "id", "attr", "arg", "asname", "type_comment"}


def _fields_to_walk() -> dict[type, tuple[str, ...]]:
    """Return, for each class of node, the fields that may hold its children."""
    fields: dict[type, tuple[str, ...]] = {}
    for kind in vars(ast).values():
        if isinstance(kind, type) and issubclass(kind, ast.AST) and kind is not ast.Constant:
            fields[kind] = tuple(field for field in kind._fields if field not in _NOT_WALKED)
    return fields


_CHILD_FIELDS = _fields_to_walk()


class Tree:
    """The syntax tree of a module, or of a notebook's cells taken as one module.

    Nothing here recurses, so a very long expression cannot overflow the stack.
    """

    def __init__(self, text: bytes, cells: Sequence[Span] | None = None) -> None:
        parsed = parse(text) if cells is None else parse_cells(text, cells)
        self.text = text
        self.cells = cells
        self.is_notebook = cells is not None
        self.root = parsed.tree
        self.hidden = parsed.hidden  # the text that the tree does not cover, such as a magic
        self.parent: dict[ast.AST, ast.AST] = {}
        self._parsed_text = parsed.text
        self._by_kind: dict[type, list[Any]] = defaultdict(list)
        self._places: dict[ast.AST, tuple[list[ast.stmt], int]] = {}
        self._walk()

    def nodes(self, kind: type[Node]) -> Sequence[Node]:
        """Return the nodes of exactly that class, outer before inner."""
        return self._by_kind[kind]

    def attributes_named(self, name: str) -> Sequence[ast.Attribute]:
        """Return each `owner.name` in the module, whatever its owner."""
        return self.attributes.get(name, ())

    def ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Yield each ancestor of `node`, innermost first, with its child that leads to `node`."""
        while node is not self.root:
            yield self.parent[node], node
            node = self.parent[node]

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """Yield each ancestor of `node`, innermost first."""
        while node is not self.root:
            node = self.parent[node]
            yield node

    def is_within(self, node: ast.AST, ancestor: ast.AST) -> bool:
        """Tell whether `node` is `ancestor` or lies inside it."""
        return node is ancestor or ancestor in self.around(node)

    def statement_of(self, node: ast.AST) -> ast.stmt:
        """Return the innermost statement that holds `node`, which may be `node` itself."""
        while not isinstance(node, ast.stmt):
            node = self.parent[node]
        return node

    def function_around(self, node: ast.AST) -> Function | None:
        """Return the innermost `def` that holds `node`, or None if there is none."""
        for ancestor in self.around(node):
            if isinstance(ancestor, Function):
                return ancestor
        return None

    def place_of(self, statement: ast.stmt) -> tuple[list[ast.stmt], int]:
        """Return the block that holds `statement`, and its index there."""
        if statement not in self._places:
            for field in ("body", "orelse", "finalbody"):
                block: list[ast.stmt] = getattr(self.parent[statement], field, [])
                for index, member in enumerate(block):
                    self._places[member] = (block, index)
        return self._places[statement]

    def block_of(self, node: ast.AST) -> list[ast.stmt] | None:
        """Return the block that holds `node`, or None if `node` is no statement."""
        if not isinstance(node, ast.stmt):
            return None
        return self.place_of(node)[0]

    def outermost(self, node: ast.expr) -> ast.expr:
        """Return the whole chain `a.b.c` that starts with the node `a`."""
        while isinstance(parent := self.parent[node], ast.Attribute):
            node = parent
        return node

    def call_of(self, node: ast.AST) -> ast.Call | None:
        """Return the call that has `node` as its callee, or None if `node` is not called."""
        parent = self.parent[node]
        if isinstance(parent, ast.Call) and parent.func is node:
            return parent
        return None

    def is_decorator(self, node: ast.AST) -> bool:
        parent = self.parent[node]
        return isinstance(parent, Function | ast.ClassDef) and node in parent.decorator_list

    def is_in_annotation(self, node: ast.AST) -> bool:
        """Tell whether `node` is, or lies in, the annotation of a parameter, result or variable."""
        for parent, child in self.ancestors(node):
            if isinstance(parent, ast.arg | ast.AnnAssign) and child is parent.annotation:
                return True
            if isinstance(parent, ast.stmt):
                return isinstance(parent, Function) and child is parent.returns
        return False

    def span(self, node: Located) -> Span:
        """Return the bytes of the text that `node` covers."""
        starts = self._line_starts
        start = starts[min(node.lineno, len(starts)) - 1] + node.col_offset
        end = starts[min(node.end_lineno or 1, len(starts)) - 1] + (node.end_col_offset or 0)
        return Span(start, end)

    def node_at(self, span: Span) -> Located:
        """Return the node that covers just `span`, or else the last to start no later."""
        spans, nodes = self._nodes_in_order
        if span in nodes:
            return nodes[span]
        place = bisect_right(spans, span.start, key=attrgetter("start"))
        return nodes[spans[max(place - 1, 0)]]

    def source(self, node: Located) -> bytes:
        start, end = self.span(node)
        return self.text[start:end]

    def is_printed_verbatim(self, node: ast.expr) -> bool:
        """Tell whether the name `node` is in a field like `f"{x=}"`, which prints its own text.

        Such a field parses as the constant `x=`, followed by an ordinary field.
        """
        ending = r"\W*\(" if self.call_of(node) else r"\b"
        printed = re.escape(dotted(node)) + ending + r".*=\s*$"
        for parent, child in self.ancestors(node):
            if isinstance(parent, ast.JoinedStr) and isinstance(child, ast.FormattedValue):
                match parent.values[: parent.values.index(child)]:
                    case [*_, ast.Constant(value=str(text))] if re.search(printed, text, re.DOTALL):
                        return True
        return False

    def is_hidden(self, name: str) -> bool:
        """Tell whether `name` occurs in text that the tree does not cover, such as a magic."""
        return name in self._hidden_words

    @cached_property
    def _nodes_in_order(self) -> tuple[list[Span], dict[Span, Located]]:
        """The spans of the nodes, sorted, and the innermost node with each."""
        nodes = {self.span(node): node for node in self.parent if isinstance(node, Located)}
        return sorted(nodes), nodes

    @cached_property
    def _hidden_words(self) -> set[str]:
        words = set()
        for span, _ in self.hidden:
            words.update(re.findall(r"\w+", self.text[span.start : span.end].decode()))
        return words

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @cached_property
    def comments(self) -> list[Span]:
        return comments_in(self._parsed_text)

    @cached_property
    def strings(self) -> list[tuple[str, ast.Constant]]:
        """Each string literal, with its value first."""
        constants = self.nodes(ast.Constant)
        return [(node.value, node) for node in constants if isinstance(node.value, str)]

    @cached_property
    def attributes(self) -> dict[str, list[ast.Attribute]]:
        """Each `owner.name` in the module, by name."""
        by_name: dict[str, list[ast.Attribute]] = {}
        for node in self.nodes(ast.Attribute):
            by_name.setdefault(node.attr, []).append(node)
        return by_name

    @cached_property
    def _line_starts(self) -> list[int]:
        """The offsets of the lines that the parser saw. A mask can cover a line break."""
        if self._parsed_text is self.text:
            return self.lines.starts
        return Lines(self._parsed_text).starts

    def _walk(self) -> None:
        """Record each node's parent and kind, one level of depth at a time. It is a hot loop."""
        parent = self.parent
        by_kind = self._by_kind
        fields_of = _CHILD_FIELDS.get
        level: list[Any] = [self.root]
        while level:
            children = []
            for node in level:
                by_kind[type(node)].append(node)
                for field in fields_of(type(node), ()):
                    value = getattr(node, field)
                    if type(value) is list:
                        children += value
                        for child in value:
                            parent[child] = node
                    elif value is not None:
                        children.append(value)
                        parent[value] = node
            level = children


def position(node: ast.AST) -> tuple[int, int]:
    """Return the line and column where `node` starts, or zeros for a node without a place."""
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def end_position(node: ast.stmt | ast.expr) -> tuple[int, int]:
    """Return the line and column where `node` ends."""
    return node.end_lineno or 0, node.end_col_offset or 0


def root_of(node: ast.expr) -> ast.expr:
    """Return the `a` of `a.b.c`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return node


def dotted(node: ast.expr) -> str:
    """Return `a.b.c` as it is written. It starts with a dot if `a` is not a plain name."""
    root = root_of(node)
    if isinstance(root, ast.Name):
        return root.id + members(node)
    return members(node)


def members(node: ast.expr) -> str:
    """Return the `.b.c` of `a.b.c`."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join(["", *reversed(parts)])


def last_name(node: ast.expr) -> str:
    """Return the `c` of `a.b.c`, or "" if `node` is neither a name nor an attribute."""
    if isinstance(node, ast.Attribute):
        return node.attr
    if isinstance(node, ast.Name):
        return node.id
    return ""


def identifiers(tree: ast.AST) -> set[str]:
    """Return the name of each variable and attribute in `tree`."""
    return {
        last_name(node) for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute)
    }

"""Each node's parent and scope, worked out only for the parts of a module that are asked about.

Most files have a few hits in a few functions, and walking the rest costs several times the parse.
Every answer is the same as after a whole walk: a node that is not known yet opens its part.
"""

import ast
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar
from weakref import WeakMethod

from migrate.py.scope import SCOPING, Function, Scope, scopes_of

Node = TypeVar("Node", bound=ast.AST)
Value = TypeVar("Value")
LinesWith = Callable[[str], Iterable[int]]
Unfold = Callable[[list[ast.AST]], None]  # has those nodes parsed, if that was put off

_SHARED = (ast.expr_context, ast.operator, ast.unaryop, ast.boolop, ast.cmpop)
_CHILDLESS = frozenset({ast.Name, ast.Constant, ast.alias})
_LONGEST_VALUE = 50  # lines
_CONTAINERS = (ast.Call, ast.Dict, ast.List, ast.Set, ast.Tuple)


@dataclass(eq=False)
class _Part:
    """The inside of an outermost function, or of a call or display outside any function."""

    node: ast.AST
    first_line: int
    last_line: int
    by_type: dict[type[ast.AST], list[Any]] | None = None  # None until it is opened


class _OnDemand(dict[ast.AST, Value]):
    def __init__(self, reveal: Callable[[ast.AST], None]) -> None:
        self._reveal = WeakMethod(reveal)  # without a cycle, a tree is freed at once

    def __missing__(self, node: ast.AST) -> Value:
        if reveal := self._reveal():
            reveal(node)
        if node not in self:
            raise KeyError(node)
        return self[node]


class Tree:
    """Walks without recursion, so that a very long expression cannot overflow the stack."""

    def __init__(self, tree: ast.Module, lines_with: LinesWith, unfold: Unfold) -> None:
        self.module = Scope(tree, None)
        self.parent: dict[ast.AST, ast.AST] = _OnDemand(self._reveal)
        self.scope_of: dict[ast.AST, Scope] = _OnDemand(self._reveal)  # where it is evaluated
        self.block_of: dict[ast.AST, list[ast.stmt]] = _OnDemand(self._reveal)
        self._lines_with, self._unfold = lines_with, unfold
        self._is_all_open = False
        self._searched: set[str] = set()
        self._parts: list[_Part] = []
        self.scope_of[tree] = self.module
        self._outside = self._walk(tree, leaves_parts=True)
        self._parts.sort(key=lambda part: (part.first_line, part.last_line))
        self._by_kind: dict[type[ast.AST], list[Any]] = {}
        self.open_around(
            "global ", "global\t", "global\\", ":="
        )  # these bind names outside their part

    def nodes(self, kind: type[Node], *words: str) -> Sequence[Node]:
        """Outer before inner. With `words`, any node on whose lines none occurs may be left out."""
        if words:
            self.open_around(*words)
        elif not self._is_all_open:
            self._open(self._parts)
            self._is_all_open = True
        if kind not in self._by_kind:
            opened = (self._outside, *(each.by_type for each in self._parts if each.by_type))
            lists = (
                nodes for each in opened for key, nodes in each.items() if issubclass(key, kind)
            )
            self._by_kind[kind] = list(chain.from_iterable(lists))
        return self._by_kind[kind]

    def open_around(self, *words: str) -> None:
        if fresh := set(words) - self._searched:
            self._searched |= fresh
            lines = {line for word in fresh for line in self._lines_with(word)}
            self._open(part for line in sorted(lines) for part in self._at(line))

    def ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each ancestor, innermost first, with its child that leads to `node`."""
        while node is not self.module.node:
            yield self.parent[node], node
            node = self.parent[node]

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(each for each, _ in self.ancestors(node) if isinstance(each, ast.stmt))

    def is_within(self, node: ast.AST, ancestor: ast.AST) -> bool:
        return node is ancestor or any(each is ancestor for each, _ in self.ancestors(node))

    def _record(self, nodes: list[ast.AST]) -> None:
        """For a subclass to index the nodes of each part as it is opened."""

    def _at(self, line: int) -> Iterator[_Part]:
        at = bisect_right(self._parts, line, key=lambda part: part.first_line) - 1
        while at >= 0 and self._parts[at].last_line >= line:
            yield self._parts[at]
            at -= 1

    def _reveal(self, node: ast.AST) -> None:
        self._open(self._at(getattr(node, "lineno", 0)))
        if node not in self.scope_of:
            self._open(self._parts)

    def _open(self, parts: Iterable[_Part]) -> None:
        closed = dict.fromkeys(part for part in parts if part.by_type is None)
        self._unfold([part.node for part in closed])
        for part in closed:
            part.by_type = self._walk(part.node, leaves_parts=False)
        if closed:
            self._by_kind = {}

    def _walk(self, top: ast.AST, leaves_parts: bool) -> dict[type[ast.AST], list[Any]]:
        by_type: dict[type[ast.AST], list[Any]] = defaultdict(list)
        found = []
        pending = self._adopt(top)
        while pending:
            node = pending.pop()
            found.append(node)
            by_type[type(node)].append(node)
            if type(node) in _CHILDLESS:
                continue
            if leaves_parts and (part := _as_part(node)):
                self._parts.append(part)
            else:
                pending += self._adopt(node)
        self._record(found)
        return by_type

    def _adopt(self, node: ast.AST) -> list[ast.AST]:
        """Link the children of `node`, and return them last first."""
        if type(node) is ast.Attribute:  # the commonest by far
            self.parent[node.value], self.scope_of[node.value] = node, self.scope_of[node]
            return [node.value]
        children: list[ast.AST] = []
        for name in node._fields:
            value = getattr(node, name, None)
            if type(value) is list:
                children += [each for each in value if isinstance(each, ast.AST)]
                if value and isinstance(value[0], ast.stmt):
                    self.block_of.update(dict.fromkeys(value, value))
            elif isinstance(value, ast.AST) and not isinstance(value, _SHARED):
                children.append(value)
        scope = self.scope_of[node]
        for child in children:
            self.parent[child], self.scope_of[child] = node, scope
        if isinstance(node, SCOPING):
            self.scope_of.update(scopes_of(children, node, scope))
        children.reverse()
        return children


def _as_part(node: Any) -> _Part | None:
    if isinstance(node, Function):
        first = min(each.lineno for each in (node, *node.decorator_list))
        return _Part(node, first, node.end_lineno or first)
    # The items of a long table are parts of their own.
    is_short = (
        isinstance(node, _CONTAINERS) and (node.end_lineno or 0) - node.lineno < _LONGEST_VALUE
    )
    is_target = isinstance(getattr(node, "ctx", None), ast.Store)
    return _Part(node, node.lineno, node.end_lineno) if is_short and not is_target else None

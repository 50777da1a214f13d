"""New code for a place in a file, as a tree.

Some of its nodes are *fresh*: a recipe or a rule made them. The others are the file's *own* nodes,
such as the arguments of the old call, and stand for the text that they have in the file.
"""

import ast
import copy
from collections.abc import Callable, Iterator
from typing import NamedTuple

from migrate.py.editing.comparison import Substitute
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import dotted, root_of


class Helper(NamedTuple):
    """A function that new code calls, and that is added to the file with it."""

    code: str  # it starts at the margin, nests with tabs, and needs no import
    after: ast.stmt


class Rewrite(NamedTuple):
    """What is written, and in place of what."""

    old: ast.expr
    new: ast.expr
    conditions: tuple[str, ...] = ()  # each completes "If ..."; any makes the fix unsafe
    call: ast.Call | None = None  # a call within `old`, whose brackets and layout can stay
    old_targets: ast.expr | None = None  # the `x, _` of an assignment, if some of them go
    kept_targets: tuple[ast.expr, ...] = ()
    helper: Helper | None = None

    @property
    def substitutions(self) -> dict[ast.AST, Substitute]:
        """Each old node that goes, and the node that comes in its place."""
        nodes: dict[ast.AST, Substitute] = {self.old: self.new}
        if self.old_targets is not None and len(self.kept_targets) == 1:
            nodes[self.old_targets] = self.kept_targets[0]
        elif self.old_targets is not None:
            nodes[self.old_targets] = ast.Tuple(list(self.kept_targets), ast.Store())
        if self.helper:
            definition = ast.parse(self.helper.code).body
            nodes[self.helper.after] = [copy.copy(self.helper.after), *definition]
        return nodes

    def assuming(self, *conditions: str) -> "Rewrite":
        return self._replace(conditions=(*self.conditions, *conditions))


def code(template: str, **parts: ast.expr) -> ast.expr:
    """Return the tree of an expression, with the nodes `parts` in the place of their names.

    For example, `code("mask.bool()", mask=node)`.
    """

    def filled(node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Name) and node.id in parts:
            return parts[node.id]
        return with_children(node, filled)

    tree = filled(ast.parse(template, mode="eval").body)
    assert isinstance(tree, ast.expr)
    return tree


def with_keywords(call: ast.Call, **values: str) -> Rewrite:
    """Return the rewrite that gives a call these keywords. Each value is the code of a literal."""
    keywords = []
    for keyword in call.keywords:
        if keyword.arg not in values:
            keywords.append(ast.keyword(keyword.arg, keyword.value))
    keywords += [ast.keyword(name, code(value)) for name, value in values.items()]
    return Rewrite(call, ast.Call(call.func, list(call.args), keywords), call=call)


def with_method(call: ast.Call, method: str) -> Rewrite:
    """Return the rewrite that calls another method, on the same receiver and arguments."""
    assert isinstance(call.func, ast.Attribute)
    callee = ast.Attribute(call.func.value, method, ast.Load())
    keywords = [ast.keyword(keyword.arg, keyword.value) for keyword in call.keywords]
    return Rewrite(call, ast.Call(callee, list(call.args), keywords), call=call)


def is_fresh(unit: PyUnit, node: ast.AST) -> bool:
    """Tell whether a node of new code was made for it, and is not the file's own."""
    return node not in unit.parent


def fresh_name(unit: PyUnit, node: ast.AST) -> str | None:
    """Return the dotted name that a node of new code spells, if all of it is fresh."""
    if isinstance(node, ast.Name | ast.Attribute):
        root = root_of(node)
        if isinstance(root, ast.Name) and is_fresh(unit, root):
            return dotted(node)
    return None


def own_parts(unit: PyUnit, node: ast.AST) -> Iterator[ast.expr]:
    """Yield the file's own expressions in new code, in the order in which they would run."""
    if not is_fresh(unit, node):
        assert isinstance(node, ast.expr)
        yield node
        return
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr | ast.keyword):
            yield from own_parts(unit, child)


def fresh_nodes(unit: PyUnit, node: ast.AST) -> Iterator[ast.AST]:
    """Yield the fresh nodes of new code. A dotted name is one node."""
    if not is_fresh(unit, node):
        return
    yield node
    if fresh_name(unit, node) is None:
        for child in ast.iter_child_nodes(node):
            yield from fresh_nodes(unit, child)


def with_children(node: ast.AST, change: Callable[[ast.AST], ast.AST]) -> ast.AST:
    """Return a copy of `node`, with `change(child)` in the place of each child."""
    changed = copy.copy(node)
    for name, value in ast.iter_fields(node):
        if isinstance(value, ast.expr | ast.keyword):
            setattr(changed, name, change(value))
        elif isinstance(value, list):
            setattr(changed, name, [change(item) for item in value])
    return changed

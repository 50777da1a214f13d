"""The places where a file spells out one of some dotted names."""

import ast
import re
from collections.abc import Iterator

from migrate.core.edit import Span
from migrate.py.twins import Twins
from migrate.py.unit import PyUnit


def attributes(unit: PyUnit, twins: Twins) -> Iterator[tuple[str, ast.Attribute]]:
    """Each `a.b` that ends in a listed name, unless `a.b.c` is listed too."""
    lasts = last_words(unit, twins)
    for node in unit.nodes(ast.Attribute, *lasts) if lasts else ():
        if node.attr in lasts and (name := unit.names.likely(node) or "") in twins:
            parent = unit.names.parent[node]
            longer = f"{name}.{parent.attr}" if isinstance(parent, ast.Attribute) else None
            if not longer or not (twins[name].also_module or longer in twins):
                yield name, node


def from_imports(unit: PyUnit, twins: Twins) -> Iterator[tuple[str, ast.alias, ast.ImportFrom]]:
    lasts = last_words(unit, twins)
    for alias in unit.nodes(ast.alias, *lasts) if lasts else ():
        statement, name = unit.names.parent[alias], unit.names.imported(alias)
        if name in twins and isinstance(statement, ast.ImportFrom):
            yield name, alias, statement


def strings(unit: PyUnit, twins: Twins) -> Iterator[tuple[str, ast.expr]]:
    """As in `mock.patch("torch.a.b")` and `getattr(torch.a, "b")`."""
    lasts = last_words(unit, twins)
    for call in unit.nodes(ast.Call, *lasts) if lasts else ():
        match call.args:
            case [ast.Constant(value=str(name)) as string, *_] if name in twins:
                yield name, string
            case [owner, ast.Constant(value=str(last)) as string, *_] if last in lasts:
                if (name := f"{unit.names.likely(owner)}.{last}") in twins:
                    yield name, string


def hidden(unit: PyUnit, twins: Twins | None = None) -> Iterator[tuple[str, Span, str]]:
    """In text that the tree does not cover, with the place that hides it. By default, any name."""
    for span, place in unit.hidden:
        for match in re.compile(rb"\btorch(?:\.\w+)+").finditer(unit.text, *span):
            name = match[0].decode()
            if twins is None or name in twins:
                yield name, Span(*match.span()), place


def last_words(unit: PyUnit, twins: Twins) -> set[str]:
    """Of the names that the file may mention."""
    return {name.rpartition(".")[2] for name in twins if unit.may_mention(name)}

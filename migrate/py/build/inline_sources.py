"""The strings that a module passes to `load_inline` as C++ or CUDA source."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.py.model.values import contributing_nodes, possible_values, strings_in

_LOAD_INLINE = "torch.utils.cpp_extension.load_inline"
_PARAMETERS = ("cpp_sources", "cuda_sources", "sycl_sources")
_LITERAL = re.compile(rb"""(?P<prefix>[rRuU]?)(?P<quote>\"\"\"|'''|"|')""")


class SourceLiteral(NamedTuple):
    """One plain or raw string literal that holds a whole source."""

    content: Span
    quote: bytes
    is_raw: bool
    value: str


def inline_sources(unit: PyUnit) -> Iterator[SourceLiteral | ast.expr]:
    """An expression for a source that is put together, and so cannot be edited as one text."""
    calls = (unit.call_of(use.node) for use in uses_of(unit) if use.name == _LOAD_INLINE)
    return sources_of(unit, filter(None, calls))


def sources_of(unit: PyUnit, calls: Iterable[ast.Call]) -> Iterator[SourceLiteral | ast.expr]:
    pending = [value for call in calls for value in (*call.args[1:4], *_by_keyword(unit, call))]
    seen = set()
    for source in pending:
        is_edited = _is_extended(unit, source)
        for node in [source] if is_edited else possible_values(unit, source, anywhere=True):
            if node in seen:
                continue
            seen.add(node)
            match node:
                case ast.List(items) | ast.Tuple(items):
                    if len(items) > 1 and any(
                        _shapes_the_rest(str(s.value)) for s in strings_in(unit, node)
                    ):
                        yield node
                    else:
                        pending += items
                case ast.Call(args=[text]) if unit.names.qualified(node.func) == "textwrap.dedent":
                    pending.append(text)
                case ast.Call(ast.Attribute(text, "strip" | "lstrip" | "rstrip"), []):
                    pending.append(text)
                case ast.Constant(value=str(value)):
                    yield _literal(unit, node, value) or node
                case _:
                    yield node


def _by_keyword(unit: PyUnit, call: ast.Call) -> Iterator[ast.expr]:
    yield from (keyword.value for keyword in call.keywords if keyword.arg in _PARAMETERS)
    spread = [keyword.value for keyword in call.keywords if keyword.arg is None]
    for node in contributing_nodes(unit, spread):
        if isinstance(node, ast.keyword) and node.arg in _PARAMETERS:
            yield node.value
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            yield from (value for key, value in pairs if getattr(key, "value", "") in _PARAMETERS)


def _shapes_the_rest(code: str) -> bool:
    """torch joins the items of a list, so one can define a name or open a scope for the next."""
    return bool(
        re.search(r"#\s*define\s+(AT_|TH)|\btype\s*\(\)\s*(const|;|\{)", code.replace(".type", ""))
    ) or code.count("{") != code.count("}")


def _is_extended(unit: PyUnit, node: ast.expr) -> bool:
    """Whether it is a parameter, or a variable whose text is added to, searched or edited."""
    if not isinstance(node, ast.Name):
        return False
    readers = (unit.parent[load] for load in unit.names.loads_of(node.id, node))
    return any(_works_on_text(unit, reader) for reader in readers) or not all(
        map(unit.names.assigned_value, unit.names.bindings(node.id, node))
    )


def _works_on_text(unit: PyUnit, reader: ast.AST) -> bool:
    match reader:
        case ast.Attribute(attr=method):
            return method not in ("strip", "lstrip", "rstrip", "encode")
        case ast.Call(function):
            return (unit.names.qualified(function) or "").startswith(("re.", "string."))
    return isinstance(reader, ast.Subscript | ast.Compare | ast.BinOp)


def _literal(unit: PyUnit, node: ast.Constant, value: str) -> SourceLiteral | None:
    start, end = unit.span(node)
    opening = _LITERAL.match(unit.text, start)
    if opening is None:
        return None
    quote = opening["quote"]
    closing = re.compile(rb"(?:\\.|(?!%s).)*+%s" % (quote, quote), re.DOTALL).match(
        unit.text, opening.end()
    )
    if closing is None or closing.end() != end:  # adjacent literals
        return None
    return SourceLiteral(
        Span(opening.end(), end - len(quote)), quote, opening["prefix"] in (b"r", b"R"), value
    )

"""The strings that a module passes to `load_inline` as C++ or CUDA source."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.py.unit import PyUnit

_PARAMETERS = ("name", "cpp_sources", "cuda_sources", "sycl_sources")
_LITERAL = re.compile(rb"""(?P<prefix>[rRuU]?)(?P<quote>\"\"\"|'''|"|')""")
_WHOLE_TEXT_METHODS = ("strip", "lstrip", "rstrip")


class Literal(NamedTuple):
    """One plain or raw string literal that holds a whole source."""

    content: Span
    quote: bytes
    is_raw: bool
    value: str


def inline_sources(unit: PyUnit) -> Iterator[Literal | ast.expr]:
    """An expression for a source that is put together, and so cannot be edited as one text."""
    pending = [
        value
        for call in unit.nodes(ast.Call)
        if unit.names.qualified(call.func) == "torch.utils.cpp_extension.load_inline"
        for value in (
            *call.args[1:4],
            *(k.value for k in call.keywords if k.arg in _PARAMETERS[1:]),
        )
    ]
    seen = set()
    for node in pending:
        if node in seen:
            continue
        seen.add(node)
        match node:
            case ast.List() | ast.Tuple():
                if len(node.elts) > 1 and any(map(_shapes_the_rest, strings_in(unit, node))):
                    yield node
                else:
                    pending += node.elts
            case ast.IfExp():
                pending += [node.body, node.orelse]
            case ast.Name() if (values := _assigned(unit, node)) is not None:
                pending += values
            case ast.Call(args=[text]) if unit.names.qualified(node.func) == "textwrap.dedent":
                pending.append(text)
            case ast.Call(func=ast.Attribute(value=text, attr=method), args=[]) if (
                method in _WHOLE_TEXT_METHODS
            ):
                pending.append(text)
            case ast.Constant(value=str(value)):
                yield _literal(unit, node, value) or node
            case _:
                yield node


def strings_in(unit: PyUnit, node: ast.AST) -> Iterator[str]:
    """The literal text that goes into `node`, through variables too."""
    pending, seen = [node], {node}
    for root in pending:
        for each in ast.walk(root):
            if isinstance(each, ast.Constant) and isinstance(each.value, str):
                yield each.value
            for binding in unit.names.bindings(each.id, each) if isinstance(each, ast.Name) else ():
                value = getattr(unit.names.parent[binding], "value", None)
                if isinstance(value, ast.expr) and value not in seen:
                    seen.add(value)
                    pending.append(value)


def _shapes_the_rest(code: str) -> bool:
    """torch joins the items of a list, so one can define a name or open a scope for the next."""
    return bool(
        re.search(r"#\s*define\s+(AT_|TH)|\btype\s*\(\)\s*(const|;|\{)", code.replace(".type", ""))
    ) or code.count("{") != code.count("}")


def _assigned(unit: PyUnit, name: ast.Name) -> list[ast.expr] | None:
    """None if the variable is a parameter or is added to, since a piece may start anywhere."""
    names = unit.names
    bindings = names.bindings(name.id, name)
    uses = (names.parent[each] for each in names.loads(name.id))
    is_extended = any(getattr(each, "attr", None) in ("append", "extend") for each in uses)
    if is_extended or not all(map(names.assigned_value, bindings)):
        return None
    return [value for each in bindings if (value := unit.names.assigned_value(each))]


def _literal(unit: PyUnit, node: ast.Constant, value: str) -> Literal | None:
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
    return Literal(
        Span(opening.end(), end - len(quote)), quote, opening["prefix"] in (b"r", b"R"), value
    )

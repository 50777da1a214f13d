"""The strings that a module passes to `load_inline` as C++ or CUDA source."""

import ast
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.py.build.builders import LOAD_INLINE, arguments_for, unpacked_dicts
from migrate.py.model.contributions import contributing_nodes, strings_in
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.py.model.values import possible_values

_SOURCE_PARAMETERS = ("cpp_sources", "cuda_sources", "sycl_sources")
_STRIPPING_METHODS = ("strip", "lstrip", "rstrip")
_KEEP_THE_TEXT = ("textwrap.dedent", "builtins.dict")
_OPENING_QUOTE = re.compile(rb"""(?P<prefix>[rRuU]?)(?P<quote>\"\"\"|'''|"|')""")
_GIVES_NAMES_A_MEANING = re.compile(
    r"""
      \#\s*(define|undef)
    | \#\s*include\s*["<](?!ATen/|c10/|torch/|cuda|[a-z_]+>)   # a header that may hold anything
    | \b(class|enum|namespace|struct|typedef|union|using)\b
    | [\w*&]\s+(THC?[A-Z]\w*|cudaThread\w+|type)\s*\(      # a function such as THCCeilDiv
    """,
    re.VERBOSE,
)


class SourceLiteral(NamedTuple):
    """One plain or raw string literal that holds a whole source."""

    content: Span  # between its quotes
    quote: bytes
    is_raw: bool
    value: str


def inline_sources(unit: PyUnit) -> Iterator[SourceLiteral | ast.expr]:
    """Yield each source of the file's `load_inline` calls.

    One that the program puts together cannot be edited as one text, and comes as its expression.
    """
    calls = []
    for use in uses_of(unit):
        call = unit.call_of(use.node)
        if call and use.name == LOAD_INLINE:
            calls.append(call)
    return sources_of(unit, calls)


def sources_of(unit: PyUnit, calls: Iterable[ast.Call]) -> Iterator[SourceLiteral | ast.expr]:
    """Yield each source of some `load_inline` calls once: its literal, or else its expression."""
    pending: deque[ast.expr] = deque()
    for call in calls:
        pending += arguments_for(call, LOAD_INLINE, _SOURCE_PARAMETERS)
        for holder, source in _sources_in_unpacked_dicts(unit, call):
            if _is_only_compiled(unit, [holder]):
                pending.append(source)
            else:
                yield source
    seen = set()
    while pending:
        for value in _values_of(unit, pending.popleft()):
            if value in seen:
                continue
            seen.add(value)
            inner = _sources_inside(unit, value)
            if inner is None:
                yield _as_literal(unit, value) or value
            else:
                pending += inner


def _sources_in_unpacked_dicts(unit: PyUnit, call: ast.Call) -> Iterator[tuple[ast.AST, ast.expr]]:
    """Yield the sources that a call gets through `**options`, each after its dict or keyword."""
    for node in contributing_nodes(unit, unpacked_dicts(call)):
        if isinstance(node, ast.keyword) and node.arg in _SOURCE_PARAMETERS:
            yield node, node.value
        elif isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                if isinstance(key, ast.Constant) and key.value in _SOURCE_PARAMETERS:
                    yield node, value


def _values_of(unit: PyUnit, source: ast.expr) -> list[ast.expr]:
    """Return the expressions that a source can be. A variable that is worked on stays as it is."""
    if isinstance(source, ast.Name) and _is_worked_on(unit, source):
        return [source]
    return possible_values(unit, source, anywhere=True)


def _is_worked_on(unit: PyUnit, variable: ast.Name) -> bool:
    """Tell whether a variable is a parameter, or its text may be added to, searched or edited."""
    names = unit.names
    if not all(names.assigned_value(binding) for binding in names.bindings(variable.id, variable)):
        return True
    return not _is_only_compiled(unit, names.loads_of(variable.id, variable))


def _is_only_compiled(unit: PyUnit, values: Iterable[ast.AST]) -> bool:
    """Tell whether each use of some values hands their text to `load_inline` as it is."""
    pending = list(values)
    seen = set()
    while pending:
        node = pending.pop()
        if node in seen:
            continue
        seen.add(node)
        reader = unit.parent[node]
        match reader:
            case ast.List() | ast.Tuple() | ast.Dict() | ast.keyword() | ast.IfExp():
                pending.append(reader)
            case ast.Attribute(attr=method) if method in _STRIPPING_METHODS:
                pending.append(unit.parent[reader])
            case ast.Assign([ast.Name() as copy]) | ast.AnnAssign(ast.Name() as copy):
                pending += unit.names.loads_of(copy.id, copy)
            case ast.Call(callee) if unit.names.qualified(callee) in _KEEP_THE_TEXT:
                pending.append(reader)
            case ast.Call(callee) if unit.names.qualified(callee) == LOAD_INLINE:
                continue
            case _:
                return False
    return True


def _sources_inside(unit: PyUnit, node: ast.expr) -> list[ast.expr] | None:
    """Return the sources in a list, or in the like of `dedent(a)`. Return None for all else."""
    match node:
        case ast.List(items) | ast.Tuple(items):
            if any(_affects_next_item(unit, item) for item in items[:-1]):
                return None
            return items
        case ast.Call(callee, [text]) if unit.names.qualified(callee) == "textwrap.dedent":
            return [text]
        case ast.Call(ast.Attribute(text, method), []) if method in _STRIPPING_METHODS:
            return [text]
    return None


def _affects_next_item(unit: PyUnit, item: ast.expr) -> bool:
    """Tell whether C++ may define a name or open a scope for the item that torch joins on."""
    texts = [str(string.value) for string in strings_in(unit, item)]
    if not texts:
        return True
    for code in texts:
        if code.count("{") != code.count("}") or _GIVES_NAMES_A_MEANING.search(code):
            return True
    return False


def _as_literal(unit: PyUnit, node: ast.expr) -> SourceLiteral | None:
    """Describe an expression that is one plain or raw string literal. Return None for any other."""
    if not isinstance(node, ast.Constant) or not isinstance(node.value, str):
        return None
    start, end = unit.span(node)
    opening = _OPENING_QUOTE.match(unit.text, start)
    if opening is None:
        return None
    quote = opening["quote"]
    up_to_closing_quote = re.compile(rb"(?:\\.|(?!%s).)*+%s" % (quote, quote), re.DOTALL)
    closing = up_to_closing_quote.match(unit.text, opening.end())
    if closing is None or closing.end() != end:  # it is several literals in a row
        return None
    content = Span(opening.end(), end - len(quote))
    is_raw = opening["prefix"] in (b"r", b"R")
    return SourceLiteral(content, quote, is_raw, node.value)

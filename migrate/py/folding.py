"""Parsing a large module without its function bodies and table rows, until one is looked into.

A stub stands for each, and parses its own text when a field of it is first read. The one difference
from a whole parse is that a syntax error in text that nothing reads goes unnoticed.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from migrate.core.edit import Edit, splice
from migrate.core.errors import InvalidSourceError, NeedsWholeParseError
from migrate.core.lines import Lines
from migrate.py.parsing import parse_plain

SMALLEST_FILE = 30_000  # bytes
_MOST_PARSES = 20  # after which the rest is parsed at once
_PUT_OFF = ("args", "body", "elts", "type_params")
_UP_TO_LONG_STRING = re.compile(
    rb"""(?: [^"'\#]++ | \#[^\n]*+ | "(?!"")(?:[^"\\]++|\\.)*+" | '(?!'')(?:[^'\\]++|\\.)*+' )*+
    ( \"\"\" (?:[^"\\]++|\\.|"(?!""))*+ \"\"\" | ''' (?:[^'\\]++|\\.|'(?!''))*+ ''' )""",
    re.VERBOSE | re.DOTALL,
)
_CONTINUATION = re.compile(rb"\\\r?\n")
_FOLDABLE = re.compile(
    rb"""\n (?P<indent>[ ]*+) (?:
      (?P<head> def[ ]\w++ ) (?=[ ]*[(\[]) [^\n]*+
      (?: (?: \n [ ]*+ (?:\#[^\n]*+|\r)? (?=\n) )*+
          \n (?P=indent) (?:[ ]++[^\#\r\n]|[)\]]) [^\n]*+ )++
    | [\w.]++ :[ ] (?P<row> \[ (?:[ ,:{}\d]++|'[^'\\\n]*+'|"[^"\\\n]*+")++ \] ) , (?=\r?\n) )""",
    re.VERBOSE,
)


class _Fold(NamedTuple):
    line: int
    column: int
    text: bytes


def _read_field(stub: Any, name: str) -> Any:
    if name not in _PUT_OFF or name not in stub._fields:
        raise AttributeError(name)
    stub._folds.unfold([stub])
    return getattr(stub, name)


class _FunctionStub(ast.FunctionDef):
    __getattr__ = _read_field


class _ListStub(ast.List):
    __getattr__ = _read_field


class Folds:
    def __init__(self) -> None:
        self._closed: dict[Any, _Fold] = {}
        self._parses = 0

    def parse(self, text: bytes, lines: Lines) -> ast.Module | None:
        """None if the text is not laid out as plainly as this needs."""
        if b"\f" in text or text.count(b"\r") != text.count(b"\r\n"):
            return None
        folds, stubs = {}, []
        for found in _FOLDABLE.finditer(_with_lines_joined(text)):
            start, end = found.span("row") if found["row"] else (found.start("head"), found.end())
            fold = _Fold(lines.number(start), start - lines.start(start), text[start:end])
            if fold.text.endswith((b"\\", b"\\\r")):
                return None
            folds[fold.line, fold.column] = fold
            if found["row"]:
                stubs.append(Edit(start, end, b"[]"))
            else:
                below = b"\n" * fold.text.count(b"\n") + found["indent"]
                stubs.append(Edit(start, end, found["head"] + b"():" + below + b" 0"))
        try:
            tree = parse_plain(splice(text, stubs))
        except InvalidSourceError:
            return None
        nodes = {(each.lineno, each.col_offset): each for each in _candidates(tree)}
        if not folds.keys() <= nodes.keys():
            return None
        for place, fold in folds.items():
            self._close(nodes[place], fold)
        return tree

    def unfold(self, nodes: Iterable[object] | None = None) -> None:
        """All of them by default. One parse does the lot."""
        wanted = [each for each in nodes or () if each in self._closed]
        self._parses += bool(wanted)
        if nodes is None or self._parses > _MOST_PARSES:
            wanted = list(self._closed)
        if not wanted:
            return
        wanted.sort(key=self._closed.__getitem__)
        try:
            tree = parse_plain(_in_place([self._closed[each] for each in wanted]))
        except InvalidSourceError:
            raise NeedsWholeParseError from None
        parsed = {(each.lineno, each.col_offset): each for each in _candidates(tree)}
        for stub in wanted:
            real = parsed.get(self._closed.pop(stub)[:2])
            # It must be all of the text, or something else was folded away with it.
            if not real or not isinstance(stub, type(real)) or real.end_lineno != stub.end_lineno:
                raise NeedsWholeParseError
            vars(real).pop("decorator_list", None)
            vars(stub).update(vars(real))
            del vars(stub)["_folds"]
            stub.__class__ = type(real)

    def _close(self, node: Any, fold: _Fold) -> None:
        for name in _PUT_OFF:
            vars(node).pop(name, None)
        if isinstance(node, ast.List):
            node.end_col_offset = fold.column + len(fold.text)
        node.__class__ = _ListStub if isinstance(node, ast.List) else _FunctionStub
        node._folds = self
        self._closed[node] = fold


def _with_lines_joined(text: bytes) -> bytes:
    """As long as `text`, with each string and continued line on one line."""
    edits, at = [], 0
    while found := _UP_TO_LONG_STRING.match(text, at):
        edits.append(Edit(*found.span(1), found[1].replace(b"\n", b" ")))
        at = found.end()
    joined = splice(text, edits)

    def join(found: re.Match[bytes]) -> bytes:
        may_be_comment = b"#" in joined[joined.rfind(b"\n", 0, found.start()) + 1 : found.start()]
        return found[0] if may_be_comment else found[0].replace(b"\n", b" ")

    return _CONTINUATION.sub(join, joined)


def _in_place(folds: list[_Fold]) -> bytes:
    """A module that has each of `folds` on its own line and column."""
    pieces: list[bytes] = []
    line, depth = 1, 0
    for fold in folds:
        is_row = fold.text.startswith(b"[")
        gap = b"\n" * (fold.line - line)
        if not is_row and fold.column not in (0, depth):  # a line above has to open its block
            if fold.line - line < 1 + bool(pieces):
                raise NeedsWholeParseError
            gap = gap[1:] + b"if 1:\n"
        code = (
            b"(".ljust(fold.column) + fold.text + b")" if is_row else b" " * fold.column + fold.text
        )
        pieces += [gap, code]
        line, depth = fold.line + code.count(b"\n"), 0 if is_row else fold.column
    return b"".join(pieces)


def _candidates(tree: ast.AST) -> Iterator[ast.FunctionDef | ast.List]:
    pending = [tree]
    while pending:
        match node := pending.pop():
            case ast.FunctionDef() | ast.List():
                yield node
            case ast.Dict():
                pending += node.values
            case ast.Assign() | ast.AnnAssign() | ast.Expr():
                pending += filter(None, [node.value])
            case ast.Module() | ast.stmt() | ast.ExceptHandler():
                pending += ast.iter_child_nodes(node)

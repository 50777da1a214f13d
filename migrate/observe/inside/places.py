"""From the instruction at which a frame stopped to the expression that it belongs to.

Since Python 3.11 an instruction knows its columns. Before that, and in an `assert` that pytest has
rewritten, the third call among a statement's instructions is taken for the third in its text.
"""

from __future__ import annotations

import ast
import dis
import warnings
from collections.abc import Iterator
from functools import lru_cache
from io import open_code
from types import CodeType
from typing import Any

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_OWN_FRAMES = ("<lambda>", "<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
# For a word in an instruction's name, the nodes that compile to it. The first match counts.
_NODES_BY_WORD: dict[str, tuple[type, ...]] = {
    "INTRINSIC": (),
    "CALL": (ast.Call,),
    "SUBSCR": (ast.Subscript,),
    "BINARY_SLICE": (ast.Subscript,),
    "STORE_SLICE": (ast.Subscript,),
    "BINARY": (ast.BinOp, ast.AugAssign),
    "INPLACE": (ast.BinOp, ast.AugAssign),
    "UNARY": (ast.UnaryOp,),
    "COMPARE": (ast.Compare,),
    "ATTR": (ast.Attribute,),
    "METHOD": (ast.Attribute,),
}


def parse_file(path: str) -> ast.Module:
    with open_code(path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as those on invalid escape sequences
        return ast.parse(file.read())


def address_of(node: Any) -> list[Any]:
    """Return what identifies a node in its file: its class, and where it starts and ends."""
    return [type(node).__name__, *_start_of(node), *_end_of(node)]


@lru_cache(maxsize=256)
def instruction_at(code: CodeType, offset: int) -> dis.Instruction:
    """Return the instruction at `offset`, which may point into the cache that follows it."""
    return [found for found in dis.get_instructions(code) if found.offset <= offset][-1]


def node_at(path: str, code: CodeType, offset: int, line: int) -> ast.AST | None:
    """Return the expression of an instruction, or else its statement, or else None."""
    statements = _statements_by_line(path).get(line)
    if not statements:
        return None
    instruction = instruction_at(code, offset)
    is_rewritten = any("@py" in name for name in code.co_varnames + code.co_names)
    if not (is_rewritten and isinstance(statements[-1], ast.Assert)):
        node = _by_columns(statements, instruction)
        if node is not None:
            return node
    return _by_counting(statements, code, instruction) or statements[-1]


@lru_cache(maxsize=16)
def _statements_by_line(path: str) -> dict[int, list[ast.stmt]]:
    """Return the statements on each line. A block does not count for the statement that has it."""
    by_line: dict[int, list[ast.stmt]] = {}
    for node in ast.walk(parse_file(path)):
        if isinstance(node, ast.stmt):
            for line in _own_lines(node):
                by_line.setdefault(line, []).append(node)
    return by_line


def _own_lines(statement: ast.stmt) -> range:
    """Return the lines of a statement, without those of any block that it has."""
    lines = [statement.lineno]
    if not hasattr(statement, "body"):
        lines.append(_end_of(statement)[0])
    for part in _parts(statement):
        for node in ast.walk(part):
            if isinstance(node, ast.expr):
                lines += [node.lineno, _end_of(node)[0]]
    return range(min(lines), max(lines) + 1)


def _parts(node: ast.AST) -> list[ast.AST]:
    """Return a node's children, without any block, in about the order in which they run."""
    if isinstance(node, ast.Assign):
        return [node.value, *node.targets]
    blocks = (ast.stmt, ast.excepthandler)
    children = [child for child in ast.iter_child_nodes(node) if not isinstance(child, blocks)]
    if isinstance(node, _COMPREHENSIONS):
        children.sort(key=lambda child: not isinstance(child, ast.comprehension))
    return children


def _inner_first(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes of a tree, without any block, each after its own parts."""
    for part in _parts(node):
        yield from _inner_first(part)
    yield node


def _by_columns(statements: list[ast.stmt], instruction: dis.Instruction) -> ast.AST | None:
    """Find an instruction's node by its columns. None if it has none, or no node is there."""
    position = getattr(instruction, "positions", None)  # Python 3.11 has added it
    if position is None or position.col_offset is None:
        return None
    start = (position.lineno, position.col_offset)
    end = (position.end_lineno, position.end_col_offset)
    wanted = _nodes_compiled_to(instruction)
    for statement in statements:
        for node in _inner_first(statement):
            if not isinstance(node, wanted or ast.expr) or _end_of(node) != end:
                continue
            # Python lets a method that is on a line of its own start at its name.
            if _start_of(node) == start or wanted in ((ast.Call,), (ast.Attribute,)):
                return node
    return None


def _by_counting(
    statements: list[ast.stmt], code: CodeType, instruction: dis.Instruction
) -> ast.AST | None:
    """Return the node whose turn it was, among those that compile to such an instruction."""
    wanted = _nodes_compiled_to(instruction)
    nodes = [node for node in _run_by(code, statements) if isinstance(node, wanted)]
    if len(nodes) == 1:
        return nodes[0]
    offsets = _offsets_of_like(instruction, code, statements)
    turn = sum(offset < instruction.offset for offset in offsets)
    if isinstance(statements[-1], ast.Assert) and turn < len(nodes):
        return nodes[turn]  # what pytest adds comes after these
    if nodes and len(offsets) % len(nodes) == 0:  # a loop's test, or a `finally`, is repeated
        return nodes[turn % len(nodes)]
    return None


def _run_by(code: CodeType, statements: list[ast.stmt]) -> list[ast.AST]:
    """Return the nodes of the statements that `code` runs itself, in the order in which it does."""
    nodes = [node for statement in statements for node in _inner_first(statement)]
    nested: set[ast.AST] = set()
    for node in nodes:
        if isinstance(node, ast.Lambda):
            nested.update(ast.walk(node.body))
        elif isinstance(node, _COMPREHENSIONS):
            nested.update(set(ast.walk(node)) - set(ast.walk(node.generators[0].iter)))
    is_nested = code.co_name in _OWN_FRAMES
    return [node for node in nodes if (node in nested) == is_nested and not _is_folded(node)]


def _is_folded(node: ast.AST) -> bool:
    """Tell whether a node is the like of `-1` or `2 * 3`, which the compiler works out itself."""
    if isinstance(node, ast.UnaryOp):
        return _is_folded(node.operand)
    if isinstance(node, ast.BinOp):
        return _is_folded(node.left) and _is_folded(node.right)
    return isinstance(node, ast.Constant)


def _offsets_of_like(
    instruction: dis.Instruction, code: CodeType, statements: list[ast.stmt]
) -> list[int]:
    """Return where the statements have instructions of the same sort as this one."""
    lines = {line for statement in statements for line in _own_lines(statement)}
    line_starts = dict(dis.findlinestarts(code))
    offsets = []
    line = None
    previous = ""
    for other in dis.get_instructions(code):
        line = line_starts.get(other.offset, line)
        # A call of a comprehension is in no text, and PRECALL is half of a call.
        is_extra = other.opname == "PRECALL" or (previous == "GET_ITER" and "CALL" in other.opname)
        is_alike = _nodes_compiled_to(other) == _nodes_compiled_to(instruction)
        if line in lines and is_alike and not is_extra:
            offsets.append(other.offset)
        if other.opname != "PRECALL":
            previous = other.opname
    return offsets


def _nodes_compiled_to(instruction: dis.Instruction) -> tuple[type, ...]:
    """Return the classes of node that compile to such an instruction; none if that is unknown."""
    if instruction.argrepr == "[]":  # Python 3.14 has made indexing a binary operator
        return (ast.Subscript,)
    for word, classes in _NODES_BY_WORD.items():
        if word in instruction.opname:
            return classes
    return ()


def _start_of(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _end_of(node: Any) -> tuple[int, int]:
    return node.end_lineno, node.end_col_offset

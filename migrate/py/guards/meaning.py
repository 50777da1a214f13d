"""What a module does from the floor on, for the self-check."""

import ast
from collections.abc import Iterator

from migrate.py.editing.flattening import flattened
from migrate.py.guards.branches import LEAVING, live_blocks
from migrate.py.guards.operands import live_operands
from migrate.py.guards.verdicts import only_asks, skip_test, succeeds, verdict
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, Import


class LiveCode:
    """Two texts are equal if they have the same code on the paths that the older one can take.

    The newer one is read by the older one's verdicts, as a flag in it may have become a constant.
    """

    def __init__(self, unit: PyUnit) -> None:
        self._unit = unit

    def __eq__(self, newer: object) -> bool:
        if not isinstance(newer, LiveCode):
            return False
        old, new = self._unit, newer._unit
        known = {_key(old, node): answer for node, answer in _verdicts(old) if answer is not None}
        return _Reader(old, known, new).flat() == _Reader(new, known, new).flat()


class _Reader:
    def __init__(self, unit: PyUnit, known: dict[object, bool], newer: PyUnit) -> None:
        self._unit, self._known, self._newer = unit, known, newer

    def flat(self) -> list[object]:
        return flattened(self._unit, self._parts)

    def _verdict(self, node: ast.AST) -> bool | None:
        return self._known.get(_key(self._unit, node))

    def _parts(self, node: ast.AST) -> list[object] | None:
        while (simpler := self._simpler(node)) is not node:
            node = simpler
        parts: list[object] = [type(node)]
        for field, value in ast.iter_fields(node):
            if isinstance(node, ast.BoolOp) and field == "values":
                value = live_operands(self._unit, node, self._verdict)
            elif isinstance(node, Import) and field == "names":
                value = self._read(node)
            elif field == "decorator_list":
                value = [mark for mark in value if not self._never_skips(mark)]
            elif isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                value = self._live(value)
            parts.append(value)
        return parts

    def _simpler(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.IfExp) and (holds := self._verdict(node.test)) is not None:
            return node.body if holds else node.orelse
        if isinstance(node, ast.BoolOp):
            first, *others = live_operands(self._unit, node, self._verdict)
            return node if others else first
        return node

    def _never_skips(self, mark: ast.expr) -> bool:
        found = skip_test(mark)
        return found is not None and self._verdict(found[0]) is found[1]

    def _read(self, statement: Import) -> list[ast.alias]:
        return [alias for alias in statement.names if self._newer.names.loads(bound_name(alias))]

    def _live(self, block: list[ast.stmt]) -> list[ast.stmt]:
        live, pending = list[ast.stmt](), block[::-1]
        while pending and not (live and isinstance(live[-1], LEAVING)):
            line = pending.pop()
            passes = self._verdict(getattr(line, "test", line))
            if isinstance(line, ast.If | ast.Try) and passes is not None:
                pending += [inner for kept in live_blocks(line, passes) for inner in kept][::-1]
            elif not self._does_nothing(line):
                live.append(line)
        return live

    def _does_nothing(self, line: ast.stmt) -> bool:
        if isinstance(line, ast.If) and not line.orelse and only_asks(self._unit, line.test):
            return not self._live(line.body)
        return not self._read(line) if isinstance(line, Import) else isinstance(line, ast.Pass)


def _verdicts(unit: PyUnit) -> Iterator[tuple[ast.AST, bool | None]]:
    tests = [node.test for node in unit.nodes(ast.If)] + [n.test for n in unit.nodes(ast.IfExp)]
    tests += (operand for node in unit.nodes(ast.BoolOp) for operand in node.values)
    tests += (found[0] for call in unit.nodes(ast.Call) if (found := skip_test(call)))
    yield from ((test, verdict(unit, test)) for test in tests)
    yield from ((statement, succeeds(unit, statement)) for statement in unit.nodes(ast.Try))


def _key(unit: PyUnit, node: ast.AST) -> object:
    """What stands for a check in both texts, wherever it has moved to."""
    if not isinstance(node, ast.expr | ast.Try):
        return None
    scopes = tuple(up.name for up in unit.around(node) if isinstance(up, Function | ast.ClassDef))
    checked = node.body if isinstance(node, ast.Try) else [node]
    return scopes, type(node), tuple(tuple(unit.source(part).split()) for part in checked)

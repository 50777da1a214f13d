"""The self-check of removing dead guards: the code that can still run must stay the same."""

import ast

from migrate.py.editing.flattening import flattened
from migrate.py.guards.branches import Jump, live_blocks
from migrate.py.guards.operands import live_operands
from migrate.py.guards.verdicts import fixed_success, fixed_truth, skip_condition
from migrate.py.model.effects import has_no_effect
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, Import

# For each dead guard, by its `_key`: whether the test is always true, or the `try` always succeeds.
_Verdicts = dict[object, bool]


class LiveCode:
    """A file, to compare as `LiveCode(old) == LiveCode(new)`.

    They are equal if they have the same code on the paths that the old one can take. The new one is
    read by the old one's verdicts, as a flag in it may have become a constant.
    """

    def __init__(self, unit: PyUnit) -> None:
        self._unit = unit

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LiveCode):
            return False
        old = self._unit
        new = other._unit
        verdicts = _verdicts(old)
        old_code = flattened(old, _DeadCodeFilter(old, verdicts, new).live_parts)
        new_code = flattened(new, _DeadCodeFilter(new, verdicts, new).live_parts)
        return old_code == new_code


class _DeadCodeFilter:
    """Reads the old or the new text as if its dead code were gone."""

    def __init__(self, unit: PyUnit, verdicts: _Verdicts, new: PyUnit) -> None:
        self._unit = unit
        self._verdicts = verdicts
        self._new = new

    def live_parts(self, node: ast.AST) -> list[object]:
        """Return the class of a node and the value of each of its fields, without dead code."""
        while survivor := self._only_live_operand(node):
            node = survivor
        parts: list[object] = [type(node)]
        for field, value in ast.iter_fields(node):
            if isinstance(node, ast.BoolOp) and field == "values":
                value = live_operands(self._unit, node, self._verdict)
            elif isinstance(node, Import) and field == "names":
                value = self._names_still_read(node)
            elif field == "decorator_list":
                value = [decorator for decorator in value if not self._never_skips(decorator)]
            elif isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                value = self._live_statements(value)
            parts.append(value)
        return parts

    def _verdict(self, check: ast.expr | ast.Try) -> bool | None:
        """Return the way that a test or a `try` always goes, or None if it is no dead guard."""
        return self._verdicts.get(_key(self._unit, check))

    def _only_live_operand(self, node: ast.AST) -> ast.expr | None:
        """Return the one operand that a conditional, an `and` or an `or` comes down to, if any."""
        if isinstance(node, ast.IfExp):
            is_true = self._verdict(node.test)
            if is_true is not None:
                return node.body if is_true else node.orelse
        elif isinstance(node, ast.BoolOp):
            operands = live_operands(self._unit, node, self._verdict)
            if len(operands) == 1:
                return operands[0]
        return None

    def _never_skips(self, decorator: ast.expr) -> bool:
        condition = skip_condition(decorator)
        return condition is not None and self._verdict(condition.test) is condition.runs_if

    def _names_still_read(self, statement: Import) -> list[ast.alias]:
        """Return the names of an import that the new text reads. The others may have gone."""
        return [alias for alias in statement.names if self._new.names.loads(bound_name(alias))]

    def _live_statements(self, block: list[ast.stmt]) -> list[ast.stmt]:
        """Return a block up to its first jump, with each dead guard replaced by its live blocks."""
        live = []
        pending = list(reversed(block))
        while pending:
            statement = pending.pop()
            blocks = self._blocks_in_place_of(statement)
            if blocks is not None:
                for inner in reversed(blocks):
                    pending.extend(reversed(inner))
            elif not self._does_nothing(statement):
                live.append(statement)
            if isinstance(statement, Jump):
                break
        return live

    def _blocks_in_place_of(self, statement: ast.stmt) -> list[list[ast.stmt]] | None:
        """Return the live blocks of a dead guard, or None if the statement is no dead guard."""
        if isinstance(statement, ast.If):
            passes = self._verdict(statement.test)
        elif isinstance(statement, ast.Try):
            passes = self._verdict(statement)
        else:
            return None
        if passes is None:
            return None
        return live_blocks(statement, passes)

    def _does_nothing(self, statement: ast.stmt) -> bool:
        """Tell whether a statement is `pass`, an unread import, or an `if` around only those."""
        match statement:
            case ast.If(test, body, orelse=[]) if has_no_effect(self._unit, test):
                return not self._live_statements(body)
            case ast.Import() | ast.ImportFrom():
                return not self._names_still_read(statement)
        return isinstance(statement, ast.Pass)


def _verdicts(unit: PyUnit) -> _Verdicts:
    """Return the way that each dead guard of a file always goes."""
    tests = [statement.test for statement in unit.nodes(ast.If)]
    tests += [conditional.test for conditional in unit.nodes(ast.IfExp)]
    for expression in unit.nodes(ast.BoolOp):
        tests += expression.values
    for call in unit.nodes(ast.Call):
        if condition := skip_condition(call):
            tests.append(condition.test)

    verdicts = {}
    for test in tests:
        is_true = fixed_truth(unit, test)
        if is_true is not None:
            verdicts[_key(unit, test)] = is_true
    for statement in unit.nodes(ast.Try):
        succeeds = fixed_success(unit, statement)
        if succeeds is not None:
            verdicts[_key(unit, statement)] = succeeds
    return verdicts


def _key(unit: PyUnit, check: ast.expr | ast.Try) -> object:
    """Return what identifies a check in both texts, wherever in its function it has moved to."""
    scopes = [node.name for node in unit.around(check) if isinstance(node, Function | ast.ClassDef)]
    parts = check.body if isinstance(check, ast.Try) else [check]
    words = [tuple(unit.source(part).split()) for part in parts]
    return tuple(scopes), type(check), tuple(words)

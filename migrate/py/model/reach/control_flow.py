"""All the guards on the way to a node, and whether it runs at import, or at all.

A "guard" is whatever keeps some torch releases from a line: a test around it, an early exit before
it, a `try`, or a decorator that skips a test. `Guards` holds the releases that get past them.
"""

import ast
from bisect import bisect_right
from collections.abc import Iterator

from migrate.core.edit import Span
from migrate.project.unit import per_unit
from migrate.py.model.reach import exceptions
from migrate.py.model.reach.conditions import (
    UNGUARDED,
    Guards,
    Topics,
    guards_of_mark,
    guards_of_test,
)
from migrate.py.model.reach.early_exits import guards_before, guards_past_block
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, last_name
from migrate.releases.reach import Reach
from migrate.releases.simulation.values import topics_of

_SET_UP_METHODS = ("setUp", "setUpClass", "setup_method", "setup_class")


def reach(unit: PyUnit, node: ast.AST, name: str = "") -> Reach:
    """Return the releases that reach `node`, which may be a use of the torch name `name`."""
    return guards_on_way_to(unit, node, name).reach


def reach_at_end(unit: PyUnit) -> Reach:
    """Return the releases that get to the end of the module."""
    return guards_past_block(unit, unit.root.body, topics_of("")).reach


def guards_on_way_to(
    unit: PyUnit, node: ast.AST, name: str = "", more_topics: Topics = frozenset()
) -> Guards:
    """Return the releases that reach `node`, and what the guards on the way check.

    A flag that cannot be evaluated counts as a guard if its name speaks of torch's version, or
    shares a word with the torch name `name`, as `HAS_JIT` does with `torch.jit.script`.
    """
    topics = topics_of(name) | more_topics  # the words to look for in such a flag's name
    guards = UNGUARDED
    for test, outcome in enclosing_tests(unit, node):
        guards = guards.then(guards_of_test(unit, test, outcome, topics))
    is_in_function = False
    for parent, child in unit.ancestors(node):
        if isinstance(parent, ast.Try):
            guards = guards.then(_guards_of_try(unit, parent, child))
        if not isinstance(child, ast.stmt):
            continue
        guards = guards.then(guards_before(unit, child, topics))
        if isinstance(parent, Function):
            is_in_function = True
        if is_in_function and isinstance(parent, Function | ast.ClassDef | ast.Module):
            guards = guards.then(_guards_of_skipping(unit, parent, topics))
    return guards


def enclosing_tests(unit: PyUnit, node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """Yield each test around `node`, innermost first, with the truth that leads to `node`."""
    for parent, child in unit.ancestors(node):
        match parent:
            case ast.If(test) | ast.While(test) if child is not test:
                yield test, unit.block_of(child) is parent.body
            case ast.IfExp(test) if child is not test:
                yield test, child is parent.body
            case ast.BoolOp(sign, operands) if isinstance(child, ast.expr):
                for earlier in operands[: operands.index(child)]:
                    yield earlier, isinstance(sign, ast.And)
            case ast.Assert(test, message) if child is message:
                yield test, False


def _guards_of_try(unit: PyUnit, statement: ast.Try, part: ast.AST) -> Guards:
    """Return the releases that get to a handler of a `try`, or to a statement of it."""
    if isinstance(part, ast.ExceptHandler):
        return Guards(exceptions.handler_reach(unit, statement, part))
    assert isinstance(part, ast.stmt)
    block, index = unit.place_of(part)
    if block is statement.finalbody or not exceptions.is_a_guard(unit, statement):
        return UNGUARDED
    run_before = statement.body[:index] if block is statement.body else statement.body
    return Guards(exceptions.reach_without_failure(unit, run_before))


@per_unit
def _guards_of_skipping(
    unit: PyUnit, scope: Function | ast.ClassDef | ast.Module, topics: Topics
) -> Guards:
    """Return the releases on which a test suite runs a function, or those of a class or module."""
    guards = UNGUARDED
    if _may_hold_tests(unit):  # if not, its decorators need not be looked up
        for mark in _marks_of(unit, scope):
            guards = guards.then(guards_of_mark(unit, mark, topics))
    if isinstance(scope, ast.ClassDef):
        for member in scope.body:
            if isinstance(member, ast.FunctionDef) and member.name in _SET_UP_METHODS:
                past_set_up = guards_past_block(unit, member.body, topics, return_goes_on=True)
                guards = guards.then(past_set_up)
    return guards


@per_unit
def _may_hold_tests(unit: PyUnit) -> bool:
    return b"test" in unit.text


def _marks_of(unit: PyUnit, scope: Function | ast.ClassDef | ast.Module) -> Iterator[ast.expr]:
    """Yield the decorators of a function or class, and the `pytestmark` of a class or module."""
    if not isinstance(scope, ast.Module):
        yield from scope.decorator_list
    if not isinstance(scope, Function):
        for binding in unit.names.every_binding("pytestmark"):
            mark = unit.names.assigned_value(binding)
            if mark and unit.names.scope_of(binding) is scope:
                yield mark


def runs_at_import(unit: PyUnit, node: ast.AST) -> bool:
    """Tell whether `node` lies outside the body of every function and lambda."""
    for parent, child in unit.ancestors(node):
        if isinstance(parent, Function) and isinstance(child, ast.stmt):
            return False
        if isinstance(parent, ast.Lambda) and child is parent.body:
            return False
    return True


def is_in_code_run_at_import(unit: PyUnit, span: Span) -> bool:
    """Tell whether the statement in which `span` starts runs at import."""
    starts, statements = _statements_in_order(unit)
    place = bisect_right(starts, span.start) - 1
    if place < 0:
        return True
    statement = statements[place]
    is_past_it = span.start >= unit.span(statement).end  # on a decorator of the next one
    if is_past_it and place + 1 < len(statements):
        statement = statements[place + 1]
    match statement:
        # A finding on a method's `self` is about how the method is called.
        case ast.FunctionDef(args=ast.arguments(args=[first, *_])):
            if span.start == unit.span(first).start:
                return False
    return runs_at_import(unit, statement)


@per_unit
def _statements_in_order(unit: PyUnit) -> tuple[list[int], list[ast.stmt]]:
    """Return where each statement starts, in order, and the statements themselves."""
    statements = sorted([node for node in unit.parent if isinstance(node, ast.stmt)], key=unit.span)
    return [unit.span(statement).start for statement in statements], statements


def never_runs(unit: PyUnit, node: ast.AST) -> bool:
    """Tell whether only a type checker reads `node`."""
    if unit.is_in_annotation(node) and not _evaluates_annotations(unit, unit.statement_of(node)):
        return True
    for test, outcome in enclosing_tests(unit, node):
        if outcome and last_name(test) == "TYPE_CHECKING":
            return True
    return unit.context.path.suffix.lower() == ".pyi"


def _evaluates_annotations(unit: PyUnit, statement: ast.stmt) -> bool:
    """Tell whether Python evaluates the annotations in a `def` or an annotated assignment."""
    for binding in unit.names.every_binding("annotations"):
        if isinstance(binding, ast.alias) and binding.name == "annotations":  # from __future__
            return False
    is_in_function = isinstance(unit.names.scope_of(statement), Function)
    return not (is_in_function and isinstance(statement, ast.AnnAssign))

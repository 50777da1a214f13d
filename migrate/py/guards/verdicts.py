"""The tests, and the `try` statements, that go one way on every torch that the project supports."""

import ast
from typing import NamedTuple

from migrate.project.unit import per_unit
from migrate.py.model.effects import has_no_effect
from migrate.py.model.reach import exceptions
from migrate.py.model.reach.conditions import fixed_answer
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import replaced_names
from migrate.py.model.values import is_changed_in_place
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Import, last_name
from migrate.releases import index
from migrate.releases.replacements import presence
from migrate.releases.sets import NEWEST, NONE, Releases, since
from migrate.releases.toolchains import depends_on_the_build

_TEST_RUNS_IF = {"skipif": False, "skipIf": False, "skipUnless": True}


class SkipCondition(NamedTuple):
    """The condition of a decorator such as `skipIf`."""

    test: ast.expr
    runs_if: bool  # the truth of `test` with which the decorated function is not skipped


def releases_to_support(unit: PyUnit) -> Releases:
    """Return the releases from the project's oldest supported one on, or none if it names none.

    An upper bound is left out, as the next release of the project may lift it.
    """
    floor = unit.context.target.floor
    if floor is None:
        return NONE
    return since(min(floor.version, NEWEST))


@per_unit
def fixed_truth(unit: PyUnit, test: ast.expr) -> bool | None:
    """Return the truth of a test that need not be made any more, or None if it must stay."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            truth = fixed_truth(unit, operand)
            return None if truth is None else not truth
        case ast.BoolOp():
            return _fixed_truth_of_operands(unit, test)
    return _fixed_truth_of_check(unit, test)


def _fixed_truth_of_operands(unit: PyUnit, test: ast.BoolOp) -> bool | None:
    """Return the fixed truth of an `and` or an `or`, or None if it must stay."""
    deciding = isinstance(test.op, ast.Or)  # the truth with which one operand decides the whole
    open_operands = []
    for operand in test.values:
        truth = fixed_truth(unit, operand)
        if truth is None:
            open_operands.append(operand)
        elif truth is deciding:
            # The operands before this one go too, so they must not do anything.
            can_go = all(has_no_effect(unit, earlier) for earlier in open_operands)
            return deciding if can_go else None
    return None if open_operands else not deciding


def _fixed_truth_of_check(unit: PyUnit, test: ast.expr) -> bool | None:
    """Return the fixed truth of a test without `not`, `and` or `or`, if it has one."""
    releases = releases_to_support(unit)
    if not releases:
        return None
    answer = fixed_answer(unit, test, releases)
    if answer is None:
        return None
    for name in answer.probed:
        is_supplied_here = name in replaced_names(unit) and presence(name).absent >= releases
        if is_supplied_here or _may_be_missing(name):
            return None
    for node in ast.walk(test):
        if isinstance(node, ast.NamedExpr) or _reads_dict_entry(node):
            return None
        if isinstance(node, ast.Name | ast.Attribute) and _may_be_set_later(unit, node):
            return None
    return answer.is_true


def _reads_dict_entry(node: ast.AST) -> bool:
    """Tell whether `node` is like `a["b"]` or `a.get`. Any code with the dict can change that."""
    match node:
        case ast.Subscript(slice=ast.Constant(str())) | ast.Attribute(attr="get"):
            return True
    return False


def _may_be_missing(name: str) -> bool:
    """Tell whether another build of torch, or a release to come, may lack a dotted name."""
    return depends_on_the_build(name) or NEWEST in index.deprecated(name)


def _may_be_set_later(unit: PyUnit, node: ast.Name | ast.Attribute) -> bool:
    """Tell whether a flag may only start out as a check of torch, and be changed by other code."""
    name = unit.names.qualified(node) or ""
    if name.startswith("builtins.") or is_under(name, "torch"):
        return False
    if isinstance(node, ast.Name):
        if is_changed_in_place(unit, node):
            return True
        if unit.names.owner(node.id, node) is not unit.root:
            return node.id in ("self", "cls")
    return unit.modules.stores_attribute(last_name(node))


@per_unit
def fixed_success(unit: PyUnit, statement: ast.Try) -> bool | None:
    """Tell whether a `try` that only gets names from torch always succeeds, or fails at once.

    Return None if it may do either, or if it does more than that.
    """
    releases = releases_to_support(unit)
    if not releases or statement.finalbody:
        return None
    names = _torch_names_taken(unit, statement.body)
    if not names or exceptions.treats_torch_as_optional(unit, statement):
        return None
    if not replaced_names(unit).isdisjoint(names):
        return None
    if all(presence(name).present >= releases for name in names):
        was_a_guard = any(presence(name).absent for name in names)
        if was_a_guard and not any(_may_be_missing(name) for name in names):
            return True
    elif _always_goes_to_first_handler(unit, statement, releases):
        return False
    return None


def _always_goes_to_first_handler(unit: PyUnit, statement: ast.Try, releases: Releases) -> bool:
    """Tell whether a `try` fails at its first name, into a handler that needs no exception."""
    first = statement.body[0]
    names = _torch_names_taken(unit, [first])
    if not names or not presence(names[0]).absent >= releases:
        return False
    handler = statement.handlers[0]
    raises_again = any(isinstance(node, ast.Raise) and not node.exc for node in ast.walk(handler))
    if handler.name or raises_again:
        return False
    failure = "ImportError" if isinstance(first, Import) else "AttributeError"
    return exceptions.catcher_of_handler(handler, statement.body).stops(failure)


def _torch_names_taken(unit: PyUnit, block: list[ast.stmt]) -> list[str]:
    """Return the names of torch that a block imports or looks up.

    Return none at all if it does anything else, other than to set a flag.
    """
    names = []
    for statement in block:
        match statement:
            case ast.Import(aliases) | ast.ImportFrom(names=aliases):
                names += [unit.names.loaded(alias) for alias in aliases]
            case ast.Assign([ast.Name()], ast.Attribute()) | ast.Expr(ast.Attribute()):
                names.append(unit.names.qualified(statement.value) or "")
            case ast.Assign([ast.Name()], ast.Constant()):
                pass
            case _:
                return []
    if all(is_under(name, "torch") for name in names):
        return names
    return []


def names_checked_by(unit: PyUnit, guard: ast.AST) -> set[str]:
    """Return the names of torch that the verdict on a dead guard rests on."""
    match guard:
        case ast.Try(body):
            return set(_torch_names_taken(unit, body))
        case ast.If(test, [inner, *_]) if fixed_truth(unit, test) is None:
            return names_checked_by(unit, inner)  # it only leads to dead code
        case ast.If(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
            return names_checked_by(unit, test)
        case ast.BoolOp(values=operands):
            return {name for operand in operands for name in names_checked_by(unit, operand)}
    assert isinstance(guard, ast.expr)
    if condition := skip_condition(guard):
        return names_checked_by(unit, condition.test)
    answer = fixed_answer(unit, guard, releases_to_support(unit))
    return set(answer.probed) if answer else set()


def holds_only_dead_code(unit: PyUnit, statement: ast.If) -> bool:
    """Tell whether an `if` only leads to a dead branch, so that just `pass` would be left in it."""
    match statement:
        case ast.If(test, body=[ast.If(orelse=[]) as inner], orelse=[]) if has_no_effect(
            unit, test
        ):
            return fixed_truth(unit, inner.test) is False or holds_only_dead_code(unit, inner)
    return False


def skip_condition(decorator: ast.expr) -> SkipCondition | None:
    """Return the condition of a decorator that skips a test, or None for any other decorator."""
    match decorator:
        case ast.Call(callee, [condition, *_]) if last_name(callee) in _TEST_RUNS_IF:
            return SkipCondition(condition, _TEST_RUNS_IF[last_name(callee)])
    return None

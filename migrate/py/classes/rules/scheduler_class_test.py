"""A test for `_LRScheduler`, from which torch's own schedulers no longer derive."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.core.version import TorchVersion
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.editing.plans.invariant import PlannedTree
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.model.effects import has_no_effect
from migrate.py.model.reach.control_flow import enclosing_tests, reach
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.py.syntax.tree import identifiers

_MODULE = "torch.optim.lr_scheduler"
_OLD = f"{_MODULE}._LRScheduler"
_PLATEAU = "ReduceLROnPlateau"  # it was no _LRScheduler, and is an LRScheduler since 2.2
_CHANGED = TorchVersion(2, 0)
_MESSAGE = (
    f"torch's schedulers are no _LRScheduler since torch {_CHANGED}, so this is false for them; "
    f"test for LRScheduler, and leave out {_PLATEAU}, which is now one"
)
_CONDITION = "the test is meant for torch's schedulers too, and not only for the project's own"

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    for use in uses_of(unit):
        if use.name != _OLD or not isinstance(use.node, ast.expr):
            continue
        test = _class_test_with(unit, use.node)
        if test is None or "LRScheduler" in identifiers(_whole_condition(unit, test)):
            continue
        reaching = reach(unit, use.node, f"{_MODULE}.LRScheduler")
        newest = reaching.newest(unit.context.target)
        if newest and newest >= _CHANGED and newest in reaching.certain:
            fix = _fix(unit, test, use.node, reaching.floor_for(_CHANGED))
            yield finding_with(unit, use.node, _MESSAGE, fix, Level.WARNING, "check")


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the fixes of `find` change the tree."""
    return PlannedTree(unit, find(unit))


def _class_test_with(unit: PyUnit, name: ast.expr) -> ast.Call | None:
    """Return the `isinstance` or `issubclass` that has `name` among its classes, or None."""
    classes: ast.AST = name
    while isinstance(unit.parent[classes], ast.Tuple | ast.BinOp):
        classes = unit.parent[classes]
    match unit.parent[classes]:
        case ast.Call(ast.Name("isinstance" | "issubclass"), [_, second]) as test:
            return test if second is classes else None
    return None


def _whole_condition(unit: PyUnit, test: ast.expr) -> ast.expr:
    """Return `test` with all the `and`, `or` and `not` around it."""
    for ancestor in unit.around(test):
        if not isinstance(ancestor, ast.BoolOp | ast.UnaryOp):
            break
        test = ancestor
    return test


def _fix(unit: PyUnit, test: ast.Call, name: ast.expr, since: TorchVersion) -> Fix | Refusal:
    """Have a class test name `LRScheduler`, and still leave out `ReduceLROnPlateau`.

    That needs a second test, unless a condition around this one names the class already.
    """
    plan = Plan(unit)
    new = plan.spell(f"{_MODULE}.LRScheduler", name)
    subject, classes = test.args
    conditions = [_whole_condition(unit, test)]
    conditions += [earlier for earlier, _ in enclosing_tests(unit, test)]
    if any(_PLATEAU.encode() in unit.source(condition) for condition in conditions):
        plan.replace(name, new)
        return plan.finish(_CONDITION, since)

    if not has_no_effect(unit, subject, on_trust=True):
        return Refusal("what is tested would be worked out twice")
    plateau = plan.spell(f"{_MODULE}.{_PLATEAU}", name)
    new_classes = unit.source(classes).replace(unit.source(name), new.encode()).decode()
    code = f"{{test}}({{subject}}, {new_classes}) and not {{test}}({{subject}}, {plateau})"
    if not isinstance(unit.parent[test], ast.stmt | ast.Call | ast.keyword):
        code = f"({code})"
    plan.replace(test, code, test=test.func, subject=subject)
    return plan.finish(_CONDITION, since)

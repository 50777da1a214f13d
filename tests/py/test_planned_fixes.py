"""The self-check of fixes that are made with a `Plan`."""

import ast
from pathlib import Path

import pytest

from migrate.core.finding import Level
from migrate.project.context import Context
from migrate.py.editing.plans.invariant import PlannedTree
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.model.unit import PyUnit

OLD = "a = 1\nprint(a)\nb = [a]\n"


def parsed(text):
    return PyUnit(text.encode(), Context(Path("a.py")))


@pytest.mark.parametrize(
    ("new", "is_equal"),
    [
        (OLD, True),
        ("a = 1\nc = 2\nprint(a)\nb = len([a])\n", True),
        ("a = 1\nc = 2\nprint(a)\nb = [a]\n", False),
        ("a = 1\nprint(a)\nb = len([a])\n", False),
        ("a = 1.0\nc = 2\nprint(a)\nb = len([a])\n", False),
        ("a = 1\nc = 2\nb = len([a])\n", False),
    ],
    ids=["unmade", "made", "first half", "second half", "another value", "a statement lost"],
)
def test_a_fix_is_made_in_full_or_not_at_all(new, is_equal):
    unit = parsed(OLD)
    (items,) = unit.nodes(ast.List)
    plan = Plan(unit)
    plan.insert_before(unit.root.body[1], "c = 2")
    plan.replace(items, "len({items})", items=items)
    finding = finding_with(unit, items, "", plan.finish(), Level.ERROR)
    assert (PlannedTree(unit, [finding]) == PlannedTree(parsed(new), [])) is is_equal

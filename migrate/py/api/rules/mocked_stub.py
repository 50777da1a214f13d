"""A mock of a function that torch keeps only as a stub that raises: `patch("torch.cholesky")`.

The function's callers move to its successor. A mock that stays behind sees none of their calls.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.py.editing.plans.invariant import PlannedTree
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.model.lookups import is_patch, lookup_at
from migrate.py.model.prerequisites import STUB_FAILURE
from migrate.py.model.reach.control_flow import reach
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import named_in_strings, uses_of
from migrate.py.syntax.tree import last_name
from migrate.releases import index
from migrate.releases.reach import unbroken_since
from migrate.releases.recipes import recipes
from migrate.releases.replacements import stubs
from migrate.releases.sets import NEWEST

# `setattr` is not among them, as a project also supplies a missing function with that.
_MOCKING = ("object", "patch", "spy")
_PASSING_CALLS_ON = ("side_effect", "wraps")


class _Mock(NamedTuple):
    call: ast.Call
    target: ast.Constant  # "torch.qr", or the "qr" of `patch.object(torch, "qr")`


def find(unit: PyUnit) -> Iterator[Finding]:
    for name, mocks in _mocks_of_stubs(unit).items():
        first = mocks[0].target
        level = level_of(unit, first, name, stubs(name), STUB_FAILURE)
        if level is None:
            continue
        wrapped = _wrapped_uses(unit, name)
        calls_the_stub = wrapped or any(last_name(mock.call.func) == "spy" for mock in mocks)
        if not calls_the_stub:
            level = min(level, Level.WARNING)
        successor = recipes()[name].main_callee
        message = (
            f"{name} was removed in torch {unbroken_since(stubs(name))}, and its mock will see no "
            f"call of what takes its place; mock that, such as {successor}"
        )
        fix = _fix(unit, name, mocks, wrapped)
        yield finding_with(unit, first, message, fix, level, "mock")


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the fixes of `find` change the tree."""
    return PlannedTree(unit, find(unit))


def _mocks_of_stubs(unit: PyUnit) -> dict[str, list[_Mock]]:
    """Return the file's mocks, by the dotted name of the stub that they replace."""
    mocks = defaultdict(list)
    for name, string in named_in_strings(unit):
        call = unit.parent[string]
        if not isinstance(call, ast.Call) or not is_patch(call):
            continue
        if last_name(call.func) in _MOCKING and name in recipes() and NEWEST in stubs(name):
            mocks[name].append(_Mock(call, string))
    return mocks


def _wrapped_uses(unit: PyUnit, name: str) -> list[ast.expr]:
    """Return each `torch.qr` of the like of `Mock(wraps=torch.qr)`."""
    wrapped = []
    for use in uses_of(unit):
        parent = unit.parent[use.node]
        if use.name == name and isinstance(parent, ast.keyword) and parent.arg in _PASSING_CALLS_ON:
            wrapped.append(parent.value)
    return wrapped


def _fix(unit: PyUnit, name: str, mocks: list[_Mock], wrapped: list[ast.expr]) -> Fix | Refusal:
    """Return the fix that moves all the file's mocks of one stub to its successor."""
    successor = recipes()[name].main_callee
    module, _, function = successor.rpartition(".")
    if name != f"torch.{function}":
        return Refusal("which function takes its place depends on the call")
    plan = Plan(unit)
    for mock in mocks:
        if lookup := lookup_at(mock.call):
            plan.replace(lookup.owner, plan.spell(module, lookup.owner))
        else:
            plan.replace(mock.target, repr(successor))
    for node in wrapped:
        plan.replace(node, plan.spell(successor, node))
    since = reach(unit, mocks[0].call).floor_for(min(index.name(successor).present))
    return plan.finish(f"the test suits the arguments and the result of {successor}", since)

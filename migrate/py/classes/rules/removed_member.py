"""A method or an attribute that a class of torch has lost. Those of tensors have their own rule."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.core.version import TorchVersion
from migrate.py.classes.members import MemberUse, is_torchs, member_uses
from migrate.py.editing.plans.invariant import PlannedTree
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.model.classes import is_super_call
from migrate.py.model.observed import failed_with
from migrate.py.model.reach.control_flow import never_runs, reach
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.releases import index
from migrate.releases.reach import supported
from migrate.releases.subclassing import member_row, private_successor


def find(unit: PyUnit) -> Iterator[Finding]:
    newest = max(supported(unit.context.target))
    for use in member_uses(unit):
        member = use.node.attr
        where = index.has_instance_attribute(use.base, member)
        removal = where.removal(newest) if newest in where.absent else None
        if not removal:
            continue
        # The rule removed-api has `Base.member`, and removed-method has an iterator's `next`.
        if use.is_unbound or member == "next" or never_runs(unit, use.node):
            continue
        level = level_of(unit, use.node, use.name, where.absent, "AttributeError")
        if _has_failed(unit, use.node):
            level = Level.ERROR
        elif level is None or _is_asked_for(unit, use.node) or not is_torchs(unit, use):
            continue
        elif _may_be_set_elsewhere(unit, use):
            level = min(level, Level.WARNING)
        yield _finding(unit, use, removal, level)


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the fixes of `find` change the tree."""
    return PlannedTree(unit, find(unit))


def _has_failed(unit: PyUnit, member: ast.Attribute) -> bool:
    places = (member, unit.call_of(member) or member)
    return any(failed_with(unit, place, f"no attribute '{member.attr}'") for place in places)


def _is_asked_for(unit: PyUnit, member: ast.Attribute) -> bool:
    """Tell whether the function names the member in a string, as `hasattr` and `setattr` do."""
    scope = unit.function_around(member) or unit.root
    return any(text == member.attr and unit.is_within(node, scope) for text, node in unit.strings)


def _may_be_set_elsewhere(unit: PyUnit, use: MemberUse) -> bool:
    member = use.node.attr
    if is_super_call(use.node.value):
        return False
    return any(text == member for text, _ in unit.strings) or unit.modules.stores_attribute(member)


def _finding(unit: PyUnit, use: MemberUse, removal: TorchVersion, level: Level) -> Finding:
    """Return the finding for a removed member. An error gets a fix, if there is a successor."""
    member = use.node.attr
    message = f"{use.name} was removed in torch {removal}"
    row = member_row(use.base, member)
    successor = row.new or private_successor(use.base, member)
    fix: Fix | Refusal | None = None
    if successor:
        message += f"; use {successor}"
        plan = Plan(unit)
        plan.replace(use.node, f"{{owner}}.{successor}", owner=use.node.value)
        condition = f"{successor} does what {member} did, and nothing overrides the old name"
        first = min(index.has_instance_attribute(use.base, successor).present)
        fix = plan.finish(condition, reach(unit, use.node).floor_for(first))
    elif row.advice:
        message += f"; {row.advice}"
    if level is not Level.ERROR:
        fix = None
    return finding_with(unit, use.node, message, fix, level, "use")

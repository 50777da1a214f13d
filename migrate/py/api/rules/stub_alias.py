"""Another name for a function that torch keeps only as a stub that raises: `qr = torch.qr`."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.finding import Finding, Fix, Level
from migrate.py.editing.comparison import Substitutions
from migrate.py.editing.recipes.invariant import RewriteInvariant
from migrate.py.editing.recipes.wrapping import Wrapper, wrapper_for
from migrate.py.model.graph.summary import Role
from migrate.py.model.prerequisites import STUB_FAILURE
from migrate.py.model.reach.control_flow import never_runs, reach
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import Use, uses_of
from migrate.releases.reach import unbroken_since
from migrate.releases.replacements import REMOVED, stubs
from migrate.releases.sets import NEWEST


class _Alias(NamedTuple):
    use: Use
    assignment: ast.Assign
    variable: ast.Name


def find(unit: PyUnit) -> Iterator[Finding]:
    for alias in _aliases(unit):
        name = alias.use.name
        level = level_of(unit, alias.use.node, name, stubs(name), STUB_FAILURE)
        if level is None or never_runs(unit, alias.assignment):
            continue
        if not _is_called(unit, alias.variable):
            level = min(level, Level.WARNING)
        message = f"{name} was removed in torch {unbroken_since(stubs(name))}"
        message += f", so calling `{alias.variable.id}` raises"
        if name in REMOVED:
            message += f"; {REMOVED[name].advice}"
        span = unit.span(alias.use.node)
        yield Finding(span, message, _fix(unit, alias), level, "reference", span, is_harmful=True)


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the new code of `_plan` pass."""
    return RewriteInvariant(unit, _plan)


def _plan(unit: PyUnit) -> Substitutions:
    """Return, for each assignment of an alias, the function that its fix writes instead."""
    plan: dict[ast.AST, ast.AST] = {}
    for alias in _aliases(unit):
        if wrapper := _wrapper(unit, alias):
            plan[alias.assignment] = wrapper.definition
    return plan


def _aliases(unit: PyUnit) -> Iterator[_Alias]:
    """Yield each `name = torch.f` where `f` now exists only to raise."""
    for use in uses_of(unit):
        parent = unit.parent[use.node]
        match parent:
            case ast.Assign([ast.Name() as variable], value) if value is use.node:
                if NEWEST in stubs(use.name):
                    yield _Alias(use, parent, variable)


def _is_called(unit: PyUnit, variable: ast.Name) -> bool:
    """Tell whether this file, or another of the project, calls the variable."""
    if any(unit.call_of(load) for load in unit.names.loads_of(variable.id, variable)):
        return True
    return any(reader.role is Role.CALL for reader in unit.modules.readers(variable.id))


def _wrapper(unit: PyUnit, alias: _Alias) -> Wrapper | None:
    """Return a function to take the place of the alias, or None if none can be written."""
    row = REMOVED.get(alias.use.name)
    is_in_a_class = isinstance(unit.names.scope_of(alias.assignment), ast.ClassDef)
    if row is None or row.recipe is None or is_in_a_class:  # there a function would be a method
        return None
    return wrapper_for(unit, row.recipe, alias.assignment, alias.variable.id)


def _fix(unit: PyUnit, alias: _Alias) -> Fix | None:
    """Replace the alias with a function that does what torch's did. None if none can be written."""
    wrapper = _wrapper(unit, alias)
    if wrapper is None:
        return None
    since = reach(unit, alias.assignment).floor_for(wrapper.fix.since)
    condition = f"no class has `{alias.variable.id}` as an attribute, where it would be a method"
    if wrapper.fix.condition:
        condition = f"{wrapper.fix.condition}, and {condition}"
    return Fix.of(wrapper.fix.edits, since, condition)

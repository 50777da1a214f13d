"""A use of something that torch has removed."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.py.api.breaks import Break
from migrate.py.api.removals import hidden_removals, removal_finding, removal_findings, removed_uses
from migrate.py.api.removed_imports import define_here, import_as_member, with_helpers_imported
from migrate.py.api.stopgaps import stopgap_for
from migrate.py.api.unscripting import COMPILERS, unscripted, without_script
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.editing.renaming.invariant import RenamingInvariant
from migrate.py.model.reach.control_flow import never_runs
from migrate.py.model.unit import PyUnit
from migrate.releases.replacements import REMOVED, STOPGAPS, Replacements, own_definitions

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    others = []
    for broken in removed_uses(unit, of_aliases=False):
        outcome = _fix_without_a_new_name(unit, broken)
        outcome = stopgap_for(unit, broken, has_another_fix=isinstance(outcome, Fix)) or outcome
        if outcome:
            yield removal_finding(unit, broken, outcome)
        else:
            others.append(broken)
    yield from removal_findings(unit, others)
    yield from hidden_removals(unit, of_aliases=False)


def _fix_without_a_new_name(unit: PyUnit, broken: Break) -> Fix | Refusal | None:
    """Return the fix of an error that no renaming mends, or None if the use is no such one."""
    node = broken.prerequisite.node
    if broken.level is not Level.ERROR or never_runs(unit, node):
        return None
    if broken.name in COMPILERS:
        return unscripted(unit, broken.prerequisite.use)
    if isinstance(node, ast.alias) and broken.name == unit.names.loaded(node):
        if broken.name in own_definitions():
            return define_here(unit, node)
        if broken.is_only_the_module:
            return import_as_member(unit, node)
    return None


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the table's replacements pass."""
    table: Replacements = REMOVED
    if unit.context.has_a_run:
        table = {**REMOVED, **STOPGAPS}
    return RenamingInvariant(without_script(with_helpers_imported(unit)), table)

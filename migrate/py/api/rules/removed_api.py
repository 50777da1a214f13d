"""A use of something that torch has removed."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.py.api.removals import hidden_removals, removal_finding, removal_findings, removed_uses
from migrate.py.api.unscripting import SCRIPT_NAME, unscripted, without_script
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.editing.renaming.invariant import RenamingInvariant
from migrate.py.model.reach.control_flow import never_runs
from migrate.py.model.unit import PyUnit
from migrate.releases.replacements import REMOVED

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    others = []
    for broken in removed_uses(unit, of_aliases=False):
        is_script = broken.name == SCRIPT_NAME and broken.level is Level.ERROR
        if is_script and not never_runs(unit, broken.needed.node):
            yield removal_finding(unit, broken, unscripted(unit, broken.needed.use))
        else:
            others.append(broken)
    yield from removal_findings(unit, others)
    yield from hidden_removals(unit, of_aliases=False)


def invariant(unit: PyUnit) -> object:
    return RenamingInvariant(without_script(unit), REMOVED)

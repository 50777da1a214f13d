"""The findings for names that torch has removed, which two rules share.

`removed-alias` has those that stood for something in Python itself, and `removed-api` the rest.
"""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.core.version import TorchVersion
from migrate.py.api.breaks import Break, Kind, every_break
from migrate.py.editing.recipes.inlining import advice_for
from migrate.py.editing.renaming.finding import Renaming, renaming_at
from migrate.py.model.reach.control_flow import never_runs
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import hidden_names
from migrate.releases import index
from migrate.releases.reach import Reach
from migrate.releases.replacements import REMOVED, Replacement, presence, stubs


def removed_uses(unit: PyUnit, *, of_aliases: bool) -> list[Break]:
    """Return the failing uses of removed names: of the aliases, or of all the others."""
    found = []
    for broken in every_break(unit):
        is_of_a_name = broken.kind is Kind.GONE and not broken.prerequisite.keyword
        if is_of_a_name and _replacement_of(broken.name).is_alias == of_aliases:
            found.append(broken)
    return found


def removal_findings(unit: PyUnit, uses: list[Break]) -> Iterator[Finding]:
    """Yield a finding for each use, or one for an import whose fix mends several."""
    mended = set()
    for broken in uses:
        is_only_for_types = never_runs(unit, broken.prerequisite.node)
        renaming = _renaming_of(unit, broken)
        if renaming is None or isinstance(renaming.outcome, Refusal):
            if not is_only_for_types:
                yield removal_finding(unit, broken, renaming.outcome if renaming else None)
        elif renaming.span not in mended:
            mended.add(renaming.span)
            finding = removal_finding(unit, broken, renaming.outcome)
            level = Level.WARNING if is_only_for_types else finding.level
            span = renaming.span
            yield Finding(span, finding.message, renaming.outcome, level, renaming.subject, span)


def _renaming_of(unit: PyUnit, broken: Break) -> Renaming | None:
    """Return the renaming that mends a broken use, or None if there is none to make."""
    new = _replacement_of(broken.name)
    # What still works on every supported torch stays, unless Python itself has its equal.
    if not new.new_code or (broken.is_excluded and not new.is_alias):
        return None
    return renaming_at(unit, REMOVED, broken.prerequisite.use, broken.name)


def removal_finding(unit: PyUnit, broken: Break, outcome: Fix | Refusal | None) -> Finding:
    """Return the finding for one use, with its fix or the reason why it has none."""
    message = _was_removed(broken.name, broken.presence.removal(broken.release))
    ceiling = unit.context.target.ceiling
    if broken.is_excluded and ceiling:
        message += f", which {ceiling.statement} excludes"
    if broken.is_only_the_module:
        package, _, member = broken.name.rpartition(".")
        message = (
            f"the module {message}; the name is still there for `from {package} import {member}`"
        )
    else:
        message += _advice_for_use(unit, broken)
    if isinstance(outcome, Refusal):
        return broken.finding(unit, f"{message}. It is not rewritten, as {outcome}")
    return broken.finding(unit, message, outcome)


def hidden_removals(unit: PyUnit, *, of_aliases: bool) -> Iterator[Finding]:
    """Yield an error for each removed name in text outside the tree, such as a magic."""
    for name, span, place in hidden_names(unit):
        where = presence(name)
        new = _replacement_of(name)
        level = Reach().level(where.absent | stubs(name), unit.context.target, at_import=False)
        if level is Level.ERROR and where.present and new.is_alias == of_aliases:
            message = _was_removed(
                name, new.removed or where.removal(max(where.absent or stubs(name)))
            )
            message += f"{_advice(name)}. It is not rewritten, as it is inside {place}"
            yield Finding(span, message, None, level, "use", span)


def _replacement_of(name: str) -> Replacement:
    """Return what takes the place of a removed name. It is empty if nothing is known."""
    return REMOVED.get(name) or Replacement()


def _was_removed(name: str, release: TorchVersion | None) -> str:
    release = release or _replacement_of(name).removed
    return f"{name} was removed in torch {release}" if release else f"{name} was removed"


def _advice_for_use(unit: PyUnit, broken: Break) -> str:
    """Return the end of a message. A call that has a recipe is told its own new code."""
    recipe = _replacement_of(broken.name).recipe
    callee = broken.prerequisite.use.node
    if recipe and isinstance(callee, ast.expr):
        return f"; {advice_for(unit, recipe, callee)}"
    return _advice(broken.name)


def _advice(name: str) -> str:
    """Return the end of a message, from its semicolon on. It is empty if there is no advice."""
    new = _replacement_of(name)
    if new.advice:
        return f"; {new.advice}"
    if new.new_code:
        return f"; use {new.new_code}"
    if moved := index.moved_to(name):
        return f"; it seems to have moved to {moved}"
    return ""

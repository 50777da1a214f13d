"""What the rules for removed names share."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.core.version import TorchVersion
from migrate.py.api.breaks import Break, Kind, every_break
from migrate.py.editing.renaming import renaming_at
from migrate.py.model.reach.control_flow import never_runs
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import hidden_names
from migrate.releases import index
from migrate.releases.reach import Reach
from migrate.releases.twins import REMOVED, Twin, presence, stubs

_NO_ROW = Twin()


def gone(unit: PyUnit, are_aliases: bool) -> Iterator[Break]:
    for found in every_break(unit):
        is_name = found.kind is Kind.GONE and not found.need.keyword
        if is_name and REMOVED.get(found.name, _NO_ROW).is_alias == are_aliases:
            yield found


def removals(unit: PyUnit, found: list[Break]) -> Iterator[Finding]:
    """One for each use, or for each import whose fix mends several."""
    seen = set()
    for one in found:
        has_equal = REMOVED.get(one.name, _NO_ROW).replacement
        renaming = renaming_at(unit, REMOVED, one.need.use, one.name) if has_equal else None
        outcome = renaming.outcome if renaming else None
        # What still works on every supported torch stays, unless Python itself has its equal.
        if one.is_excluded and not REMOVED[one.name].is_alias:
            outcome = None
        if renaming and isinstance(outcome, Fix):
            if renaming.span not in seen:
                seen.add(renaming.span)
                finding = removal(unit, one, outcome)
                span = renaming.span
                level = Level.WARNING if never_runs(unit, one.need.node) else finding.level
                yield Finding(span, finding.message, outcome, level, renaming.subject, span)
        elif not never_runs(unit, one.need.node):
            yield removal(unit, one, outcome)


def removal(unit: PyUnit, found: Break, outcome: Fix | Refusal | None) -> Finding:
    version = found.where.removal(found.release)
    message = _lead(unit, found.name, version, found.is_excluded)
    if isinstance(outcome, Refusal):
        return found.finding(unit, f"{message} ({outcome})")
    return found.finding(unit, message, outcome)


def hidden_removals(unit: PyUnit, are_aliases: bool) -> Iterator[Finding]:
    """Those in text that the tree does not cover, such as a magic."""
    for name, span, place in hidden_names(unit):
        where, row = presence(name), REMOVED.get(name, _NO_ROW)
        level = Reach().level(where.absent | stubs(name), unit.context.target, at_import=False)
        if level is Level.ERROR and where.present and row.is_alias == are_aliases:
            message = _lead(unit, name, row.removed or where.removal(max(where.absent)), False)
            yield Finding(span, f"{message} (it is inside {place})", None, level, "use", span)


def _lead(unit: PyUnit, name: str, version: TorchVersion | None, is_excluded: bool) -> str:
    row, ceiling = REMOVED.get(name, _NO_ROW), unit.context.target.ceiling
    version = version or row.removed
    message = f"{name} was removed in torch {version}" if version else f"{name} was removed"
    if is_excluded and ceiling:
        message += f", which {ceiling.statement} excludes"
    if advice := row.advice or (row.replacement and f"use {row.replacement}"):
        return f"{message}; {advice}"
    moved = index.moved_to(name)
    return f"{message}; it seems to have moved to {moved}" if moved else message

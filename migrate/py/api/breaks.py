"""The uses of torch that fail on a supported release. Each rule of this subject takes one kind."""

import ast
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.core.finding import Finding, Fix, Level
from migrate.core.results import Limit
from migrate.core.version import Target, TorchVersion
from migrate.project.unit import per_unit
from migrate.py.model.compat_modules import compat_modules
from migrate.py.model.graph.summary import Role
from migrate.py.model.prerequisites import (
    STUB_FAILURE,
    Prerequisite,
    module_presence,
    passed_keywords,
    prerequisites,
)
from migrate.py.model.reach.control_flow import never_runs, runs_at_import
from migrate.py.model.reach.guarded_uses import guards_of_use, level_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import Use, patcher_of, replaced_names, uses_of
from migrate.py.syntax.dotted import is_under, prefixes
from migrate.releases import index
from migrate.releases.foreach import PRIVATE_PREFIX, SIGNATURES
from migrate.releases.reach import Reach, supported
from migrate.releases.replacements import REMOVED, listed_prefix, presence
from migrate.releases.sets import NEWEST, Presence

_FOREACH = ("torch.foreach.", f"torch.{PRIVATE_PREFIX}")


class Kind(Enum):
    GONE = auto()  # torch has removed it
    TOO_NEW = auto()  # it came after a release that the project supports
    UNKNOWN = auto()  # no release had it


class Break(NamedTuple):
    """A use that fails on a release which the project supports, and which reaches it."""

    prerequisite: Prerequisite  # what the use needs of torch
    name: str  # the start of the needed name that is missing, or that a table has a row for
    presence: Presence  # the releases that have that start, and those that lack it
    level: Level
    release: TorchVersion  # the newest one that fails
    is_excluded: bool = False  # only a release above the project's upper bound fails
    doubt: str = ""  # why it may not fail after all

    @property
    def kind(self) -> Kind:
        """Whether what is missing was removed, has yet to come, or never existed."""
        comes_later = self.presence.arrival(self.release) is not None
        if self.presence.removal(self.release):
            # A name can go and return. If only the gap fails, the project is too early for it.
            is_in_a_gap = comes_later and self.level is not Level.ERROR and not self.is_excluded
            return Kind.TOO_NEW if is_in_a_gap else Kind.GONE
        if comes_later:
            return Kind.TOO_NEW
        if self.name in REMOVED and not self.prerequisite.keyword:
            return Kind.GONE
        return Kind.UNKNOWN

    @property
    def is_only_the_module(self) -> bool:
        """Whether a module is gone, while a function or a class still has its name."""
        is_an_import = isinstance(self.prerequisite.node, ast.alias)
        return is_an_import and self.release in presence(self.name).present

    @property
    def display_name(self) -> str:
        """How a message names what is missing."""
        return _shown(self.prerequisite, self.name)

    def finding(self, unit: PyUnit, message: str, fix: Fix | None = None) -> Finding:
        """Return a finding at the missing name or keyword, with any doubt after the message."""
        span, subject = _place_of(unit, self.prerequisite, self.name)
        if self.doubt:
            message += f" ({self.doubt})"
        return Finding(span, message, fix, self.level, subject, span)


def breaks(unit: PyUnit, kind: Kind) -> Iterator[Break]:
    """Yield the failing uses of one kind, except those that only a type checker reads."""
    for broken in every_break(unit):
        if broken.kind is kind and not never_runs(unit, broken.prerequisite.node):
            yield broken


@per_unit
def every_break(unit: PyUnit) -> list[Break]:
    found = []
    for needed in prerequisites(unit):
        # The rules for foreach know more about its calls.
        is_foreach_call = needed.name.startswith(_FOREACH) and unit.call_of(needed.use.node)
        if not needed.lacking or is_foreach_call:
            continue
        if broken := _break_of(unit, needed):
            found.append(broken)
    return found


def limits(unit: PyUnit) -> Iterator[Limit]:
    """Yield the uses that certainly fail on some release, whichever the project supports."""
    for needed in (*prerequisites(unit), *_prerequisites_of_compat_calls(unit)):
        if not needed.lacking:
            continue
        lacking = needed.lacking & _reach_of(unit, needed).certain
        if not lacking or never_runs(unit, needed.node) or _is_supplied_here(unit, needed):
            continue
        name, _ = _missing_part(unit, needed, max(lacking))
        if not _supplier(unit, needed, name):
            span, _ = _place_of(unit, needed, name)
            yield Limit(_shown(needed, name), lacking, runs_at_import(unit, needed.node), span)


def _prerequisites_of_compat_calls(unit: PyUnit) -> Iterator[Prerequisite]:
    """Yield what each foreach op of a compatibility module needs: the private op that it calls."""
    for module in compat_modules(unit):
        for use in uses_of(unit, module):
            op = use.name.rpartition(".")[2]
            if op in SIGNATURES and isinstance(use.node, ast.expr):
                name = f"torch.{PRIVATE_PREFIX}{op}"
                where = presence(name)
                private = Use(use.node, name)
                yield Prerequisite(private, use.node, name, where, where.absent, "AttributeError")


def _break_of(unit: PyUnit, needed: Prerequisite) -> Break | None:
    """Return how a prerequisite fails for this project, or None if it does not."""
    target = unit.context.target
    level = _level(unit, needed, target)
    has_a_row = not needed.keyword and listed_prefix(needed.name, REMOVED) is not None
    is_excluded = level is None and has_a_row and target.ceiling is not None
    if is_excluded:  # it is worth a note that the upper bound is all that keeps this working
        target = Target(target.floor)
        level = Level.NOTE if _level(unit, needed, target) is Level.ERROR else None
    if level is None or _is_supplied_here(unit, needed):
        return None
    if _is_a_call_of_an_alias(unit, needed):
        return None
    if not has_a_row and _is_beyond_the_index(unit, needed):
        return None
    release = max(_reach_of(unit, needed).possible & supported(target) & needed.lacking)
    name, where = _missing_part(unit, needed, release)
    broken = Break(needed, name, where, level, release, is_excluded)
    if level <= Level.NOTE:
        return broken
    if file := _supplier(unit, needed, name):
        return broken._replace(level=Level.NOTE, doubt=f"unless {file} has supplied it by then")
    return broken


def _is_a_call_of_an_alias(unit: PyUnit, needed: Prerequisite) -> bool:
    """Tell whether a stub is called by the name that another module's `qr = torch.qr` gave it.

    That assignment has the finding, and its fix mends all the callers.
    """
    use = needed.use
    if needed.failure != STUB_FAILURE or not use.is_borrowed or use.start != use.name:
        return False
    return any(sighting.role is Role.ALIAS for sighting in unit.modules.mentions(use.name))


def _level(unit: PyUnit, needed: Prerequisite, target: Target) -> Level | None:
    return level_of(unit, needed.node, needed.name, needed.lacking, needed.failure, target)


def _reach_of(unit: PyUnit, needed: Prerequisite) -> Reach:
    """Return the releases that get to a use with nothing to catch its failure."""
    return guards_of_use(unit, needed.node, needed.name, needed.lacking, needed.failure).reach


def _is_beyond_the_index(unit: PyUnit, needed: Prerequisite) -> bool:
    """Tell whether the use is of a torch that the index does not know.

    torch's own sources are a release of their own, and a newer torch may have any name.
    """
    floor = unit.context.target.floor
    if floor and floor.version > NEWEST and not needed.where.present:
        return True
    return is_under(unit.context.module_name, "torch")


def _is_supplied_here(unit: PyUnit, needed: Prerequisite) -> bool:
    """Tell whether the file itself puts the name in place. A config module refuses a new key."""
    for name in prefixes(needed.name):
        if name in replaced_names(unit) and not index.is_config(name.rpartition(".")[0]):
            return True
    return False


def _supplier(unit: PyUnit, needed: Prerequisite, name: str) -> str | None:
    """Return a file that assigns the name, or for a keyword one that replaces the function."""
    if index.is_config(name.rpartition(".")[0]):
        return None
    path = patcher_of(unit, name)
    return path.name if path else None


def _missing_part(
    unit: PyUnit, needed: Prerequisite, release: TorchVersion
) -> tuple[str, Presence]:
    """Return the start of the needed name that `release` lacks, and the releases that have that."""
    if needed.keyword or needed.failure == STUB_FAILURE:
        return needed.name, needed.where
    module = ""  # what an import needs to be a module, and not just any name
    if isinstance(needed.node, ast.alias):
        module = unit.names.module_of(needed.node) or needed.name
    candidates = prefixes(needed.name)
    if listed := listed_prefix(needed.name, REMOVED):
        candidates.insert(0, listed)
    for name in candidates:
        where = module_presence(name) if is_under(module, name) else presence(name)
        if release in where.absent:
            return name, where
    return needed.name, needed.where


def _shown(needed: Prerequisite, name: str) -> str:
    return f"{name}({needed.keyword}=)" if needed.keyword else name


def _place_of(unit: PyUnit, needed: Prerequisite, name: str) -> tuple[Span, str]:
    """Return where a finding about the missing `name` goes, and what the summary counts it as."""
    if needed.keyword and isinstance(needed.node, ast.Call):
        value = passed_keywords(needed.use.name, needed.node)[needed.keyword]
        keyword = unit.parent[value]
        argument = keyword if isinstance(keyword, ast.keyword) else value
        return unit.span(argument), "argument"
    node = needed.use.spelling(name) or needed.node
    subject = "import" if isinstance(node, ast.alias) else "use"
    return unit.span(node), subject

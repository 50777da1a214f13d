"""The uses of torch that fail on a supported release. Each rule of this subject takes one kind."""

import ast
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.core.finding import Finding, Fix, Level
from migrate.core.version import Target, TorchVersion
from migrate.project.unit import per_unit
from migrate.py.model.graph.summary import Role
from migrate.py.model.needs import (
    STUB_FAILURE,
    Need,
    every_need,
    module_presence,
    passed_keywords,
)
from migrate.py.model.reach.control_flow import never_runs
from migrate.py.model.reach.guarded_uses import guards_of_use, level_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import replaced_names
from migrate.py.syntax.dotted import is_under, prefixes
from migrate.releases import index
from migrate.releases.foreach import PRIVATE_PREFIX
from migrate.releases.reach import supported
from migrate.releases.sets import NEWEST, Presence
from migrate.releases.twins import REMOVED, listed_prefix, presence

_FOREACH = ("torch.foreach.", f"torch.{PRIVATE_PREFIX}")


class Kind(Enum):
    GONE = auto()
    TOO_NEW = auto()
    UNKNOWN = auto()


class Break(NamedTuple):
    need: Need
    name: str  # the start of the need's name that is missing, or that a table has a row for
    where: Presence
    level: Level
    release: TorchVersion  # the newest one that fails
    is_excluded: bool = False  # only a release above the project's ceiling fails
    doubt: str = ""  # why it may not fail after all

    @property
    def kind(self) -> Kind:
        if self.where.removal(self.release):
            is_back = self.level is not Level.ERROR and self.where.arrival(self.release)
            return Kind.TOO_NEW if is_back and not self.is_excluded else Kind.GONE
        if self.where.arrival(self.release):
            return Kind.TOO_NEW
        return Kind.GONE if self.name in REMOVED and not self.need.keyword else Kind.UNKNOWN

    @property
    def shown(self) -> str:
        return shown(self.need, self.name)

    def finding(self, unit: PyUnit, message: str, fix: Fix | None = None) -> Finding:
        span, subject = place_of(unit, self.need, self.name)
        message += f" ({self.doubt})" if self.doubt else ""
        return Finding(span, message, fix, self.level, subject, span)


def breaks(unit: PyUnit, kind: Kind) -> Iterator[Break]:
    """Those in code that runs."""
    found = (one for one in every_break(unit) if one.kind is kind)
    return (one for one in found if not never_runs(unit, one.need.node))


@per_unit
def every_break(unit: PyUnit) -> list[Break]:
    needs = (need for need in every_need(unit) if need.lacking and not _is_foreachs(unit, need))
    return [found for need in needs if (found := _break(unit, need))]


def is_supplied(unit: PyUnit, need: Need) -> bool:
    """Whether the file itself puts the name in place. A config module refuses a new key."""
    supplied = (name for name in prefixes(need.name) if name in replaced_names(unit))
    return any(not index.is_config(name.rpartition(".")[0]) for name in supplied)


def supplier(unit: PyUnit, need: Need, name: str) -> str | None:
    """Another file that assigns the name. What a test patches is not there for other code."""
    if need.keyword or index.is_config(name.rpartition(".")[0]):
        return None
    for sighting in unit.modules.replacements(name):
        path = sighting.path
        if path == unit.context.path or "test" in path.name + path.parent.name:
            continue
        if sighting.role is Role.STORE or unit.modules.summary_of(path) is None:
            return path.name
    return None


def missing_part(unit: PyUnit, need: Need, release: TorchVersion) -> tuple[str, Presence]:
    """The start of the name that `release` lacks, and the releases that have that."""
    if need.keyword or need.failure == STUB_FAILURE:
        return need.name, need.where
    listed = listed_prefix(need.name, REMOVED)
    node = need.node
    module = unit.names.module_of(node) or need.name if isinstance(node, ast.alias) else ""
    for name in (*filter(None, [listed]), *prefixes(need.name)):
        where = module_presence(name) if is_under(module, name) else presence(name)
        if release in where.absent:
            return name, where
    return need.name, need.where


def shown(need: Need, name: str) -> str:
    return f"{name}({need.keyword}=)" if need.keyword else name


def place_of(unit: PyUnit, need: Need, name: str) -> tuple[Span, str]:
    """Where a finding about it goes, and what the summary counts that as."""
    if need.keyword and isinstance(need.node, ast.Call):
        value = passed_keywords(need.use.name, need.node)[need.keyword]
        keyword = unit.parent[value]
        return unit.span(keyword if isinstance(keyword, ast.keyword) else value), "argument"
    node = need.use.spelling(name) or need.node
    return unit.span(node), "import" if isinstance(node, ast.alias) else "use"


def _break(unit: PyUnit, need: Need) -> Break | None:
    target = unit.context.target
    level = _level(unit, need, target)
    is_listed = not need.keyword and listed_prefix(need.name, REMOVED)
    is_excluded = level is None and bool(is_listed and target.ceiling)
    if is_excluded:
        target = Target(target.floor)
        level = Level.NOTE if _level(unit, need, target) is Level.ERROR else None
    if level is None or is_supplied(unit, need):
        return None
    # torch's own sources are a release of their own, and a newer torch may have any name.
    is_ahead = target.floor and target.floor.version > NEWEST and not need.where.present
    if not is_listed and (is_ahead or is_under(unit.context.module_name, "torch")):
        return None
    reaching = guards_of_use(unit, need.node, need.name, need.lacking, need.failure).reach
    release = max(reaching.possible & supported(target) & need.lacking)
    found = Break(need, *missing_part(unit, need, release), level, release, is_excluded)
    if level > Level.NOTE and (file := supplier(unit, need, found.name)):
        return found._replace(level=Level.NOTE, doubt=f"unless {file} has supplied it by then")
    return found


def _level(unit: PyUnit, need: Need, target: Target) -> Level | None:
    return level_of(unit, need.node, need.name, need.lacking, need.failure, target)


def _is_foreachs(unit: PyUnit, need: Need) -> bool:
    """Whether it is a foreach call, whose own rules know more."""
    return need.name.startswith(_FOREACH) and unit.call_of(need.use.node) is not None

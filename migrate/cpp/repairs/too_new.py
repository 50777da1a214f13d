"""Findings for what came to torch after a release that the project supports."""

from migrate.core.finding import Finding, Level
from migrate.core.version import Target
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.model.uses import Use, Wanted
from migrate.cpp.syntax.directives import OPENS
from migrate.releases.reach import supported


def may_be_too_new(unit: CppUnit) -> Wanted:
    """Whether a supported release lacks what a later one has, and that can matter in the file."""
    target = unit.context.target
    releases = supported(target)
    # With no floor, only the newest release that reaches a use counts.
    if not target.floor and not any(line.keyword in OPENS for line in unit.directives):
        releases = frozenset([max(releases)])
    return lambda where: any(where.arrival(old) for old in where.absent & releases)


def too_new(use: Use, target: Target, subject: str) -> Finding | None:
    if (level := use.level(target)) is None or use.removal(target):
        return None
    failing = use.reach.possible & supported(target) & use.lacking
    if (first := use.where.arrival(max(failing))) is None:
        return None
    stated = max(failing) if level is Level.ERROR else min(failing)
    message = f"{use.name} needs torch {first}, and the project supports {stated}"
    return Finding(use.span, message, None, level, subject)

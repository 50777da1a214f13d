"""What the rules share for a header or a macro that some releases of torch lack.

It is *gone* if an older release had it, and *too new* if only a later one does.
"""

from migrate.core.finding import Finding, Level
from migrate.core.version import Target, TorchVersion
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.model.uses import PresenceFilter, Use
from migrate.cpp.syntax.directives import OPENS
from migrate.releases.reach import supported, too_new_message
from migrate.releases.sets import Presence


def may_be_gone(presence: Presence) -> bool:
    """Tell whether some release lacks what an older one had."""
    if not presence.present or not presence.absent:
        return False
    return min(presence.present) < max(presence.absent)


def gone_message(use: Use, removal: TorchVersion) -> str:
    """Say that a name is gone. It "was removed in" a release only if the one before had it."""
    if removal.previous in use.presence.present:
        return f"{use.name} was removed in torch {removal}"
    return f"{use.name} does not exist in torch {removal} and newer"


def too_new_filter(unit: CppUnit) -> PresenceFilter:
    """Return a test for the headers and macros that may be too new for this file."""
    target = unit.context.target
    releases = supported(target)
    # If the project states no oldest torch, only the newest release that reaches a use counts.
    has_if = any(directive.keyword in OPENS for directive in unit.directives)
    if not target.floor and not has_if:
        releases = frozenset([max(releases)])

    def may_be_too_new(presence: Presence) -> bool:
        return any(presence.arrival(lacking) for lacking in presence.absent & releases)

    return may_be_too_new


def too_new_finding(use: Use, target: Target, subject: str) -> Finding | None:
    """Report a use of what came after a supported release, or return None for any other use."""
    level = use.level(target)
    if level is None or use.removal(target):
        return None
    failing = use.reach.possible & supported(target) & use.lacking
    arrival = use.presence.arrival(max(failing))
    if arrival is None:
        return None
    # An error is about the newest release that reaches the use, and anything less about the oldest.
    named = max(failing) if level is Level.ERROR else min(failing)
    message = too_new_message(use.name, arrival, named, target)
    return Finding(use.span, message, level=level, subject=subject)

"""Names of TH and THC, torch's old C libraries, that have no token-for-token replacement."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.core.version import TorchVersion
from migrate.cpp.model.removed import RENAMED, TH_REMOVED, modern_equivalent
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.repairs.old_names import old_names
from migrate.cpp.repairs.th_ports import needed_port


def find(unit: CppUnit) -> Iterator[Finding]:
    # A file that needs a whole port gets one error. On an include, removed-header reports that.
    if port := needed_port(unit):
        if not port.is_on_include:
            yield port.error
        return
    for use in old_names(unit, _removed_in):
        advice = modern_equivalent(use.name)
        message = f"{use.name} does not exist in torch {TH_REMOVED} and newer; use {advice}"
        # There is no fix to offer, so it is only a note while it still builds.
        level = Level.ERROR if use.level is Level.ERROR else Level.NOTE
        yield Finding(unit.tokens.span(use.token), message, level=level)


def _removed_in(name: str) -> TorchVersion | None:
    """Return the release that removed TH, if a person must replace this name, or else None."""
    if name not in RENAMED and modern_equivalent(name):
        return TH_REMOVED
    return None

"""A name or a keyword that came to torch after a release that the project supports."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.py.api.breaks import Kind, breaks
from migrate.py.model.unit import PyUnit
from migrate.releases.reach import supported, too_new_message


def find(unit: PyUnit) -> Iterator[Finding]:
    for broken in breaks(unit, Kind.TOO_NEW):
        # An error is about the newest supported torch, and anything less about the oldest.
        failing = broken.release
        if broken.level is not Level.ERROR:
            failing = min(broken.prerequisite.lacking & supported(unit.context.target))
        # The first later release that has it.
        first = broken.presence.arrival(broken.release)
        assert first is not None
        message = too_new_message(broken.display_name, first, failing, unit.context.target)
        yield broken.finding(unit, message)

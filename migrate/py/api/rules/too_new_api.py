"""A name or a keyword that came to torch after a release that the project supports."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.py.api.breaks import Kind, breaks
from migrate.py.model.unit import PyUnit
from migrate.releases.reach import supported


def find(unit: PyUnit) -> Iterator[Finding]:
    for found in breaks(unit, Kind.TOO_NEW):
        oldest = min(found.need.lacking & supported(unit.context.target))
        stated = found.release if found.level is Level.ERROR else oldest
        first = found.where.arrival(found.release)
        message = f"{found.shown} needs torch {first}, and the project supports {stated}"
        yield found.finding(unit, message)

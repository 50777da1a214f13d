"""Includes of headers that an older torch lacks, though the project supports it."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.model.uses import header_uses
from migrate.cpp.repairs.availability import too_new_filter, too_new_finding


def find(unit: CppUnit) -> Iterator[Finding]:
    for use in header_uses(unit, too_new_filter(unit)):
        if finding := too_new_finding(use, unit.context.target, subject="include"):
            yield finding

"""Includes that an older supported torch lacks."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.model.uses import header_uses
from migrate.cpp.repairs.too_new import may_be_too_new, too_new


def find(unit: CppUnit) -> Iterator[Finding]:
    for use in header_uses(unit, may_be_too_new(unit)):
        if finding := too_new(use, unit.context.target, "include"):
            yield finding

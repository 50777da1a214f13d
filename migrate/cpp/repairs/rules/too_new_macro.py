"""Macros that an older torch lacks, though the project supports it."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.cpp.model.macros import GROUPS
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.model.uses import failing_macro_uses, header_uses
from migrate.cpp.repairs.availability import too_new_filter, too_new_finding
from migrate.releases.reach import supported


def find(unit: CppUnit) -> Iterator[Finding]:
    """Report each macro once: at the first of its uses that have the highest level."""
    target = unit.context.target
    may_be_too_new = too_new_filter(unit)

    # A release that stops at an include never gets to the macros.
    releases = supported(target)
    for include in header_uses(unit, may_be_too_new):
        if not unit.directives.conditions_at(include.token):
            releases -= include.lacking

    worst: dict[str, Finding] = {}
    for use in failing_macro_uses(unit, may_be_too_new):
        # The rule dispatch-unknown-group reports the groups of dtypes.
        if use.name in GROUPS or not use.lacking & releases:
            continue
        finding = too_new_finding(use, target, subject="use")
        if finding and (use.name not in worst or finding.level > worst[use.name].level):
            worst[use.name] = finding
    yield from worst.values()

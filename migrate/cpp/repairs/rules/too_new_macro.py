"""Macros that an older supported torch lacks."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.cpp.model.macros import GROUPS
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.model.uses import header_uses, macro_uses
from migrate.cpp.repairs.too_new import may_be_too_new, too_new
from migrate.releases.reach import supported


def find(unit: CppUnit) -> Iterator[Finding]:
    """One finding for each macro: the first of its worst."""
    is_wanted, target = may_be_too_new(unit), unit.context.target
    # A release that stops at an include never gets to the macros.
    releases = supported(target).difference(
        *(
            use.lacking
            for use in header_uses(unit, is_wanted)
            if not unit.directives.conditions_at(use.token)
        )
    )
    worst: dict[str, Finding] = {}
    for use in macro_uses(unit, is_wanted):
        is_news = use.name not in GROUPS and use.lacking & releases
        finding = too_new(use, target, "use") if is_news else None
        if finding and (use.name not in worst or finding.level > worst[use.name].level):
            worst[use.name] = finding
    yield from worst.values()

"""The uses in a file that limit the releases on which it works."""

from collections.abc import Iterator

from migrate.core.results import Limit
from migrate.py.api.breaks import is_supplied, missing_part, place_of, shown, supplier
from migrate.py.model.needs import every_need
from migrate.py.model.reach.control_flow import never_runs, runs_at_import
from migrate.py.model.reach.guarded_uses import guards_of_use
from migrate.py.model.unit import PyUnit


def limits(unit: PyUnit) -> Iterator[Limit]:
    for need in (need for need in every_need(unit) if need.lacking):
        reaching = guards_of_use(unit, need.node, need.name, need.lacking, need.failure).reach
        lacking = need.lacking & reaching.certain
        if not lacking or never_runs(unit, need.node) or is_supplied(unit, need):
            continue
        name, _ = missing_part(unit, need, max(lacking))
        if not supplier(unit, need, name):
            span, _ = place_of(unit, need, name)
            yield Limit(shown(need, name), lacking, runs_at_import(unit, need.node), span)

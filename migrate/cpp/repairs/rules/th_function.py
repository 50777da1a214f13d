"""TH and THC names with no token-for-token replacement."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.core.version import TorchVersion
from migrate.cpp.model.removed import RENAMED, TH_REMOVED, modern_equivalent
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.repairs.old_names import old_names
from migrate.cpp.repairs.th_ports import port


def find(unit: CppUnit) -> Iterator[Finding]:
    if needed := port(unit):
        yield from () if needed.is_on_include else [needed.error]
        return
    for index, name, level, _ in old_names(unit, _removal):
        advice = modern_equivalent(name)
        message = f"{name} does not exist in torch {TH_REMOVED} and newer; use {advice}"
        yield Finding(
            unit.tokens.span(index), message, None, level if level is Level.ERROR else Level.NOTE
        )


def _removal(name: str) -> TorchVersion | None:
    return TH_REMOVED if name not in RENAMED and modern_equivalent(name) else None

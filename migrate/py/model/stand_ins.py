"""The compatibility modules that a file imports, and what they have in torch's place."""

import ast
import re

from migrate.core.settings import COMPAT_MARKER
from migrate.project.unit import per_unit
from migrate.py.model.unit import PyUnit
from migrate.releases.foreach import SIGNATURES

AS_NUMBER, SCRIPT = "as_number", "script"
STANDING_IN = re.compile(rb"^@_prefer_public[ \t]*[\r\n]+def (\w+)\(", re.MULTILINE)


def ops_in(text: bytes) -> frozenset[str]:
    """The functions that are torch.foreach's own on a new torch. An edited one may not be."""
    return frozenset(found[1].decode() for found in STANDING_IN.finditer(text))


def stand_in(unit: PyUnit, name: str | None) -> str | None:
    """The last part of a dotted name, if the rest is a compatibility module."""
    module, _, last = (name or "").rpartition(".")
    return last if module in compat_modules(unit) else None


@per_unit
def compat_modules(unit: PyUnit) -> dict[str, bytes]:
    """The text of each, by its name as the file imports it. One still to be written is empty."""
    modules, found = unit.modules, {}
    for alias in unit.nodes(ast.alias):
        name = unit.names.loaded(alias)
        spelled = (name, unit.names.module_of(alias))
        candidates = [
            module
            for module in spelled
            if module
            and (
                re.search("foreach|compat", f"{module} {alias.asname}")
                or unit.absolute(module) == unit.context.compat
            )
        ]
        candidates += spelled[1:] if alias.name in SIGNATURES and spelled[1] else ()
        for module in (module for module in candidates if module.partition(".")[0] != "torch"):
            text = modules.text(path) if (path := modules.find(module)) else b""
            if COMPAT_MARKER in text or unit.absolute(module) == unit.context.compat:
                found[module] = text
    return found

"""The compatibility modules that a file imports. `--compat` writes them, to stand in for torch."""

import ast
import re

from migrate.core.settings import COMPAT_MARKER
from migrate.project.unit import per_unit
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import is_under
from migrate.releases.foreach import SIGNATURES

AS_NUMBER = "as_number"
SCRIPT = "script"
# The head of a foreach function, as a compatibility module has it until someone edits it.
FOREACH_DEFINITION = re.compile(rb"^@_prefer_public[ \t]*[\r\n]+def (\w+)\(", re.MULTILINE)


def foreach_ops_in(text: bytes) -> frozenset[str]:
    """Return the functions of a compatibility module that a new torch.foreach takes over."""
    return frozenset(match[1].decode() for match in FOREACH_DEFINITION.finditer(text))


def compat_function(unit: PyUnit, name: str | None) -> str | None:
    """Return the last part of a dotted name, if the rest is a compatibility module."""
    module, _, last = (name or "").rpartition(".")
    return last if module in compat_modules(unit) else None


def compat_modules(unit: PyUnit) -> dict[str, bytes]:
    """Return the text of each compatibility module, by the name under which the file imports it.

    The text is empty for one that this run is yet to write.
    """
    return _compat_modules(unit, unit.context.compat)


@per_unit
def _compat_modules(unit: PyUnit, wanted: str | None) -> dict[str, bytes]:
    """Return the text of each compatibility module that the file imports, by its name.

    `wanted` is the one that the settings name. It counts even if it is not written yet.
    """
    texts = {}
    for alias in unit.nodes(ast.alias):
        for module in (unit.names.loaded(alias), unit.names.module_of(alias)):
            if not module or is_under(module, "torch"):
                continue
            is_wanted = unit.absolute(module) == wanted
            if not is_wanted and not _looks_like_one(unit, alias, module):
                continue
            path = unit.modules.find(module)
            text = unit.context.text_of(path) if path else b""
            if is_wanted or COMPAT_MARKER in text:
                texts[module] = text
    return texts


def _looks_like_one(unit: PyUnit, alias: ast.alias, module: str) -> bool:
    """Tell whether an import is worth opening its module for: by its name, or by what it takes."""
    if re.search("foreach|compat", f"{module} {alias.asname}"):
        return True
    return alias.name in SIGNATURES and module == unit.names.module_of(alias)

"""Move uses of the compatibility module on to torch, once each supported release has the name."""

import re
from collections.abc import Iterator
from dataclasses import replace

from migrate.core.finding import Finding, Refusal
from migrate.core.lines import decode
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.editing.renaming.finding import renamings
from migrate.py.editing.renaming.invariant import RenamingInvariant
from migrate.py.model.compat_modules import compat_modules, foreach_ops_in
from migrate.py.model.unit import PyUnit
from migrate.releases.foreach import SIGNATURES, SINCE
from migrate.releases.replacements import PRIVATE, REMOVED, Replacement

tidy = tidy_imports

_EDITED = Replacement(since=SINCE, advice="this function of it has been edited")
# Such as `_MOVED["name"] = ["torch.public.name", "torch._old.name"]`, on several lines.
_MOVED_NAME = re.compile(r'_MOVED\["(?P<name>\w+)"\] = \[\s*"(?P<public>.+)",\s*"(?P<old>.+)"')


def find(unit: PyUnit) -> Iterator[Finding]:
    floor = unit.context.target.floor
    if floor is None:
        return
    rows = {name: row for name, row in _torch_names(unit).items() if row.since <= floor.version}
    for module in compat_modules(unit):
        path = unit.modules.find(module)
        for renaming in renamings(unit, rows, module):
            row = rows[renaming.names[0]]
            lead = f"the compatibility module is not needed from torch {row.since} on"
            outcome = renaming.outcome
            if isinstance(outcome, Refusal):
                finding = Finding.note(renaming.span, f"{lead}, but {outcome}")
            else:
                finding = Finding(renaming.span, f"{lead}; use {row.public}", outcome)
            yield replace(finding, subject=renaming.subject, outgrown=path)


def invariant(unit: PyUnit) -> object:
    """Return what the fixes must leave equal: the file, with torch's names for the module's."""
    return RenamingInvariant(unit, _torch_names(unit))


def _torch_names(unit: PyUnit) -> dict[str, Replacement]:
    """Return, for each dotted name of a compatibility module, torch's own and when that came."""
    rows = {}
    for module, text in compat_modules(unit).items():
        for op in SIGNATURES:
            rows[f"{module}.{op}"] = _EDITED
        for op in foreach_ops_in(text):  # those that are still as they were written
            rows[f"{module}.{op}"] = Replacement(f"torch.foreach.{op}", since=SINCE)
        for moved in _MOVED_NAME.finditer(decode(text)):
            row = PRIVATE.get(moved["old"]) or REMOVED.get(moved["old"])
            if row and row.public == moved["public"]:
                name = f"{module}.{moved['name']}"
                rows[name] = Replacement(row.public, since=row.since, needs_import=row.needs_import)
        for name in _redefined_names(unit, module):
            if f"{module}.{name}" in rows:
                rows[f"{module}.{name}"] = _EDITED
    return rows


def _redefined_names(unit: PyUnit, module: str) -> set[str]:
    """Return the globals of a compatibility module, but for foreach functions defined just once."""
    parsed = unit.module(module)
    if parsed is None:
        return set()
    names = parsed.names
    return {
        name
        for name in names.globals
        if name not in SIGNATURES or len(names.global_bindings(name)) > 1
    }

"""Move uses of the compatibility module on to torch, once each supported release has the name."""

import re
from collections.abc import Iterator

from migrate.core.finding import Finding, Level, Refusal
from migrate.core.lines import decode
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.editing.renaming import renamings
from migrate.py.editing.renaming_meaning import RenamingMeaning
from migrate.py.model.compat_modules import compat_modules, foreach_ops_in
from migrate.py.model.unit import PyUnit
from migrate.releases.foreach import SIGNATURES, SINCE
from migrate.releases.twins import REMOVED, TWINS, Twin

tidy = tidy_imports

_EDITED = Twin(since=SINCE, advice="this function of it has been edited")


def find(unit: PyUnit) -> Iterator[Finding]:
    floor = unit.context.target.floor
    for module in compat_modules(unit) if floor else ():
        twins = {
            name: twin
            for name, twin in _twins(unit).items()
            if floor and twin.since <= floor.version
        }
        path = unit.modules.find(module)
        for (name, *_), _, span, subject, outcome in renamings(unit, twins, module):
            lead = f"the compatibility module is not needed from torch {twins[name].since} on"
            if isinstance(outcome, Refusal):
                yield Finding(span, f"{lead}, but {outcome}", None, Level.NOTE, subject, None, path)
            else:
                message = f"{lead}; use {twins[name].public}"
                yield Finding(span, message, outcome, subject=subject, outgrown=path)


def invariant(unit: PyUnit) -> object:
    return RenamingMeaning(unit, _twins(unit))


def _twins(unit: PyUnit) -> dict[str, Twin]:
    """From its `since` on, each of these names of the module is torch's own."""
    twins: dict[str, Twin] = {}
    for module, text in compat_modules(unit).items():
        twins |= {f"{module}.{op}": _EDITED for op in SIGNATURES}
        twins |= {
            f"{module}.{op}": Twin(f"torch.foreach.{op}", since=SINCE)
            for op in foreach_ops_in(text)
        }
        for name, public, old in re.findall(
            r'_MOVED\["(\w+)"\] = \[\s*"(.+)",\s*"(.+)"', decode(text)
        ):
            if (row := TWINS.get(old) or REMOVED.get(old)) and row.public == public:
                twins[f"{module}.{name}"] = Twin(
                    public, since=row.since, needs_import=row.needs_import
                )
    return twins

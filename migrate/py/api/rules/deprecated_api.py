"""A use that warns on the newest supported torch."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.core.version import TorchVersion
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.editing.renaming.finding import renaming_at
from migrate.py.editing.renaming.invariant import RenamingInvariant
from migrate.py.model.prerequisites import is_called
from migrate.py.model.reach.control_flow import never_runs
from migrate.py.model.reach.guarded_uses import guards_of_use
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import Use, uses_of
from migrate.py.syntax.dotted import prefixes
from migrate.releases import index
from migrate.releases.reach import supported
from migrate.releases.replacements import (
    DEPRECATED,
    PRIVATE,
    REMOVED,
    advice_for_deprecated,
    listed_prefix,
)
from migrate.releases.sets import NONE, Presence, Releases

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    newest = max(supported(unit.context.target))
    mended = set()
    for use in uses_of(unit):
        if not index.deprecated(use.name):
            continue
        name, warning = _what_warns(unit, use)
        if newest not in warning or not _is_worth_a_finding(unit, use, name, warning, newest):
            continue
        message = _message(name, warning, newest)
        renaming = renaming_at(unit, DEPRECATED, use, name) if name in DEPRECATED else None
        outcome = renaming.outcome if renaming else None
        if renaming and isinstance(outcome, Fix):
            if renaming.span not in mended:  # one fix of an import mends all its uses
                mended.add(renaming.span)
                span = renaming.span
                yield Finding(span, message, outcome, Level.WARNING, renaming.subject, span)
            continue
        if isinstance(outcome, Refusal) and DEPRECATED[name].public:
            message += f". It is not rewritten, as {outcome}"
        span = unit.span(use.spelling(name) or use.node)
        subject = "import" if isinstance(use.node, ast.alias) else "use"
        yield Finding.note(span, message, subject, span)


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the table's replacements pass."""
    return RenamingInvariant(unit, DEPRECATED)


def _what_warns(unit: PyUnit, use: Use) -> tuple[str, Releases]:
    """Return the start of the name that warns at this use, and the releases on which it does."""
    for name in prefixes(use.name):
        if index.warns_when_read(name):
            if len(name) > len(use.start):  # or the import has warned already
                return name, index.warns_when_read(name)
            break
    parent = unit.parent[use.node]
    is_a_base = isinstance(parent, ast.ClassDef) and use.node in parent.bases
    if not is_a_base and not is_called(unit, use.node):
        return use.name, NONE
    return use.name, index.deprecated(use.name) - index.warns_when_read(use.name)


def _is_worth_a_finding(
    unit: PyUnit, use: Use, name: str, warning: Releases, newest: TorchVersion
) -> bool:
    """Tell whether the newest torch certainly gets to the use, and no other rule speaks of it."""
    if listed_prefix(name, PRIVATE) or listed_prefix(name, REMOVED) or never_runs(unit, use.node):
        return False
    return newest in guards_of_use(unit, use.node, name, warning, "FutureWarning").reach.certain


def _message(name: str, warning: Releases, newest: TorchVersion) -> str:
    """Say that a name is deprecated, since when, and what to use. `warning` is where it warns."""
    message = f"{name} is deprecated"
    quiet = Presence(present=index.name(name).present - warning, absent=warning)
    if first := quiet.removal(newest):
        message += f" since torch {first}"
    if advice := advice_for_deprecated(name):
        message += f"; {advice}"
    return message

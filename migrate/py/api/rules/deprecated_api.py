"""A use that warns on the newest release that reaches it."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Level
from migrate.core.version import TorchVersion
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.editing.renaming import Renaming, renaming_at
from migrate.py.editing.renaming_meaning import RenamingMeaning
from migrate.py.model.needs import is_called
from migrate.py.model.reach.control_flow import never_runs
from migrate.py.model.reach.guarded_uses import guards_of_use
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import Use, uses_of
from migrate.py.syntax.dotted import prefixes
from migrate.releases import index
from migrate.releases.reach import supported
from migrate.releases.sets import Presence, Releases
from migrate.releases.twins import DEPRECATED, REMOVED, TWINS, listed_prefix

tidy = tidy_imports


def find(unit: PyUnit) -> Iterator[Finding]:
    target, fixed = unit.context.target, set()
    for use in (use for use in uses_of(unit) if index.deprecated(use.name)):
        name, warning = _warning(unit, use)
        # The other tables' rules already say what to write.
        if not warning & supported(target) or any(
            listed_prefix(name, table) for table in (TWINS, REMOVED)
        ):
            continue
        reaching = guards_of_use(unit, use.node, name, warning, "FutureWarning").reach
        newest = reaching.newest(target)
        if newest is None or newest not in warning or never_runs(unit, use.node):
            continue
        if newest != max(supported(target)) or newest not in reaching.certain:
            continue  # a fallback for an older torch, or it may be
        renaming = renaming_at(unit, DEPRECATED, use, name) if name in DEPRECATED else None
        message = _message(name, warning, newest, renaming)
        if renaming and isinstance(renaming.outcome, Fix):
            if (span := renaming.span) not in fixed:
                fixed.add(span)
                yield Finding(
                    span, message, renaming.outcome, Level.WARNING, renaming.subject, span
                )
        else:
            span = unit.span(use.spelling(name) or use.node)
            subject = "import" if isinstance(use.node, ast.alias) else "use"
            yield Finding.note(span, message, subject, span)


def invariant(unit: PyUnit) -> object:
    return RenamingMeaning(unit, DEPRECATED)


def _warning(unit: PyUnit, use: Use) -> tuple[str, Releases]:
    """The start of the name that warns at this use, and the releases on which it does."""
    if index.warns_when_read(use.name):
        name = next(filter(index.warns_when_read, prefixes(use.name)))
        if len(name) > len(use.start):
            return name, index.warns_when_read(name)
    warning = index.deprecated(use.name) - index.warns_when_read(use.name)
    is_used = warning and (
        is_called(unit, use.node) or use.node in getattr(unit.parent[use.node], "bases", ())
    )
    return use.name, warning if is_used else frozenset()


def _message(name: str, warning: Releases, newest: TorchVersion, renaming: Renaming | None) -> str:
    first = Presence(index.name(name).present - warning, warning).removal(newest)
    message = f"{name} is deprecated" + (f" since torch {first}" if first else "")
    if not (row := DEPRECATED.get(name)):
        return message
    message += f"; {row.advice or f'use {row.public}'}"
    is_refused = renaming and row.public and not isinstance(renaming.outcome, Fix)
    return f"{message} ({renaming.outcome})" if renaming and is_refused else message

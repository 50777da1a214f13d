"""What becomes of `from torch import _foreach_x`."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix
from migrate.core.version import ANY_TORCH
from migrate.py.bindings import bound_name
from migrate.py.compat_import import wanted_module
from migrate.py.exports import is_exported, is_importable
from migrate.py.foreach_holds import Holds
from migrate.py.foreach_ops import PRIVATE_PREFIX, SIGNATURES, SINCE
from migrate.py.foreach_uses import imported_functions
from migrate.py.imports import remove_names
from migrate.py.unit import PyUnit


def import_findings(unit: PyUnit, holds: Holds) -> Iterator[Finding]:
    """An import goes in the pass after its last call does, so it never goes too early."""
    unused: dict[ast.AST, list[ast.alias]] = {}
    for alias in imported_functions(unit):
        reason = holds.reason_for_import(alias)
        if not reason and is_exported(unit, alias):
            reason = "this module exports the private function, and its users expect that signature"
        if reason:
            yield Finding.note(unit.span(alias), reason, "import")
        elif not unit.names.loads_of(alias) and not unit.is_hidden(bound_name(alias)):
            if alias.name.removeprefix(PRIVATE_PREFIX) in SIGNATURES:
                unused.setdefault(unit.names.parent[alias], []).append(alias)
            else:
                yield Finding.note(unit.span(alias), f"{alias.name} has no public twin", "import")
    for statement, aliases in unused.items():
        if isinstance(statement, ast.ImportFrom):
            yield _removal(unit, statement, aliases)


def _removal(unit: PyUnit, statement: ast.ImportFrom, aliases: list[ast.alias]) -> Finding:
    span = unit.span(aliases[0])
    since = ANY_TORCH if wanted_module(unit) else SINCE
    edit = remove_names(unit, statement, aliases)
    if edit is None:
        return Finding.note(span, "the import is unused, but a comment would go with it", "import")
    if any(is_importable(unit, alias) for alias in aliases):
        message = (
            "the import is unused here, but another module could import the name from this one"
        )
        fix = Fix.of([edit], since, "no other module does")
        return Finding(span, message, fix, subject="import")
    message = "the import of a private foreach function is no longer needed"
    return Finding(span, message, Fix.of([edit], since), subject="import")

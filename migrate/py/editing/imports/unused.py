"""Removing the imports that a pass of fixes has left without a use."""

import ast
import sys
from collections.abc import Iterable

from migrate.core.edit import Edit
from migrate.py.editing.imports.edits import remove_names, rewrite
from migrate.py.editing.imports.references import has_run
from migrate.py.model.compat_modules import compat_modules
from migrate.py.model.exports import (
    is_importable,
    is_loaded_for_others,
    looks_names_up,
    must_stay_bound,
    unimported_module,
)
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Import, dotted


def orphan_edits(old: PyUnit, new: PyUnit, also: Iterable[ast.alias] = ()) -> list[Edit]:
    """One edit in each block, as it may be the last statement there; call it until none is left.

    An import that was unused before is the author's business. Besides those of torch, only the
    imports `also` of the old text may go.
    """
    candidates = (*_candidates(old), *also)
    were_used = {_identity(old, alias) for alias in candidates if _is_used(old, alias)}
    edits: dict[int, Edit] = {}
    gone: set[ast.alias] = set()
    for alias in new.nodes(ast.alias):
        statement = new.statement_of(alias)
        block = id(new.block_of(statement))
        is_orphan = _identity(new, alias) in were_used and not _is_used(new, alias)
        if not is_orphan or block in edits or not isinstance(statement, Import):
            continue
        if _is_there_for_its_effect(new, alias):
            continue
        edit = None
        if not _is_needed_for_its_name(new, alias, gone):
            edit = remove_names(new, statement, [alias])
            gone |= {alias} if edit else set()
        elif not alias.asname and "._" in alias.name:  # `import torch._dynamo` gave it `torch` too
            edit = rewrite(new, statement, {alias: bound_name(alias)})
        edits |= {block: edit} if edit else {}
    return list(edits.values())


def _candidates(unit: PyUnit) -> list[ast.alias]:
    return [
        alias
        for alias in unit.nodes(ast.alias)
        if is_under(unit.names.imported(alias), "torch")
        or unit.names.loaded(alias) in compat_modules(unit)
        or "foreach" in f"{alias.name} {alias.asname}"
    ]


def _identity(unit: PyUnit, alias: ast.alias) -> tuple[object, ...]:
    around = tuple(getattr(parent, "name", "") for parent in unit.around(alias))
    return around, alias.name, alias.asname, unit.names.imported(alias)


def _is_used(unit: PyUnit, alias: ast.alias) -> bool:
    readers = unit.names.readers(alias)
    if alias.asname or "." not in alias.name:
        return bool(readers)
    return any(is_under(dotted(unit.outermost(reader)), alias.name) for reader in readers)


def _is_there_for_its_effect(unit: PyUnit, alias: ast.alias) -> bool:
    names = unit.names
    if not all(
        isinstance(binding, ast.alias) for binding in names.bindings(bound_name(alias), alias)
    ):
        return True  # as where `torch = None` stands in for it
    if is_loaded_for_others(unit, alias):
        return True
    if names.loaded(alias) != "torch":
        return is_under(names.loaded(alias), "torch") and bool(unimported_module(unit, alias))
    # A compiled extension finds torch's libraries only if torch is imported before it.
    block, at = unit.place_of(unit.statement_of(alias))
    for later in (
        name for line in block[at + 1 :] if isinstance(line, Import) for name in line.names
    ):
        top = names.loaded(later).partition(".")[0]
        if top not in sys.stdlib_module_names:
            return top != "torch" and names.loaded(later) not in compat_modules(unit)
    return False


def _is_needed_for_its_name(unit: PyUnit, alias: ast.alias, gone: set[ast.alias]) -> bool:
    names, name = unit.names, bound_name(alias)
    scope = names.scope_of(alias)
    rest = [binding for binding in names.bindings(name, alias) if binding is not alias]
    rest = rest or (names.bindings(name, scope) if scope is not unit.root else [])
    imports = (
        other for other in rest if isinstance(other, ast.alias) and other not in (alias, *gone)
    )
    others = [other for other in imports if names.imported(other) == name]
    if readers := names.readers(alias):
        return not all(any(has_run(unit, other, reader) for other in others) for reader in readers)
    is_exported = is_importable(unit, alias) and (
        alias.asname == alias.name
        or (unit.context.path.stem == "__init__" and name != "torch" and name[0] != "_")
    )
    return not others and (is_exported or must_stay_bound(unit, alias) or looks_names_up(unit))

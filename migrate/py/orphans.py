"""Removing the imports that a pass of fixes has left without a use."""

import ast
import sys
from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.py.bindings import bound_name
from migrate.py.exports import is_importable, must_stay_bound
from migrate.py.implicit_loads import unimported_module
from migrate.py.imports import Import, remove_names
from migrate.py.names import dotted, is_under
from migrate.py.reach import has_run
from migrate.py.unit import PyUnit


def orphan_edits(old: PyUnit, new: PyUnit) -> list[Edit]:
    """One edit in each block, as it may be the last statement there; call it until none is left.

    An import that was unused before is the author's business.
    """
    were_used = {_identity(old, each) for each in _candidates(old) if _is_used(old, each)}
    edits: dict[int, Edit] = {}
    gone: set[ast.alias] = set()
    for alias in _candidates(new):
        statement = new.names.statement_of(alias)
        block = id(new.names.block_of[statement])
        is_orphan = _identity(new, alias) in were_used and not _is_used(new, alias)
        if not is_orphan or block in edits or not isinstance(statement, Import):
            continue
        if _is_there_for_its_effect(new, alias):
            continue
        is_needed = _is_needed_for_its_name(new, alias, gone)
        if not is_needed and (removal := remove_names(new, statement, [alias])):
            edits[block] = removal
            gone.add(alias)
        elif is_needed and not alias.asname and "._" in alias.name:
            # `import torch._dynamo` gave the file its `torch` too.
            edits[block] = Edit(*new.span(alias), bound_name(alias).encode())
    return list(edits.values())


def _candidates(unit: PyUnit) -> Iterator[ast.alias]:
    for alias in unit.nodes(ast.alias, "torch", "foreach"):
        name = unit.names.imported(alias)
        if is_under(name, "torch") or "foreach" in f"{alias.name} {alias.asname}":
            yield alias


def _identity(unit: PyUnit, alias: ast.alias) -> tuple[object, ...]:
    around = tuple(getattr(each, "name", "") for each, _ in unit.names.ancestors(alias))
    return around, alias.name, alias.asname, unit.names.imported(alias)


def _is_used(unit: PyUnit, alias: ast.alias) -> bool:
    names = unit.names
    if alias.asname or "." not in alias.name:
        return bool(names.loads_of(alias))
    spelled = (dotted(names.outermost(each)) for each in names.loads_of(alias))
    return any(is_under(each, alias.name) for each in spelled)


def _is_there_for_its_effect(unit: PyUnit, alias: ast.alias) -> bool:
    names = unit.names
    if not all(isinstance(each, ast.alias) for each in names.bindings(bound_name(alias), alias)):
        return True  # as where `torch = None` stands in for it
    if names.loaded(alias) != "torch":
        return is_under(names.loaded(alias), "torch") and bool(unimported_module(unit, alias))
    # A compiled extension finds torch's libraries only if torch is imported before it.
    statement = names.statement_of(alias)
    later = (e for e in names.block_of[statement] if e.lineno > statement.lineno)
    for each in (name for up in later if isinstance(up, Import) for name in up.names):
        top = names.loaded(each).partition(".")[0]
        if top not in sys.stdlib_module_names:
            return top != "torch" and "foreach" not in bound_name(each)
    return False


def _is_needed_for_its_name(unit: PyUnit, alias: ast.alias, gone: set[ast.alias]) -> bool:
    names, name = unit.names, bound_name(alias)
    scope = names.scope_of[alias]
    rest = [each for each in scope.bindings.get(name, []) if each is not alias]
    if not rest and scope.parent and (outer := names.owner_from(scope.parent, name)):
        rest = outer.bindings[name]
    others = [
        e for e in rest if isinstance(e, ast.alias) and names.imported(e) == name and e not in gone
    ]
    if loads := names.loads_of(alias):
        return not all(any(has_run(unit, other, load) for other in others) for load in loads)
    is_exported = is_importable(unit, alias) and (
        alias.asname == alias.name
        or (unit.context.path.stem == "__init__" and name != "torch" and name[0] != "_")
    )
    return not others and (is_exported or must_stay_bound(unit, alias))

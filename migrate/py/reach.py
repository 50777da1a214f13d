"""Spelling a dotted name at some place, through the imports there or with a new one."""

import ast
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.py.bindings import bound_name
from migrate.py.names import is_under, root_of
from migrate.py.scope import Scope
from migrate.py.unit import PyUnit, per_unit


class Reached(NamedTuple):
    text: str
    edits: list[Edit]  # any that add an import


def reach(
    unit: PyUnit, name: str, use: ast.expr, module: str = "", origin: ast.stmt | None = None
) -> Reached | None:
    """`name` as it can be written in place of `use`. None if a variable is in the way.

    `module` holds `name`, and importing its package does not load it. A new import goes beside
    `origin`, which by default is the one that `use` starts from.
    """
    names, root, top = unit.names, root_of(use), name.partition(".")[0]
    imports = [each for each in _visible_imports(unit, use) if is_bound_at(unit, each, use)]
    known = {bound_name(each): names.imported(each) for each in imports}
    assigned = [e for e in names.bindings(top, use) if not isinstance(e, ast.alias)]
    if assigned and names.qualified_name(top, use) == top:  # by importorskip, or None without it
        known[top] = top
    if isinstance(root, ast.Name):
        known[root.id] = names.likely(root) or "?"
    known = {variable: meaning for variable, meaning in known.items() if is_under(name, meaning)}
    known.pop("foreach", None)  # many optimizers have a variable of that name
    variable = max(known, key=lambda each: (len(known[each]), each == top), default=top)
    text = variable + name.removeprefix(known.get(variable, top))

    # The private module loaded the public one, and its import may be about to go.
    loaders = [each for each in imports if "._" in names.loaded(each)]
    loaders = [each for each in loaders if is_under(names.likely(use) or "", names.loaded(each))]
    if module and loaders and not any(is_under(names.loaded(each), module) for each in imports):
        origin = names.statement_of(loaders[0])
    elif known:
        return Reached(text, [])
    origin = origin or origin_of(unit, use)
    if origin is None or not _can_import(unit, top, use, origin):
        return None
    return Reached(text, [_beside(unit, origin, module or top)])


@per_unit
def _beside(unit: PyUnit, origin: ast.stmt, module: str) -> Edit:
    """An import of torch is not one of the project's own, so it stays out of their group."""
    block = unit.names.block_of[origin]
    imports = [each for each in block if isinstance(each, ast.Import | ast.ImportFrom)]
    of_torch = [e for e in imports if is_under(unit.names.loaded(e.names[0]), "torch")]
    if module != "torch" or origin in of_torch or b"foreach" not in unit.source(origin):
        return before(unit, origin, f"import {module}")
    if of_torch and of_torch[0].lineno < origin.lineno:
        return before(unit, of_torch[0], "import torch")
    edit, start = before(unit, origin, "import torch"), unit.span(origin).start
    is_group = any(each.lineno == (origin.end_lineno or 0) + 1 for each in imports)
    gap = unit.lines.newline(start) if is_group and not unit.lines.before(start) else b""
    return edit._replace(text=edit.text + gap)


def origin_of(unit: PyUnit, use: ast.expr) -> ast.stmt | None:
    """The import that `use` starts from, if there is no doubt which."""
    aliases = unit.names.imports_under(use)
    certain = aliases if len(aliases) == 1 else [e for e in aliases if has_run(unit, e, use)]
    return unit.names.statement_of(certain[0]) if certain else None


def before(unit: PyUnit, statement: ast.stmt, code: str) -> Edit:
    """Put a simple statement in front of another."""
    start, lines = unit.span(statement).start, unit.lines
    separator = lines.newline(start) + lines.before(start) if lines.is_first(start) else b"; "
    return Edit.insert(start, code.encode() + separator)


def is_bound_at(unit: PyUnit, alias: ast.alias, use: ast.expr) -> bool:
    names, name = unit.names, bound_name(alias)
    is_meant = names.qualified_name(name, use) == names.imported(alias)
    return is_meant and alias in names.bindings(name, use) and has_run(unit, alias, use)


def has_run(unit: PyUnit, alias: ast.alias, use: ast.expr) -> bool:
    """Whether the import has certainly run, which one under `if TYPE_CHECKING:` has not."""
    names = unit.names
    statement = names.statement_of(alias)
    if unit.span(statement).end > unit.span(use).start:
        return False
    block = names.block_of[statement]
    return any(names.block_of.get(child) is block for _, child in names.ancestors(use))


def _visible_imports(unit: PyUnit, use: ast.expr) -> list[ast.alias]:
    scope: Scope | None = unit.names.scope_of[use]
    found = []
    while scope:
        found += scope.imports
        scope = scope.parent
    return found


def _can_import(unit: PyUnit, top: str, use: ast.expr, origin: ast.stmt) -> bool:
    """Whether an import of the package `top` beside `origin` reaches `use` and captures nothing."""
    names = unit.names
    home, owner = names.scope_of[origin], names.owner(top, use)
    if owner and (names.qualified_name(top, use) != top or not _encloses(owner, home)):
        return False
    becomes_local = home is not names.module and owner is not home
    return not (home.node in _readers(unit, top) and (becomes_local or not owner))


@per_unit
def _readers(unit: PyUnit, name: str) -> set[ast.AST]:
    return {above for each in unit.names.loads(name) for above, _ in unit.names.ancestors(each)}


def _encloses(outer: Scope, inner: Scope | None) -> bool:
    while inner and inner is not outer:
        inner = inner.parent
    return inner is outer

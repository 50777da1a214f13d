"""Reference a dotted name at some place, through the imports there or with a new one."""

import ast
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.project.unit import per_unit
from migrate.py.editing.imports.edits import put_before
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name, uses_of
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Import, root_of


class Reference(NamedTuple):
    text: str
    edits: list[Edit]  # any that add an import
    condition: str | None = None  # under which that import works


def reference_to(
    unit: PyUnit, name: str, use: ast.expr, module: str = "", origin: ast.stmt | None = None
) -> Reference | None:
    """`name` as it can be written in place of `use`. None if a variable is in the way.

    `module` holds `name`, and importing its package does not load it. A new import goes beside
    `origin`, which by default is the one that `use` starts from.
    """
    names, root, top = unit.names, root_of(use), name.partition(".")[0]
    if _is_deleted(unit, top):
        return None
    imports = [alias for alias in _imports_from(unit, top) if is_bound_at(unit, alias, use)]
    known = {bound_name(alias): names.imported(alias) for alias in imports}
    bindings = names.bindings(top, use)
    is_assigned = not all(isinstance(binding, ast.alias) for binding in bindings)
    is_lazy = len(set(map(names.scope_of, bindings))) > 1  # None until some function has run
    if is_assigned and not is_lazy and names.qualified_name(top, use) == top:
        known[top] = top  # by importorskip, or None without it
    if isinstance(root, ast.Name):
        known[root.id] = resolved_name(unit, root) or "?"
    known = {variable: meaning for variable, meaning in known.items() if is_under(name, meaning)}
    known.pop("foreach", None)  # many optimizers have a variable of that name
    variable = max(known, key=lambda option: (len(known[option]), option == top), default=top)
    is_sibling = (resolved_name(unit, use) or "").rpartition(".")[0] == name.rpartition(".")[0]
    if is_sibling and isinstance(root, ast.Name) and root.id in known:
        variable = root.id  # only the last name changes
    text = variable + name.removeprefix(known.get(variable, top))

    # The private module loaded the public one, and its import may be about to go.
    private = (alias for alias in _imports_from(unit, "torch") if "._" in names.loaded(alias))
    loaders = [
        alias
        for alias in private
        if is_under(resolved_name(unit, use) or "", names.loaded(alias))
        and is_bound_at(unit, alias, use)
    ]
    if module and loaders and not any(is_under(names.loaded(alias), module) for alias in imports):
        origin = unit.statement_of(loaders[0])
    elif known:
        return Reference(text, [])
    origin = origin or origin_of(unit, use)
    if origin is None or not _can_import(unit, top, use, origin):
        return None
    return Reference(text, [_beside(unit, origin, module or top)])


def origin_of(unit: PyUnit, use: ast.expr) -> ast.stmt | None:
    """The import that `use` starts from, if there is no doubt which."""
    aliases = unit.names.imports_under(use)
    certain = (
        aliases if len(aliases) == 1 else [alias for alias in aliases if has_run(unit, alias, use)]
    )
    return unit.statement_of(certain[0]) if certain else None


def is_bound_at(unit: PyUnit, alias: ast.alias, use: ast.expr) -> bool:
    names, name = unit.names, bound_name(alias)
    is_meant = names.qualified_name(name, use) == names.imported(alias)
    return (
        is_meant
        and names.owner(name, alias) is names.owner(name, use)
        and has_run(unit, alias, use)
    )


def has_run(unit: PyUnit, alias: ast.alias, use: ast.expr) -> bool:
    """Whether the import has certainly run, which one under `if TYPE_CHECKING:` has not."""
    statement = unit.statement_of(alias)
    if unit.span(statement).end > unit.span(use).start:
        return False
    return any(unit.block_of(child) is unit.block_of(statement) for _, child in unit.ancestors(use))


@per_unit
def _is_deleted(unit: PyUnit, name: str) -> bool:
    return any(isinstance(load.ctx, ast.Del) for load in unit.names.loads(name))


@per_unit
def _imports_from(unit: PyUnit, package: str) -> list[ast.alias]:
    return [use.node for use in uses_of(unit, package) if isinstance(use.node, ast.alias)]


@per_unit
def _beside(unit: PyUnit, origin: ast.stmt, module: str) -> Edit:
    """An import of torch is not one of the project's own, so it stays out of their group."""
    imports = [line for line in unit.place_of(origin)[0] if isinstance(line, Import)]
    of_torch = [line for line in imports if is_under(unit.names.loaded(line.names[0]), "torch")]
    if module != "torch" or origin in of_torch or b"foreach" not in unit.source(origin):
        return put_before(unit, origin, f"import {module}")
    if of_torch and of_torch[0].lineno < origin.lineno:
        return put_before(unit, of_torch[0], "import torch")
    edit, start = put_before(unit, origin, "import torch"), unit.span(origin).start
    is_group = any(line.lineno == (origin.end_lineno or 0) + 1 for line in imports)
    gap = unit.lines.newline(start) if is_group and not unit.lines.before(start) else b""
    return edit._replace(text=edit.text + gap)


def _can_import(unit: PyUnit, top: str, use: ast.expr, origin: ast.stmt) -> bool:
    """Whether an import of the package `top` beside `origin` reaches `use` and captures nothing."""
    names = unit.names
    home, owner = names.scope_of(origin), names.owner(top, use)
    if owner and (names.qualified_name(top, use) != top or not unit.is_within(home, owner)):
        return False
    becomes_local = home is not unit.root and owner is not home
    return not (home in _readers(unit, top) and (becomes_local or not owner))


@per_unit
def _readers(unit: PyUnit, name: str) -> set[ast.AST]:
    return {above for load in unit.names.loads(name) for above in unit.around(load)}

"""How to write a dotted name at some place: through the imports there, or with a new one.

Throughout, `use` is the expression that the name is to replace. Its "origin" is the import
that it starts from, beside which a new import goes.
"""

import ast
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.project.unit import per_unit
from migrate.py.editing.imports.edits import put_after, put_before
from migrate.py.editing.statements import start_of
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name, uses_of
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Function, Import, position, root_of


class Reference(NamedTuple):
    """The code that refers to a name at some place, such as `F.relu`."""

    text: str
    edits: list[Edit]  # any that add an import for it
    condition: str | None = None  # what must be so for that import to work, if that is not seen


def reference_to(
    unit: PyUnit, name: str, use: ast.expr, module: str = "", origin: ast.stmt | None = None
) -> Reference | None:
    """Return how to write the dotted `name` in place of `use`, or None if a variable is in the way.

    Pass the `module` that holds `name` if importing its top-level package does not load it. Pass an
    `origin` to have a new import go beside that statement.
    """
    package = name.partition(".")[0]
    if _is_deleted(unit, package):
        return None
    variables = _variables_leading_to(unit, name, use)
    text = name
    if variables:
        variable = _best_variable(unit, name, use, variables)
        text = variable + name.removeprefix(variables[variable])

    private_import = _private_import_that_loads(unit, module, use) if module else None
    if private_import:
        origin = private_import  # which may be about to go, so the module needs its own import
    elif variables:
        return Reference(text, [])
    origin = origin or origin_of(unit, use)
    if origin is None or not _can_import(unit, package, use, origin):
        return None
    return Reference(text, [_import_beside(unit, origin, module or package)])


def reference_from_anywhere(unit: PyUnit, name: str, use: ast.expr) -> Reference | None:
    """Return how to write the dotted `name` in place of `use`, which need not start at an import.

    A new import goes beside one of the same package, or else at the top of the file.
    """
    if reference := reference_to(unit, name, use):
        return reference
    package = name.partition(".")[0]
    for alias in _imports_in_force(unit, package, use):
        return reference_to(unit, name, use, origin=unit.statement_of(alias))
    first = _first_statement(unit)
    if unit.names.owner(package, use) or not _can_import(unit, package, use, first):
        return None
    return Reference(name, [_import_at_the_top(unit, package)])


def _first_statement(unit: PyUnit) -> ast.stmt:
    """Return the module's first statement, after its docstring and any import from __future__."""
    for statement in unit.root.body:
        match statement:
            case ast.Expr(ast.Constant(str())) | ast.ImportFrom("__future__"):
                continue
        return statement
    raise AssertionError("a module with an expression to rewrite has such a statement")


@per_unit
def _import_at_the_top(unit: PyUnit, package: str) -> Edit:
    """Add `import package` after the imports that open the file, or before its first statement."""
    first = _first_statement(unit)
    block, index = unit.place_of(first)
    last_import = None
    for statement in block[index:]:
        is_relative = isinstance(statement, ast.ImportFrom) and statement.level > 0
        if is_relative or not isinstance(statement, Import):
            break
        last_import = statement
    if last_import is not None:
        return put_after(unit, last_import, f"import {package}")
    start = start_of(unit, first)
    if not unit.lines.is_first(start):
        return put_before(unit, first, f"import {package}")
    blank_lines = 2 if isinstance(first, Function | ast.ClassDef) else 1
    ending = unit.lines.newline(start) * (1 + blank_lines)
    return Edit.insert(start, f"import {package}".encode() + ending)


def _variables_leading_to(unit: PyUnit, name: str, use: ast.expr) -> dict[str, str]:
    """Return the variables at `use` that stand for a start of `name`, each with that start.

    For `torch.nn.Linear`, that may be `{"torch": "torch", "nn": "torch.nn"}`.
    """
    package = name.partition(".")[0]
    variables = {}
    for alias in _imports_in_force(unit, package, use):
        variables[bound_name(alias)] = unit.names.imported(alias)
    if _is_assigned_its_package(unit, package, use):
        variables[package] = package
    root = root_of(use)
    if isinstance(root, ast.Name):
        variables[root.id] = resolved_name(unit, root) or ""
    variables.pop("foreach", None)  # many optimizers have a variable of that name
    return {variable: start for variable, start in variables.items() if is_under(name, start)}


def _is_assigned_its_package(unit: PyUnit, package: str, use: ast.expr) -> bool:
    """Tell whether the variable named like a package holds it, and not through imports alone.

    That is so after `torch = importorskip("torch")`, or with a `torch = None` for a failed import.
    """
    names = unit.names
    bindings = names.bindings(package, use)
    if names.is_only_imported(package) or all(
        isinstance(binding, ast.alias) for binding in bindings
    ):
        return False
    scopes = {names.scope_of(binding) for binding in bindings}
    if len(scopes) > 1:  # it is loaded lazily, and is None until some function has run
        return False
    return names.qualified_name(package, use) == package


def _best_variable(unit: PyUnit, name: str, use: ast.expr, variables: dict[str, str]) -> str:
    """Choose the variable to write `name` with: that of `use`, or the one that covers the most."""
    root = root_of(use)
    old_owner = (resolved_name(unit, use) or "").rpartition(".")[0]
    only_last_name_changes = old_owner == name.rpartition(".")[0]
    if only_last_name_changes and isinstance(root, ast.Name) and root.id in variables:
        return root.id
    package = name.partition(".")[0]
    return max(variables, key=lambda variable: (len(variables[variable]), variable == package))


def _private_import_that_loads(unit: PyUnit, module: str, use: ast.expr) -> ast.stmt | None:
    """Return the import of the private module that `use` is in, if only that loads `module`."""
    names = unit.names
    for alias in _imports_in_force(unit, module.partition(".")[0], use):
        if is_under(names.loaded(alias), module):
            return None
    old_name = resolved_name(unit, use) or ""
    for alias in _imports_in_force(unit, "torch", use):
        if "._" in names.loaded(alias) and is_under(old_name, names.loaded(alias)):
            return unit.statement_of(alias)
    return None


def origin_of(unit: PyUnit, use: ast.expr) -> ast.stmt | None:
    """Return the import statement that `use` starts from, or None if there is doubt which."""
    aliases = unit.names.imports_under(use)
    for alias in aliases:
        if len(aliases) == 1 or has_run(unit, alias, use):
            return unit.statement_of(alias)
    return None


def is_bound_at(unit: PyUnit, alias: ast.alias, use: ast.expr) -> bool:
    """Tell whether the variable of an import certainly holds what was imported, at `use`."""
    names = unit.names
    variable = bound_name(alias)
    if names.qualified_name(variable, use) != names.imported(alias):
        return False
    return names.owner(variable, alias) is names.owner(variable, use) and has_run(unit, alias, use)


def has_run(unit: PyUnit, alias: ast.alias, use: ast.expr) -> bool:
    """Tell whether an import has certainly run at `use`. One under `if TYPE_CHECKING:` has not."""
    statement = unit.statement_of(alias)
    if unit.span(statement).end > unit.span(use).start:
        return False
    block = unit.block_of(statement)
    return any(unit.block_of(ancestor) is block for ancestor in unit.around(use))


def _imports_in_force(unit: PyUnit, package: str, use: ast.expr) -> list[ast.alias]:
    """Return the imports from a package whose variables can be used at `use`."""
    by_block = _imports_by_block(unit, package)
    candidates = []
    for ancestor in unit.around(use):
        candidates += by_block.get(id(unit.block_of(ancestor)), [])
    return [alias for alias in sorted(candidates, key=position) if is_bound_at(unit, alias, use)]


@per_unit
def _imports_by_block(unit: PyUnit, package: str) -> dict[int, list[ast.alias]]:
    """Return the imports from a package by the id of their block, without those that repeat one."""
    by_block: dict[int, list[ast.alias]] = {}
    seen = set()
    for use in uses_of(unit, package):
        if not isinstance(use.node, ast.alias):
            continue
        block = id(unit.block_of(unit.statement_of(use.node)))
        key = (block, use.name, bound_name(use.node))
        if key not in seen:
            seen.add(key)
            by_block.setdefault(block, []).append(use.node)
    return by_block


@per_unit
def _is_deleted(unit: PyUnit, variable: str) -> bool:
    """Tell whether the file has a `del` of a variable with that name."""
    return any(isinstance(load.ctx, ast.Del) for load in unit.names.loads(variable))


@per_unit
def _import_beside(unit: PyUnit, origin: ast.stmt, module: str) -> Edit:
    """Add `import module` before `origin`, but keep torch out of the project's own imports."""
    block, _ = unit.place_of(origin)
    imports = [statement for statement in block if isinstance(statement, Import)]
    of_torch = [other for other in imports if is_under(unit.names.loaded(other.names[0]), "torch")]
    is_compat_import = origin not in of_torch and b"foreach" in unit.source(origin)
    if module != "torch" or not is_compat_import:
        return put_before(unit, origin, f"import {module}")
    if of_torch and of_torch[0].lineno < origin.lineno:
        return put_before(unit, of_torch[0], "import torch")

    edit = put_before(unit, origin, "import torch")
    start = unit.span(origin).start
    has_import_below = any(other.lineno - 1 == origin.end_lineno for other in imports)
    if has_import_below and not unit.lines.before(start):  # a blank line sets torch apart from it
        return Edit.insert(start, edit.text + unit.lines.newline(start))
    return edit


def _can_import(unit: PyUnit, package: str, use: ast.expr, origin: ast.stmt) -> bool:
    """Tell whether `import package` beside `origin` reaches `use`, and hides no other variable."""
    names = unit.names
    import_scope = names.scope_of(origin)
    owner = names.owner(package, use)  # the scope that has a variable of that name already
    if owner:
        if names.qualified_name(package, use) != package or not unit.is_within(import_scope, owner):
            return False
        if import_scope is owner:
            return True
    # The import makes a new variable, so nothing in its scope may read that name today.
    return import_scope not in _nodes_around_loads(unit, package)


@per_unit
def _nodes_around_loads(unit: PyUnit, variable: str) -> set[ast.AST]:
    """Return each node inside which a variable of that name is read."""
    return {ancestor for load in unit.names.loads(variable) for ancestor in unit.around(load)}

"""The fixes of two kinds of import that fail, and that no other name of torch can mend.

One is of a small helper that torch has dropped, which the file then defines itself. The other is
of a module that is gone, while a function of the same name is still there.
"""

import ast

from migrate.core.edit import Edit, Span, splice
from migrate.core.finding import Fix, Refusal
from migrate.py.editing.imports.edits import change_clauses, remove_names
from migrate.py.editing.plans.steps import Plan
from migrate.py.model.exports import is_read_anywhere
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Import
from migrate.releases.replacements import REMOVED, own_definitions


def define_here(unit: PyUnit, alias: ast.alias) -> Fix | Refusal:
    """Return the fix that defines a helper in place of its import, or drops one that is unused."""
    statement = unit.parent[alias]
    assert isinstance(statement, Import)
    plan = Plan(unit)
    if not is_read_anywhere(unit, alias):
        plan.change_imports(remove_names(unit, statement, [alias]))
        return plan.finish()
    name = unit.names.imported(alias)
    plan.define_instead(alias, _definition(name, bound_name(alias)))
    return plan.finish(REMOVED[name].condition)


def with_helpers_imported(unit: PyUnit) -> PyUnit:
    """Return the module as if it imported each helper that it defines, for the self-check."""
    edits = []
    for name in own_definitions():
        module, _, member = name.rpartition(".")
        for function in unit.nodes(ast.FunctionDef):
            code = _definition(name, function.name)
            if unit.source(function).split() == code.encode().split():
                statement = f"from {module} import {member} as {function.name}"
                edits.append(Edit(*unit.span(function), statement.encode()))
    if not edits:
        return unit
    return PyUnit(splice(unit.text, edits), unit.context, _cells_after(unit, edits))


def _cells_after(unit: PyUnit, edits: list[Edit]) -> list[Span] | None:
    """Return where a notebook's cells lie once the edits are made. None for a plain module."""
    if unit.cells is None:
        return None

    def moved(offset: int) -> int:
        earlier = [edit for edit in edits if edit.end <= offset]
        return offset + sum(len(text) - (end - start) for start, end, text in earlier)

    return [Span(moved(start), moved(end)) for start, end in unit.cells]


def _definition(name: str, variable: str) -> str:
    """Return the code of the helper with torch's dotted `name`, defined as `variable`."""
    return own_definitions()[name].strip().replace(name.rpartition(".")[2], variable)


def import_as_member(unit: PyUnit, alias: ast.alias) -> Fix | Refusal:
    """Return the fix of `import torch.tensor`, which on old releases bound the function too."""
    statement = unit.parent[alias]
    if not isinstance(statement, ast.Import) or len(statement.names) > 1:
        return Refusal("other names are imported with it")
    package, _, member = alias.name.rpartition(".")
    plan = Plan(unit)
    if alias.asname:
        clause = member if alias.asname == member else f"{member} as {alias.asname}"
        plan.change_imports(Edit(*unit.span(statement), f"from {package} import {clause}".encode()))
    elif package == "torch" and _is_torch_imported_beside(unit, statement):
        plan.change_imports(remove_names(unit, statement, [alias]))
    else:
        plan.change_imports(change_clauses(unit, statement, {alias: package}))
    return plan.finish()


def _is_torch_imported_beside(unit: PyUnit, statement: ast.Import) -> bool:
    block, index = unit.place_of(statement)
    return any(unit.source(earlier) == b"import torch" for earlier in block[:index])

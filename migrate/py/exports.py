"""Whether anything besides a file's own code needs a name that the file imports."""

import ast
import re

from migrate.py.bindings import bound_name
from migrate.py.unit import PyUnit, per_unit

_LONGEST_CODE_STRING = 200


def is_importable(unit: PyUnit, alias: ast.alias) -> bool:
    is_global = unit.names.owner(bound_name(alias), alias) is unit.names.module
    return is_global and not unit.is_notebook


def is_exported(unit: PyUnit, alias: ast.alias) -> bool:
    """Whether the file says that the name is for other modules."""
    if not is_importable(unit, alias):
        return False
    if unit.context.path.stem == "__init__" or alias.asname == alias.name:
        return True
    return _is_in_all(unit, bound_name(alias))


def must_stay_bound(unit: PyUnit, alias: ast.alias) -> bool:
    """Whether a string, a magic or another module of the project may read the name."""
    name = bound_name(alias)
    is_taken = is_importable(unit, alias) and unit.context.modules.is_taken(name)
    return is_taken or is_read_by_name(unit, name)


@per_unit
def is_read_by_name(unit: PyUnit, name: str) -> bool:
    """As by a magic, a quoted annotation, or `eval`."""
    as_code = re.compile(rf"(?:[\w.\[\]()|]|[,|] | \|)*?(?<![\w.]){re.escape(name)}(?!\w).*")
    return unit.is_hidden(name) or any(
        isinstance(each.value, str)
        and len(each.value) < _LONGEST_CODE_STRING
        and not isinstance(unit.names.parent[each], ast.Expr)
        and as_code.fullmatch(each.value)
        for each in unit.nodes(ast.Constant, name)
    )


@per_unit
def _is_in_all(unit: PyUnit, name: str) -> bool:
    names = unit.names
    holders = [*names.module.bindings.get("__all__", []), *names.loads("__all__")]
    return any(
        isinstance(node, ast.Constant) and node.value == name
        for statement in map(names.statement_of, holders)
        for node in ast.walk(statement)
    )

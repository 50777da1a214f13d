"""Whether the project shows that giving one use of a working name another name is harmless.

No list of the ways in which code can depend on a name is whole. So the question is turned round:
every mention of the old name in the project must be of a kind that is known to be harmless, and
nothing may replace either name, or a module on the way to one. Anything else makes the fix unsafe.
"""

import ast
import re
from enum import Enum, auto
from pathlib import Path

from migrate.project.unit import per_unit
from migrate.py.model.graph.mentions import CHANGING_ROLES, Sighting
from migrate.py.model.graph.summary import Role
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import prefixes
from migrate.py.syntax.tree import root_of

# These go on meaning the same, whichever name another place calls.
_HARMLESS = (Role.IMPORT, Role.CALL, Role.ANNOTATION, Role.PROBE, Role.ALIAS, Role.BASE)


class Likeness(Enum):
    """How alike the objects under the old and the new name are."""

    DIFFERENT = auto()
    CALLS_THE_OLD = auto()  # the new function hands this call's arguments to the old one, unchanged
    SAME_OBJECT = auto()  # so no read can tell the two names apart


def doubt_about_renaming(
    unit: PyUnit, use: ast.expr | ast.alias, old: str, new: str, likeness: Likeness
) -> str | None:
    """Return what must hold for `use` to name `new` in place of `old`, or None if it is safe.

    The answer completes "If ...".
    """
    return _doubt_about_names(unit, old, new, likeness) or _doubt_about_variable(unit, use)


@per_unit
def _doubt_about_names(unit: PyUnit, old: str, new: str, likeness: Likeness) -> str | None:
    for name in dict.fromkeys([*reversed(prefixes(old)), *reversed(prefixes(new))]):
        for sighting in unit.modules.replacements(name):
            is_own_patch = sighting.path == unit.context.path and sighting.role is Role.STORE
            still_sees_it = name == old and is_own_patch and likeness is Likeness.CALLS_THE_OLD
            if not still_sees_it:
                return _need_not_see(unit, sighting, name)
    if likeness is Likeness.SAME_OBJECT:
        return None
    for sighting in unit.modules.mentions(old, ignored=(*_HARMLESS, Role.STORE)):
        if not _is_harmless_use_of_member(sighting):
            return _need_not_match(unit, sighting, old)
    if path := _picks_functions_by_name(unit, old):
        return f"{_file(unit, path)}, which picks functions by their names, need not see this call"
    return None


def _is_harmless_use_of_member(sighting: Sighting) -> bool:
    """Tell whether a mention is like `Scaler.__init__(self)`, and not like `function.__name__`."""
    if sighting.member == "__init__":
        return sighting.role in _HARMLESS
    return bool(sighting.member) and sighting.role in (Role.IMPORT, Role.ANNOTATION, Role.PROBE)


def _doubt_about_variable(unit: PyUnit, use: ast.expr | ast.alias) -> str | None:
    """Return a condition if another module replaces the global through which `use` gets torch."""
    if isinstance(use, ast.alias):
        variable = use.asname or use.name
    elif isinstance(root := root_of(use), ast.Name):
        variable = root.id
    else:
        return None
    if unit.names.owner(variable, use) is not unit.root:
        return None
    for sighting in unit.modules.patchers(variable):
        return _need_not_see(unit, sighting, f"this file's {variable}")
    return None


def _picks_functions_by_name(unit: PyUnit, name: str) -> Path | None:
    """Return a file that tests for a part of the name, as in `"foreach" in function.__name__`."""
    last = name.rpartition(".")[2]
    longest_word = max(re.findall(r"[^\W_]+", last), key=len)
    for path, fragment in unit.modules.name_fragments(longest_word):
        if fragment in last:
            return path
    return None


def _need_not_see(unit: PyUnit, sighting: Sighting, name: str) -> str:
    file = _file(unit, sighting.path)
    if sighting.role is Role.UNKNOWN:
        return f"{file} does not replace {name}, as it seems able to"
    return f"this use need not see what {file} puts in the place of {name}"


def _need_not_match(unit: PyUnit, sighting: Sighting, name: str) -> str:
    file = _file(unit, sighting.path)
    if sighting.member and sighting.role in CHANGING_ROLES:
        return f"this use need not see what {file} does to {name}.{sighting.member}"
    if sighting.role is Role.STRING:
        return f"this use need not match the string in {file} that names {name}"
    return f"this use need not match the {name} that {file} does more with than call"


def _file(unit: PyUnit, path: Path) -> str:
    """Return how a message names a file."""
    if path == unit.context.path:
        return "this file"
    if unit.modules.summary_of(path) is None:
        return f"{path.name}, which does not parse,"
    return path.name

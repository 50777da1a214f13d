"""What, in a file or its project, keeps a name from becoming its twin, or makes that unsafe."""

import ast
import re
from itertools import chain

from migrate.core.finding import Refusal
from migrate.project.unit import per_unit
from migrate.py.model.exports import is_exported, is_importable, is_read_by_name
from migrate.py.model.reach import runs_at_import
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import ask_others, replaced_names, replacers_of, uses_of
from migrate.py.model.values import attributes
from migrate.py.syntax.tree import is_under, last_name
from migrate.releases import index
from migrate.releases.twins import Twin, Twins

_CASE = rb"[\r\n][ \t]+case\b"  # where a class looks like a call, on this line or a later one


def reason_to_stay(unit: PyUnit, twins: Twins, name: str, node: ast.AST) -> Refusal | None:
    twin = twins[name]
    if name in replaced_names(unit):
        return Refusal("this file replaces it, and the other name would not see that")
    if twin.public in replaced_names(unit):
        return Refusal(f"this file supplies {twin.public}")
    if index.deprecated(name) and _expects_a_warning(unit, node):
        return Refusal("a test expects a warning here")
    module = unit.modules.name
    if is_under(module, "torch") and twin.public.startswith("torch."):
        if runs_at_import(unit, node):
            return Refusal("inside torch, the public name may not be imported yet")
        if module == twin.public.rpartition(".")[0] or is_under(name, module):
            return Refusal("inside torch, the public name is built on this one")
    return _reason_for_import(unit, twins, node) if isinstance(node, ast.alias) else None


def condition_for(unit: PyUnit, name: str, twin: Twin) -> str | None:
    """What the fix assumes of the rest of the project, if that is in doubt."""
    for patched in (name, twin.public) if name.startswith("torch.") and not twin.removed else ():
        for path in replacers_of(unit, patched):
            return f"this use need not see what {path.name} puts in the place of {patched}"
    if twin.is_a_subclass and (_is_tested_for(unit, name) or _has_patched_members(unit, name)):
        return f"nothing tests this object for being a {name}, or patches that class"
    return None


def condition_at(unit: PyUnit, twin: Twin, node: ast.expr) -> str | None:
    """What the fix assumes of the code around one use, as the twin goes by another name."""
    if not unit.call_of(node):
        is_told = twin.safety == "forwards" and _reads_names_of_functions(unit)
        return "nothing depends on the function's __name__" if is_told else None
    tries = (up for up in unit.around(node) if isinstance(up, ast.Try))
    parts = (part for up in tries for handler in up.handlers for part in ast.walk(handler))
    for string in (part for part in parts if isinstance(part, ast.Constant)):
        test = unit.parent[string]
        is_matched = isinstance(test, ast.Compare) or (
            isinstance(test, ast.Call) and last_name(test.func) in ("startswith", "match")
        )
        if twin.signature and is_matched and last_name(node) in str(string.value):
            return "the handler also knows the new function's message"
    return None


@per_unit
def _reads_names_of_functions(unit: PyUnit) -> bool:
    """As `f.__name__` may, and `type(x).__name__` does not."""
    return any(isinstance(read.value, ast.Name) for read in attributes(unit).get("__name__", ()))


def _expects_a_warning(unit: PyUnit, node: ast.AST) -> bool:
    places = unit.names.readers(node) if isinstance(node, ast.alias) else [node]
    return any(
        re.search(rb"\b(assertWarns\w*|warns|deprecated_call)\(", unit.source(item.context_expr))
        for place in places
        for up in unit.around(place)
        if isinstance(up, ast.With)
        for item in up.items
    )


@per_unit
def _is_tested_for(unit: PyUnit, name: str) -> bool:
    """Whether the project asks if something is of the old class, under any of its names."""
    last, package = name.rpartition(".")[2], ".".join(name.split(".")[:2])
    uncalled = rb"\b%s\b(?!\()|%s" % (last.encode(), _CASE)
    testing = rb"isinstance|issubclass|type\(|%s" % _CASE
    others = (names for _, names in ask_others(unit, _tested_names, last, testing, uncalled))
    tested = chain(_tested_names(unit), chain.from_iterable(others))
    return any(is_under(other, package) and other.endswith(f".{last}") for other in tested)


@per_unit
def _tested_names(unit: PyUnit) -> set[str]:
    """The names of torch that stand in a comparison, a `case` or the like of `isinstance`."""
    return {
        use.name
        for use in uses_of(unit)
        if not unit.call_of(use.node)
        for up in unit.around(use.node)
        if isinstance(up, ast.MatchClass)
        or (isinstance(up, ast.Compare) and not unit.source(up).endswith(b" None"))
        or (isinstance(up, ast.Call) and re.search("(?i)instance|subclass", last_name(up.func)))
    }


@per_unit
def _has_patched_members(unit: PyUnit, name: str) -> bool:
    last = name.rpartition(".")[2]
    pattern = rb"""%s(?:\.\w+\s*=[^=]|(?:\.|,\s*["'])\w+["'])""" % last.encode()
    others = (names for _, names in ask_others(unit, replaced_names, last, pattern))
    return any(new.startswith(f"{name}.") for new in replaced_names(unit).union(*others))


def _reason_for_import(unit: PyUnit, twins: Twins, alias: ast.alias) -> Refusal | None:
    names = unit.names
    is_read = names.readers(alias) or is_read_by_name(unit, bound_name(alias))
    is_for_others = is_exported(unit, alias) or (is_importable(unit, alias) and not is_read)
    # A removed name does not import at all, so there is no export to preserve.
    if is_for_others and not twins[names.imported(alias)].removed:
        return Refusal("this module re-exports it, and its users may rely on the private name")
    if isinstance(names.scope_of(alias), ast.ClassDef):
        return Refusal("the import makes it an attribute of a class")
    bindings = names.bindings(bound_name(alias), alias)
    meanings = {names.imported(other) if isinstance(other, ast.alias) else "" for other in bindings}
    if len({twins[name].replacement if name in twins else name for name in meanings}) > 1:
        return Refusal("the imported name is also bound to something else")
    return None

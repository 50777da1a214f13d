"""What each use of torch needs of a release: a name, a function that works, or a keyword."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from migrate.project.unit import per_unit
from migrate.py.model.binding import bind, positional_parameters
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import Use, uses_of
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import dotted
from migrate.releases import index
from migrate.releases.keywords import last_signatures_with, removed_keyword
from migrate.releases.replacements import REMOVED, listed_prefix, presence, stubs
from migrate.releases.sets import NEWEST, NONE, Presence, Releases

STUB_FAILURE = "RuntimeError"  # what a function raises that is there only to say that it is gone


class Prerequisite(NamedTuple):
    """One thing that a use needs, and that some release lacks or may lack."""

    use: Use
    node: ast.expr | ast.alias  # the use, or the call that passes `keyword`
    name: str  # the dotted name that must be there
    where: Presence  # the releases that have it, and those that lack it
    lacking: Releases  # those that fail here, and not before at an import or an assignment
    failure: str  # the exception that they raise
    keyword: str = ""


def prerequisites(unit: PyUnit) -> Iterator[Prerequisite]:
    for of_one_use in _by_node(unit).values():
        yield from of_one_use


def prerequisites_of(unit: PyUnit, use: Use) -> list[Prerequisite]:
    return _by_node(unit).get(use.node, [])


@per_unit
def _by_node(unit: PyUnit) -> dict[ast.AST, list[Prerequisite]]:
    """Return the prerequisites of each use of torch that has any, by the use's node."""
    by_node: dict[ast.AST, list[Prerequisite]] = {}
    for use in uses_of(unit):
        if found := list(_of_use(unit, use)):
            by_node[use.node] = found
    return by_node


def _of_use(unit: PyUnit, use: Use) -> Iterator[Prerequisite]:
    """Yield what a use needs and a release may lack: its name, a working call, its keywords."""
    name, where = _needed_name(unit, use)
    if where.absent or (where.present and NEWEST not in where.present):
        lacking = where.absent
        if earlier := _failing_earlier(unit, use):  # only then, so that most uses share one set
            lacking -= earlier
        yield Prerequisite(use, use.node, name, where, lacking, failure_of(use.node))
    raising = stubs(use.name)
    if raising and is_called(unit, use.node):
        working = Presence(where.present - raising, raising)
        yield Prerequisite(use, use.node, name, working, raising, STUB_FAILURE)
    for call in _calls(unit, use):
        if _has_no_constructor_now(use.name):
            continue  # the whole call must go, which the rule changed-parameters knows
        for keyword in passed_keywords(use.name, call):
            taken = index.keyword(use.name, keyword)
            if taken.absent:
                yield Prerequisite(
                    use, call, name, taken, taken.absent - raising, "TypeError", keyword
                )


def _has_no_constructor_now(name: str) -> bool:
    removed = removed_keyword(name)
    return removed is not None and removed.is_ignored


def failure_of(node: ast.AST) -> str:
    """Return the exception that a use raises on a torch without its name."""
    return "ImportError" if isinstance(node, ast.alias) else "AttributeError"


def is_called(unit: PyUnit, node: ast.AST) -> bool:
    """Tell whether `node` is the callee of a call, or a decorator."""
    return unit.call_of(node) is not None or unit.is_decorator(node)


def passed_keywords(function: str, call: ast.Call) -> dict[str, ast.expr]:
    """Return a call's arguments by keyword, and one by position if torch removed its parameter."""
    passed = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    removed = removed_keyword(function)
    if removed is None or not call.args:
        return passed
    for signature in last_signatures_with(function, removed.keyword):
        argument = bind(call, signature).given.get(removed.keyword)
        if argument is call.args[-1] and _fits_nothing_now(function, call):
            passed[removed.keyword] = call.args[-1]
    return passed


def _fits_nothing_now(function: str, call: ast.Call) -> bool:
    """Tell whether the last positional argument of a call has no parameter on the newest torch.

    It has none either if it is True or False, and the parameter in its place takes a text.
    """
    place = len(call.args) - 1
    is_a_flag = ast.unparse(call.args[place]) in ("True", "False")
    for signature in index.signatures(function, NEWEST):
        parameters = positional_parameters(signature)
        if place >= len(parameters):
            return True
        if is_a_flag and (parameters[place].default or "").startswith("'"):
            return True
    return False


def _needed_name(unit: PyUnit, use: Use) -> tuple[str, Presence]:
    """Return the dotted name that a use needs to work, and the releases that have it."""
    node = use.node
    if isinstance(node, ast.alias):
        module = unit.names.module_of(node)
        if not module or node.name == "*":
            return module or use.name, module_presence(module or use.name)
        member = presence(use.name)
        holder = module_presence(module)
        return use.name, Presence(member.present - holder.absent, member.absent | holder.absent)
    # An assignment makes the name, so it needs only the owner. A config module refuses a new key.
    is_stored = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    owner = use.name.rpartition(".")[0]
    if (
        is_stored
        and not isinstance(unit.parent[node], ast.AugAssign)
        and not index.is_config(owner)
    ):
        return owner, presence(owner)
    return use.name, presence(use.name)


def module_presence(module: str) -> Presence:
    """Return where a module can be imported: by the index, and by a row that says when it went."""
    indexed = index.module(module)
    gone = presence(module).absent - index.name(module).absent
    return Presence(indexed.present - gone, indexed.absent | gone)


def _failing_earlier(unit: PyUnit, use: Use) -> Releases:
    """Return the releases that never get to a use, as the import that it starts from fails."""
    if isinstance(use.node, ast.alias):
        return NONE
    if use.is_borrowed:
        # The module that lends the name has imported it, unless `import *` took it from torch.
        stars = [unit.names.module_of(alias) for alias in unit.names.star_imports]
        return NONE if use.start.rpartition(".")[0] in stars else presence(use.start).absent
    listed = listed_prefix(use.name, REMOVED) or ""
    if len(listed) > len(use.start) and REMOVED[listed].new_code:
        return NONE  # it has a fix of its own, after which the import can go
    failing = presence(use.start).absent
    for alias in unit.names.imports_under(use.node):
        loaded = unit.names.loaded(alias)
        if is_under(use.name, loaded):
            failing |= presence(loaded).absent
    return failing


def _calls(unit: PyUnit, use: Use) -> list[ast.Call]:
    """Return the use's own call, or for the only base of a class, those of `super().__init__`."""
    parent = unit.parent[use.node]
    if call := unit.call_of(use.node):
        return [call]
    if isinstance(parent, ast.ClassDef) and parent.bases == [use.node]:
        return _calls_of_base_init(unit).get(parent, [])
    return []


@per_unit
def _calls_of_base_init(unit: PyUnit) -> dict[ast.AST, list[ast.Call]]:
    """Return each `super().__init__(...)` of the file, by the class whose method makes the call."""
    by_class: dict[ast.AST, list[ast.Call]] = {}
    for member in unit.attributes_named("__init__"):
        call = unit.call_of(member)
        method = unit.function_around(member)
        owner = unit.parent[method] if method else None
        if call is None or not isinstance(owner, ast.ClassDef):
            continue
        match member.value:
            case ast.Call(ast.Name("super"), arguments):
                if not arguments or dotted(arguments[0]) == owner.name:
                    by_class.setdefault(owner, []).append(call)
    return by_class

"""What each use of torch needs of a release: a name, a function that works, a keyword."""

import ast
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from migrate.project.unit import per_unit
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import Use, uses_of
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Function
from migrate.releases import index
from migrate.releases.keywords import removed_keyword
from migrate.releases.sets import NEWEST, NONE, Presence, Releases
from migrate.releases.twins import REMOVED, listed_prefix, presence, stubs

STUB_FAILURE = "RuntimeError"


class Need(NamedTuple):
    use: Use
    node: ast.expr | ast.alias  # the use, or the call that passes `keyword`
    name: str
    where: Presence
    lacking: Releases  # those that fail here, and not before at an import or an assignment
    failure: str  # the exception
    keyword: str = ""


def every_need(unit: PyUnit) -> Iterator[Need]:
    """Those that some release fails, or that the newest one may."""
    return chain.from_iterable(_needs_by_node(unit).values())


def needs_of(unit: PyUnit, use: Use) -> list[Need]:
    return _needs_by_node(unit).get(use.node, [])


@per_unit
def _needs_by_node(unit: PyUnit) -> dict[ast.AST, list[Need]]:
    return {use.node: needs for use in uses_of(unit) if (needs := _needs(unit, use))}


def _needs(unit: PyUnit, use: Use) -> list[Need]:
    name, where = _needed_name(unit, use)
    found = []
    if where.absent or (where.present and NEWEST not in where.present):
        earlier = _failing_earlier(unit, use)
        lacking = where.absent - earlier if earlier else where.absent  # no copy for each use
        found.append(Need(use, use.node, name, where, lacking, failure_of(use.node)))
    if (raising := stubs(use.name)) and is_called(unit, use.node):
        working = Presence(where.present - raising, raising)
        found.append(Need(use, use.node, name, working, raising, STUB_FAILURE))
    for call in _calls(unit, use):
        for keyword in passed_keywords(use.name, call):
            if (taken := index.keyword(use.name, keyword)).absent:
                lacking = taken.absent - stubs(use.name)
                found.append(Need(use, call, name, taken, lacking, "TypeError", keyword))
    return found


def failure_of(node: ast.AST) -> str:
    """What a use raises on a torch without its name."""
    return "ImportError" if isinstance(node, ast.alias) else "AttributeError"


def is_called(unit: PyUnit, node: ast.AST) -> bool:
    return bool(unit.call_of(node)) or node in getattr(unit.parent[node], "decorator_list", ())


def passed_keywords(function: str, call: ast.Call) -> dict[str, ast.expr]:
    """The arguments by keyword, and one by position if it is for a parameter that torch removed."""
    found = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    row, last = removed_keyword(function), function.rpartition(".")[2]
    is_in_place = row and len(call.args) - 1 == row.places.get(last)
    if row and is_in_place and not any(isinstance(value, ast.Starred) for value in call.args):
        found[row.keyword] = call.args[-1]
    return found


def _needed_name(unit: PyUnit, use: Use) -> tuple[str, Presence]:
    if isinstance(use.node, ast.alias):
        module = unit.names.module_of(use.node)
        if not module or use.node.name == "*":
            return module or use.name, module_presence(module or use.name)
        there, holder = presence(use.name), module_presence(module)
        return use.name, Presence(there.present - holder.absent, there.absent | holder.absent)
    is_stored = isinstance(getattr(use.node, "ctx", None), ast.Store) and not isinstance(
        unit.parent[use.node], ast.AugAssign
    )
    owner = use.name.rpartition(".")[0]
    name = owner if is_stored and not index.is_config(owner) else use.name
    return name, presence(name)


def module_presence(module: str) -> Presence:
    """Where it can be imported: by the index, and by a row that says when it went."""
    found, named = index.module(module), presence(module)
    gone = named.absent - index.name(module).absent
    return Presence(found.present - gone, found.absent | gone)


def _failing_earlier(unit: PyUnit, use: Use) -> Releases:
    if isinstance(use.node, ast.alias):
        return NONE
    if use.is_borrowed:
        # The module that lends the name has imported it, unless `import *` took it from torch.
        return NONE if _comes_from_a_star_of_torch(unit, use) else presence(use.start).absent
    listed = listed_prefix(use.name, REMOVED) or ""
    if len(listed) > len(use.start) and REMOVED[listed].replacement:
        return NONE  # it has a fix of its own, after which the import can go
    loaded = map(unit.names.loaded, unit.names.imports_under(use.node))
    starts = (use.start, *(name for name in loaded if is_under(use.name, name)))
    return NONE.union(*(presence(start).absent for start in starts))


def _comes_from_a_star_of_torch(unit: PyUnit, use: Use) -> bool:
    modules = [unit.names.module_of(alias) for alias in unit.names.star_imports]
    return use.start.rpartition(".")[0] in modules


def _calls(unit: PyUnit, use: Use) -> Iterator[ast.Call]:
    """Its own call, or for the only base of a class, those of `super().__init__`."""
    parent = unit.parent[use.node]
    if call := unit.call_of(use.node):
        yield call
    elif isinstance(parent, ast.ClassDef) and parent.bases == [use.node]:
        yield from _base_calls(unit).get(parent, ())


@per_unit
def _base_calls(unit: PyUnit) -> dict[ast.AST, list[ast.Call]]:
    found: dict[ast.AST, list[ast.Call]] = {}
    for call in filter(None, map(unit.call_of, unit.names.loads("super"))):
        member = unit.parent[call]
        if getattr(member, "attr", "") != "__init__" or not (outer := unit.call_of(member)):
            continue
        method = next((up for up in unit.around(call) if isinstance(up, Function)), None)
        owner = unit.parent[method] if method else None
        if isinstance(owner, ast.ClassDef) and all(
            getattr(first, "id", "") == owner.name for first in call.args[:1]
        ):
            found.setdefault(owner, []).append(outer)
    return found

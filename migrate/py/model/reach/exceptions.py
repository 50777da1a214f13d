"""`try` and its kin: what they catch, and on which releases their bodies fail."""

import ast
import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.project.unit import per_unit
from migrate.py.model.needs import STUB_FAILURE, needs_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import Use, uses_of
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Function, Import, identifiers, last_name, position
from migrate.releases.reach import Reach
from migrate.releases.sets import EVERY, Presence
from migrate.releases.twins import REMOVED, presence

IMPORT_ERRORS = frozenset({"ImportError", "ModuleNotFoundError"})
_ANYTHING = frozenset({"Exception", "BaseException"})
_ALWAYS_THERE = frozenset({*sys.stdlib_module_names, "torch", "packaging", "importlib_metadata"})


class Catcher(NamedTuple):
    """The exceptions that one construct around a node stops."""

    names: frozenset[str]
    is_brief: bool  # it guards one statement, or only imports and looks, so it is meant for those
    is_expected: bool = False  # by a test
    handler: ast.ExceptHandler | None = None

    def stops(self, failure: str) -> bool:
        return self.names_it(failure) or bool(self.names & _ANYTHING)

    def names_it(self, failure: str) -> bool:
        return bool(self.names & (IMPORT_ERRORS if failure in IMPORT_ERRORS else {failure}))


def catchers_around(unit: PyUnit, node: ast.AST) -> Iterator[Catcher]:
    """Each `try`, `suppress` and `raises` around `node` that does not raise again."""
    is_deferred = False
    for parent, child in unit.ancestors(node):
        if isinstance(parent, Function) and isinstance(child, ast.stmt):
            return
        is_deferred |= isinstance(parent, ast.Lambda)
        if isinstance(parent, ast.Call) and "raises" in last_name(parent.func).lower():
            yield _catch_of(parent, [])
        elif is_deferred or unit.block_of(child) is not getattr(parent, "body", ()):
            continue
        elif isinstance(parent, ast.Try):
            handlers = (h for h in parent.handlers if not isinstance(h.body[-1], ast.Raise))
            yield from (caught_by(handler, parent.body) for handler in handlers)
        elif isinstance(parent, ast.With):
            calls = (item.context_expr for item in parent.items)
            for call in (call for call in calls if isinstance(call, ast.Call)):
                if "raises" in (name := last_name(call.func).lower()) or name == "suppress":
                    yield _catch_of(call, parent.body)


def is_caught(unit: PyUnit, node: ast.AST, name: str, failure: str) -> bool:
    """Whether something around a use of `name` is there for its `failure`.

    Linear algebra also raises for a bad matrix, so a handler counts only if it turns to the
    function's successor, or does nothing.
    """
    row = REMOVED.get(name) if failure == STUB_FAILURE else None
    is_numeric = row and "linalg" in row.public + row.advice
    return any(
        catch.stops(failure)
        and not (is_numeric and catch.handler and _copes_with_data(unit, catch.handler))
        for catch in catchers_around(unit, node)
    )


def _copes_with_data(unit: PyUnit, handler: ast.ExceptHandler) -> bool:
    code = b"".join(map(unit.source, handler.body))
    return code != b"pass" and b"linalg" not in code


def survivors(unit: PyUnit, statements: Sequence[ast.stmt]) -> Reach:
    """The releases that have every name of torch that the statements use."""
    present = possible = EVERY
    for _, found in _needs(unit, statements):
        present, possible = present & found.present, possible - found.absent
    return Reach(possible, present)


@per_unit
def handler_reach(unit: PyUnit, statement: ast.Try, handler: ast.ExceptHandler) -> Reach:
    """The releases on which the handler runs. It is all of them if torch is not what it is for."""
    catch = caught_by(handler, statement.body)
    needs = [found for failure, found in _needs(unit, statement.body) if catch.stops(failure)]
    may_fail_anyway = (catch.stops("ImportError") and imports_an_option(unit, statement)) or (
        len(statement.body) > 2 and not catch.is_brief and catch.names & _ANYTHING
    )
    if not needs or may_fail_anyway:
        return Reach()
    unsure = frozenset().union(*(EVERY - found.present for found in needs))
    return Reach(unsure, frozenset().union(*(found.absent for found in needs)))


def imports_an_option(unit: PyUnit, statement: ast.Try | ast.With) -> bool:
    """Whether the body imports a package that may not be installed."""
    aliases = (alias for line in statement.body if isinstance(line, Import) for alias in line.names)
    return any(unit.names.loaded(alias).partition(".")[0] not in _ALWAYS_THERE for alias in aliases)


def is_about_having_torch(unit: PyUnit, statement: ast.Try | ast.With) -> bool:
    """Whether it imports torch in a file that may be meant to work without it."""

    def imports_torch(block: Sequence[ast.stmt]) -> bool:
        aliases = (alias for line in block if isinstance(line, Import) for alias in line.names)
        return any(is_under(unit.names.loaded(alias), "torch") for alias in aliases)

    fallbacks = (handler.body for handler in getattr(statement, "handlers", ()))
    is_required = any(map(imports_torch, (unit.root.body, *fallbacks)))
    return imports_torch(statement.body) and not is_required


def needed_names(unit: PyUnit, statements: Sequence[ast.stmt]) -> set[str]:
    """The names of torch in the statements that some release lacks."""
    return {use.name for use in _tried_uses(unit, statements) if presence(use.name).absent}


def _tried_uses(unit: PyUnit, statements: Sequence[ast.stmt]) -> list[Use]:
    if not statements:
        return []
    uses, last = uses_of(unit), statements[-1]
    bounds = position(statements[0]), (last.end_lineno or 0, last.end_col_offset or 0)
    first, stop = (bisect_left(uses, at, key=lambda use: position(use.node)) for at in bounds)
    scope = unit.names.scope_of(last)
    return [use for use in uses[first:stop] if unit.names.scope_of(use.node) is scope]


def _needs(unit: PyUnit, statements: Sequence[ast.stmt]) -> Iterator[tuple[str, Presence]]:
    """What some release lacks of the statements' needs, each with what is raised there."""
    for use in _tried_uses(unit, statements):
        for need in needs_of(unit, use):
            if need.keyword or need.failure == STUB_FAILURE:
                yield need.failure, Presence(EVERY - need.lacking, need.lacking)
            elif use.name != use.start:
                yield need.failure, need.where


def caught_by(handler: ast.ExceptHandler, body: list[ast.stmt]) -> Catcher:
    names = frozenset(identifiers(handler.type) if handler.type else _ANYTHING)
    return Catcher(names, _is_brief(body), handler=handler)


def _catch_of(call: ast.Call, body: list[ast.stmt]) -> Catcher:
    is_expected = last_name(call.func) != "suppress"
    arguments = call.args[:1] if is_expected else call.args
    names = frozenset(name for argument in arguments for name in identifiers(argument))
    return Catcher(names, _is_brief(body), is_expected)


def _is_brief(body: list[ast.stmt]) -> bool:
    return len(body) == 1 or all(
        isinstance(line, Import)
        or isinstance(getattr(line, "value", None), ast.Attribute | ast.Constant)
        for line in body
    )

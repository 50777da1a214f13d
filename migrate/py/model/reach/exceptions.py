"""Exceptions as guards: what a `try` catches, and the releases on which its body fails.

A "failure" is the name of the exception that a use of torch raises, such as "ImportError".
"""

import ast
import re
import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.project.unit import per_unit
from migrate.py.model.observed import observed_failures
from migrate.py.model.prerequisites import STUB_FAILURE, prerequisites_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import Use, uses_of
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Function, Import, end_position, identifiers, last_name, position
from migrate.releases.reach import Reach
from migrate.releases.replacements import REMOVED, presence
from migrate.releases.sets import EVERY, NONE, Presence

_IMPORT_ERRORS = frozenset({"ImportError", "ModuleNotFoundError"})
_CATCH_ALLS = frozenset({"Exception", "BaseException"})
_ALWAYS_INSTALLED = frozenset(
    {*sys.stdlib_module_names, "torch", "packaging", "importlib_metadata"}
)
_EXPECTS_A_WARNING = re.compile(rb"\b(assertWarns\w*|warns|deprecated_call)\(|\(record=True")


class Catcher(NamedTuple):
    """An `except` clause, a `suppress(...)` or a test's `raises(...)`."""

    names: frozenset[str]  # of the exceptions that it catches
    is_brief: bool  # it is around one statement, or only imports and lookups, so is meant for those
    is_expected: bool = False  # a test expects the exception
    handler: ast.ExceptHandler | None = None

    def stops(self, failure: str) -> bool:
        """Tell whether it catches the exception `failure`, be it only as one of all."""
        return self.names_it(failure) or self.stops_everything

    def names_it(self, failure: str) -> bool:
        """Tell whether it catches the exception `failure` by name."""
        if failure in _IMPORT_ERRORS:
            return not self.names.isdisjoint(_IMPORT_ERRORS)
        return failure in self.names

    @property
    def stops_everything(self) -> bool:
        return not self.names.isdisjoint(_CATCH_ALLS)


def catchers_around(unit: PyUnit, node: ast.AST) -> Iterator[Catcher]:
    """Yield what would catch an exception from `node` without raising again, innermost first.

    Where a run has shown that `node` fails, and that this is not meant, no handler is a guard.
    """
    if observed_failures(unit, node):
        return
    is_in_lambda = False  # which may be called after a `try` around it has ended
    for parent, child in unit.ancestors(node):
        if isinstance(parent, Function) and isinstance(child, ast.stmt):
            return
        if isinstance(parent, ast.Lambda):
            is_in_lambda = True
        elif isinstance(parent, ast.Call):
            if "raises" in last_name(parent.func).lower():  # assertRaises(Error, lambda: node)
                yield _catcher_of_call(parent, body=[])
        elif isinstance(parent, ast.Try | ast.With) and not is_in_lambda:
            is_in_body = unit.block_of(child) is parent.body
            if is_in_body:
                yield from _catchers_of_body(parent)


def _catchers_of_body(statement: ast.Try | ast.With) -> Iterator[Catcher]:
    """Yield the handlers or context managers that would catch an exception from the body."""
    if isinstance(statement, ast.Try):
        for handler in statement.handlers:
            if not isinstance(handler.body[-1], ast.Raise):
                yield catcher_of_handler(handler, statement.body)
        return
    for item in statement.items:
        if isinstance(item.context_expr, ast.Call):
            name = last_name(item.context_expr.func).lower()
            if "raises" in name or name == "suppress":
                yield _catcher_of_call(item.context_expr, statement.body)


def catcher_of_handler(handler: ast.ExceptHandler, body: list[ast.stmt]) -> Catcher:
    """Describe an `except` clause of the `try` that has that body."""
    names = identifiers(handler.type) if handler.type else _CATCH_ALLS
    return Catcher(frozenset(names), _is_brief(body), handler=handler)


def _catcher_of_call(call: ast.Call, body: list[ast.stmt]) -> Catcher:
    """Describe a call of `suppress`, or of the like of `pytest.raises`, around that body."""
    is_expected = last_name(call.func) != "suppress"
    classes = call.args[:1] if is_expected else call.args
    names: set[str] = set()
    for exception_class in classes:
        names |= identifiers(exception_class)
    return Catcher(frozenset(names), _is_brief(body), is_expected)


def _is_brief(body: list[ast.stmt]) -> bool:
    """Tell whether a body is one statement, or has only imports and lookups."""
    return len(body) == 1 or all(_is_import_or_lookup(statement) for statement in body)


def _is_import_or_lookup(statement: ast.stmt) -> bool:
    """Tell whether a statement is like `import a`, `b = a.b` or `has_b = True`."""
    if isinstance(statement, ast.Expr | ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Return):
        return isinstance(statement.value, ast.Attribute | ast.Constant)
    return isinstance(statement, Import)


def is_caught(unit: PyUnit, node: ast.AST, name: str, failure: str) -> bool:
    """Tell whether something around a use of the torch name `name` is there to catch `failure`."""
    may_be_for_data = failure == STUB_FAILURE and _is_removed_linear_algebra(name)
    for catcher in catchers_around(unit, node):
        if may_be_for_data and catcher.handler and _handles_bad_matrix(unit, catcher.handler):
            continue
        if catcher.stops(failure):
            return True
    return False


def expects_a_warning(unit: PyUnit, node: ast.AST) -> bool:
    """Tell whether a use, or a use of an import, stands in the like of `with pytest.warns():`."""
    places: list[ast.AST] = [node]
    if isinstance(node, ast.alias):
        places = list(unit.names.readers(node))
    for place in places:
        for ancestor in unit.around(place):
            if isinstance(ancestor, ast.With):
                managers = [unit.source(item.context_expr) for item in ancestor.items]
                if any(_EXPECTS_A_WARNING.search(manager) for manager in managers):
                    return True
    return False


def _is_removed_linear_algebra(name: str) -> bool:
    row = REMOVED.get(name)
    return row is not None and "linalg" in row.public + row.advice


def _handles_bad_matrix(unit: PyUnit, handler: ast.ExceptHandler) -> bool:
    """Tell whether a handler around removed linear algebra is there for the data, not for torch.

    A bad matrix raises the same exception as the removed function. So a handler is taken for a
    guard only if it turns to the function's successor, or does nothing.
    """
    code = b"".join(unit.source(statement) for statement in handler.body)
    return code != b"pass" and b"linalg" not in code


def reach_without_failure(unit: PyUnit, statements: Sequence[ast.stmt]) -> Reach:
    """Return the releases that have everything of torch that the statements use."""
    possible = EVERY
    certain = EVERY
    for _, releases in _failures(unit, statements):
        possible -= releases.absent
        certain &= releases.present
    return Reach(possible, certain)


def is_a_guard(unit: PyUnit, statement: ast.Try) -> bool:
    """Tell whether a `try` has a handler that runs only on some releases."""
    return any(handler_reach(unit, statement, handler) != Reach() for handler in statement.handlers)


@per_unit
def handler_reach(unit: PyUnit, statement: ast.Try, handler: ast.ExceptHandler) -> Reach:
    """Return the releases on which a handler runs: all of them, if it is not there for torch."""
    catcher = catcher_of_handler(handler, statement.body)
    failures = _failures(unit, statement.body)
    caught = [releases for failure, releases in failures if catcher.stops(failure)]
    if not caught or _may_catch_something_else(unit, statement, catcher):
        return Reach()
    possible = NONE
    certain = NONE
    for releases in caught:
        possible |= EVERY - releases.present
        certain |= releases.absent
    return Reach(possible, certain)


def _may_catch_something_else(unit: PyUnit, statement: ast.Try, catcher: Catcher) -> bool:
    """Tell whether a handler may also run on a torch that has all that the body uses."""
    if catcher.stops("ImportError") and imports_optional_package(unit, statement):
        return True
    return catcher.stops_everything and len(statement.body) > 2 and not catcher.is_brief


def imports_optional_package(unit: PyUnit, statement: ast.Try | ast.With) -> bool:
    """Tell whether the statement's body imports a package that may not be installed."""
    modules = _imported_in(unit, statement.body)
    return any(module.partition(".")[0] not in _ALWAYS_INSTALLED for module in modules)


def treats_torch_as_optional(unit: PyUnit, statement: ast.Try | ast.With) -> bool:
    """Tell whether the body imports torch in a file that may be meant to work without it."""
    if not _imports_torch(unit, statement.body) or _imports_torch(unit, unit.root.body):
        return False
    if isinstance(statement, ast.Try):
        return not any(_imports_torch(unit, handler.body) for handler in statement.handlers)
    return True


def _imports_torch(unit: PyUnit, block: Sequence[ast.stmt]) -> bool:
    return any(is_under(module, "torch") for module in _imported_in(unit, block))


def _imported_in(unit: PyUnit, block: Sequence[ast.stmt]) -> Iterator[str]:
    """Yield the dotted names that a block imports, leaving out the blocks inside it."""
    for statement in block:
        if isinstance(statement, Import):
            for alias in statement.names:
                yield unit.names.loaded(alias)


def names_that_may_be_missing(unit: PyUnit, statements: Sequence[ast.stmt]) -> set[str]:
    """Return the names of torch in the statements that some release lacks."""
    return {use.name for use in _uses_in(unit, statements) if presence(use.name).absent}


def _uses_in(unit: PyUnit, statements: Sequence[ast.stmt]) -> list[Use]:
    """Return the uses of torch in consecutive statements, but not in the scopes inside them."""
    if not statements:
        return []
    uses = uses_of(unit)
    first = bisect_left(uses, position(statements[0]), key=_position_of_use)
    stop = bisect_left(uses, end_position(statements[-1]), key=_position_of_use)
    scope = unit.names.scope_of(statements[-1])
    return [use for use in uses[first:stop] if unit.names.scope_of(use.node) is scope]


def _position_of_use(use: Use) -> tuple[int, int]:
    return position(use.node)


def _failures(unit: PyUnit, statements: Sequence[ast.stmt]) -> Iterator[tuple[str, Presence]]:
    """Yield each exception that torch may raise in the statements, and where it does.

    It is raised on the `absent` releases, and is not on the `present` ones.
    """
    for use in _uses_in(unit, statements):
        for need in prerequisites_of(unit, use):
            if need.keyword or need.failure == STUB_FAILURE:
                yield need.failure, Presence(EVERY - need.lacking, need.lacking)
            elif use.name != use.start:  # or else the import or assignment of it has failed already
                yield need.failure, need.where

"""Whether code counts on an error, so that a fix which removes or rewords that error shows.

A "doubt" is the condition of such a fix. It completes "If ...".
"""

import ast
from collections.abc import Iterable

from migrate.project.unit import per_unit
from migrate.py.model.flow import calls_of
from migrate.py.model.observed import observed_failures
from migrate.py.model.reach.exceptions import catchers_around
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import identifiers, last_name


def is_judged_by_its_message(unit: PyUnit, use: ast.AST) -> bool:
    """Tell whether a handler around `use` decides something by the exception that it caught."""
    for statement in unit.around(use):
        if not isinstance(statement, ast.Try):
            continue
        for handler in statement.handlers:
            tests = [node.test for node in ast.walk(handler) if isinstance(node, ast.If)]
            if any(handler.name in identifiers(test) for test in tests):
                return True
    return False


def doubt_about_fallback(unit: PyUnit, node: ast.AST, failure: str) -> str | None:
    """Return a doubt if a caller waits for `node` to raise `failure`.

    Such code works, by way of the handler. A RuntimeError is caught for too many other reasons.
    """
    if failure == "RuntimeError" or observed_failures(unit, node):
        return None
    pending = [node]
    seen = set()
    while pending:
        function = unit.function_around(pending.pop())
        if function is None or function in seen:
            continue
        seen.add(function)
        calls = calls_of(unit, function).nodes
        if _catches(unit, calls, failure) or _is_caught_elsewhere(unit, function.name, failure):
            return f"the caller that catches the {failure} need not get it"
        pending.extend(calls)
    return None


def _catches(unit: PyUnit, calls: Iterable[ast.expr], failure: str) -> bool:
    return any(
        catcher.names_it(failure) for call in calls for catcher in catchers_around(unit, call)
    )


@per_unit
def _is_caught_elsewhere(unit: PyUnit, function: str, failure: str) -> bool:
    """Tell whether another module calls one of this file's functions, and catches `failure`."""
    if not unit.names.global_bindings(function):  # a method, which no import gets
        return False
    for path in sorted({reader.path for reader in unit.modules.readers(function)}):
        if failure.encode() not in unit.context.text_of(path):
            continue
        if other := unit.modules.parsed(path):
            calls = [call for call in other.nodes(ast.Call) if last_name(call.func) == function]
            if _catches(other, calls, failure):
                return True
    return False

"""Whether code counts on an error, so that a repair which removes or rewords that error shows.

Such code works, by way of a handler. A "doubt" makes the repair unsafe, and completes "If ...".
"""

import ast
from pathlib import Path

from migrate.project.unit import per_unit
from migrate.py.model.flow import readers_of
from migrate.py.model.graph.mentions import Sighting
from migrate.py.model.graph.summary import Role
from migrate.py.model.observed import observed_failures
from migrate.py.model.reach.control_flow import runs_at_import
from migrate.py.model.reach.exceptions import Catcher, catchers_around
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, identifiers, last_name

# What old code raises on a new torch. So is RuntimeError, which is caught for much else.
_OF_OLD_CODE = ("AttributeError", "ImportError", "IndexError", "TypeError", "ValueError")
_WAYS_TO_CATCH = (b"except", b"suppress", b"aises")
_CALLED_THROUGH_THE_CLASS = ("__call__", "__init__", "__iter__", "__post_init__", "forward")


def doubt_about_fallback(unit: PyUnit, node: ast.AST, failure: str) -> str | None:
    return None


def doubt_about_handlers(unit: PyUnit, places: list[ast.AST]) -> str | None:
    """Return a doubt if a handler may be there for the failure of the code at these places."""
    for place in places:
        if _is_judged_by_its_message(unit, place):
            return "the handler that reads the error's text takes the new function's too"
        if not observed_failures(unit, place) and (path := _file_that_catches(unit, place)):
            return f"the handler in {path.name} is not there for the error that this code raises"
    return None


def _is_judged_by_its_message(unit: PyUnit, use: ast.AST) -> bool:
    """Tell whether a handler around `use` decides something by the exception that it caught."""
    for statement in unit.around(use):
        if not isinstance(statement, ast.Try):
            continue
        for handler in statement.handlers:
            tests = [node.test for node in ast.walk(handler) if isinstance(node, ast.If)]
            if any(handler.name in identifiers(test) for test in tests):
                return True
    return False


def _file_that_catches(unit: PyUnit, place: ast.AST) -> Path | None:
    """Return a file in which a caller or an importer waits for the code at `place` to fail."""
    if runs_at_import(unit, place):
        return _importer_that_catches(unit)
    function = unit.function_around(place)
    return _caller_that_catches(unit, function) if function else None


@per_unit
def _caller_that_catches(unit: PyUnit, function: Function) -> Path | None:
    """Follow a function to its callers, in any number of steps, and return a file that catches."""
    pending = [function]
    seen = {function}
    while pending:
        for definition in _definitions_that_run(unit, pending.pop()):
            if path := _other_caller_that_catches(unit, definition):
                return path
            for reader in readers_of(unit, definition).nodes:
                if _is_attempted(unit, reader):
                    return unit.context.path
                caller = unit.function_around(reader)
                if caller is None and (path := _importer_that_catches(unit)):
                    return path
                if caller and caller not in seen:
                    seen.add(caller)
                    pending.append(caller)
    return None


def _definitions_that_run(unit: PyUnit, function: Function) -> list[Function | ast.ClassDef]:
    """Return the function, and also its class if code runs it without naming it."""
    owner = unit.parent[function]
    if isinstance(owner, ast.ClassDef) and function.name in _CALLED_THROUGH_THE_CLASS:
        return [owner]
    return [function]


@per_unit
def _other_caller_that_catches(unit: PyUnit, definition: Function | ast.ClassDef) -> Path | None:
    """Return another module that attempts a global, or one of its callers, or a method by name."""
    scope = unit.names.scope_of(definition)
    if isinstance(scope, ast.ClassDef):
        for path, summary in unit.modules.summaries_with(definition.name):
            is_read = summary and definition.name in summary.attributes_read
            if is_read and definition.name in _names_attempted_in(unit, path):
                return path
    elif scope is unit.root:
        for reader in unit.modules.readers_at_any_depth(definition.name):
            if reader.role is Role.CALL and _is_attempted_by(unit, reader):
                return reader.path
    return None


@per_unit
def _importer_that_catches(unit: PyUnit) -> Path | None:
    """Return a module that attempts to import this one, or a package that imports it."""
    for importer in unit.modules.importers():
        if _is_attempted_by(unit, importer):
            return importer.path
    return None


def _is_attempted_by(unit: PyUnit, sighting: Sighting) -> bool:
    return sighting.name.rpartition(".")[2].lstrip(":") in _names_attempted_in(unit, sighting.path)


def _names_attempted_in(unit: PyUnit, path: Path) -> frozenset[str]:
    """Return the last name of all that another module calls or imports under such a handler."""
    text = unit.context.text_of(path)
    if not any(word in text for word in _WAYS_TO_CATCH) or unit.modules.never_meets(path):
        return frozenset()
    other = unit.modules.parsed(path)
    return _names_attempted(other) if other else frozenset()


@per_unit
def _names_attempted(unit: PyUnit) -> frozenset[str]:
    names = set()
    for call in unit.nodes(ast.Call):
        if _is_attempted(unit, call):
            names.add(last_name(call.func))
            names.add((unit.names.qualified(call.func) or "").rpartition(".")[2])
    for alias in unit.nodes(ast.alias):
        if _is_attempted(unit, alias):
            names.add(alias.name.rpartition(".")[2])
    return frozenset(names)


def _is_attempted(unit: PyUnit, node: ast.AST) -> bool:
    """Tell whether a handler around `node` may be there for an error of old code."""
    return any(_may_be_for_old_code(catcher) for catcher in catchers_around(unit, node))


def _may_be_for_old_code(catcher: Catcher) -> bool:
    """Tell whether it names such an error, or takes any error of just one statement."""
    if any(catcher.names_it(failure) for failure in _OF_OLD_CODE):
        return not catcher.is_expected
    return catcher.is_brief and catcher.stops("RuntimeError") and not catcher.is_expected

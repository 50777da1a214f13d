"""Whether code counts on an error, so that a repair which removes or rewords that error shows.

Such code works, by way of a handler: it *attempts* a call or an import.
A "doubt" makes the repair unsafe, and completes "If ...".
"""

import ast
from pathlib import Path

from migrate.project.unit import per_unit
from migrate.py.model.flow import readers_of
from migrate.py.model.graph.mentions import Sighting
from migrate.py.model.graph.summary import OWN, Role
from migrate.py.model.observed import observed_failures
from migrate.py.model.reach.control_flow import runs_at_import
from migrate.py.model.reach.exceptions import catchers_around
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, identifiers, last_name

Errors = tuple[str, ...]  # the names of exceptions

# What old code raises on a new torch, if it is no import.
_ERRORS_OF_USES = ("AttributeError", "IndexError", "RuntimeError", "TypeError", "ValueError")
_HANDED_CODE = "*"  # among the names that a module attempts: it calls a variable
_WAYS_TO_CATCH = (b"except", b"suppress")
_CALLED_THROUGH_THE_CLASS = ("__call__", "__init__", "__iter__", "__post_init__", "forward")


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
    errors = ("ImportError",) if isinstance(place, ast.alias) else _ERRORS_OF_USES
    if runs_at_import(unit, place):
        return _importer_that_catches(unit, errors)
    function = unit.function_around(place)
    return _caller_that_catches(unit, function, errors) if function else None


@per_unit
def _caller_that_catches(unit: PyUnit, function: Function, errors: Errors) -> Path | None:
    """Follow a function to its callers, in any number of steps, and return a file that catches."""
    pending = [function]
    seen = {function}
    while pending:
        definition = _what_callers_name(unit, pending.pop())
        if path := _other_caller_that_catches(unit, definition, errors):
            return path
        readers = readers_of(unit, definition).nodes
        if _is_handed_on(unit, definition, readers) and (path := _runner_nearby(unit, errors)):
            return path
        for reader in readers:
            if _is_attempted(unit, reader, errors):
                return unit.context.path
            caller = unit.function_around(reader)
            if caller is None and (path := _importer_that_catches(unit, errors)):
                return path
            if caller and caller not in seen:
                seen.add(caller)
                pending.append(caller)
    return None


def _is_handed_on(
    unit: PyUnit, definition: Function | ast.ClassDef, readers: list[ast.expr]
) -> bool:
    """Tell whether a decorator gets a definition, or the file does more with it than call it."""
    return bool(definition.decorator_list) or not all(unit.call_of(reader) for reader in readers)


@per_unit
def _runner_nearby(unit: PyUnit, errors: Errors) -> Path | None:
    """Return this file, or one that it imports, if that attempts whatever code it is handed."""
    if _HANDED_CODE in _names_attempted(unit, errors):
        return unit.context.path
    for path in sorted(unit.imported_modules):
        if _HANDED_CODE in _names_attempted_in(unit, path, errors):
            return path
    return None


def _what_callers_name(unit: PyUnit, function: Function) -> Function | ast.ClassDef:
    """Return the function, or its class if it is a method that runs without being named."""
    owner = unit.parent[function]
    if isinstance(owner, ast.ClassDef) and function.name in _CALLED_THROUGH_THE_CLASS:
        return owner
    return function


@per_unit
def _other_caller_that_catches(
    unit: PyUnit, definition: Function | ast.ClassDef, errors: Errors
) -> Path | None:
    """Return another module that attempts a global, or one of its callers, or a method by name."""
    name = definition.name
    scope = unit.names.scope_of(definition)
    if isinstance(scope, ast.ClassDef):
        for path, summary in unit.modules.summaries_with(name):
            is_read = summary and name in summary.attributes_read
            if is_read and name in _names_attempted_in(unit, path, errors):
                return path
    elif scope is unit.root:
        for reader in unit.modules.readers_at_any_depth(name):
            if reader.role is Role.CALL and _is_attempted_by(unit, reader, errors):
                return reader.path
            is_handed_on = reader.role is Role.VALUE
            if is_handed_on and _HANDED_CODE in _names_attempted_in(unit, reader.path, errors):
                return reader.path
    return None


@per_unit
def _importer_that_catches(unit: PyUnit, errors: Errors) -> Path | None:
    """Return a module that attempts to import this one, or another that imports it."""
    for importer in unit.modules.importers():
        if _is_attempted_by(unit, importer, errors):
            return importer.path
    return None


def _is_attempted_by(unit: PyUnit, sighting: Sighting, errors: Errors) -> bool:
    name = sighting.name.removeprefix(OWN).rpartition(".")[2]
    return name in _names_attempted_in(unit, sighting.path, errors)


def _names_attempted_in(unit: PyUnit, path: Path, errors: Errors) -> frozenset[str]:
    """Return the last name of all that another module attempts to call or to import."""
    text = unit.context.text_of(path)
    if not any(word in text for word in _WAYS_TO_CATCH) or unit.modules.never_meets(path):
        return frozenset()
    other = unit.modules.parsed(path)
    return _names_attempted(other, errors) if other else frozenset()


@per_unit
def _names_attempted(unit: PyUnit, errors: Errors) -> frozenset[str]:
    names = set()
    for call in unit.nodes(ast.Call):
        if _is_attempted(unit, call, errors):
            names.add(_HANDED_CODE if _is_a_variable(unit, call.func) else last_name(call.func))
            names.add((unit.names.qualified(call.func) or "").rpartition(".")[2])
    for alias in unit.nodes(ast.alias):
        if _is_attempted(unit, alias, errors):
            names.add(alias.name.rpartition(".")[2])
    return frozenset(names)


def _is_a_variable(unit: PyUnit, callee: ast.expr) -> bool:
    """Tell whether a callee is like `backend` or `TABLE[name]`, and so may be any function."""
    if not isinstance(callee, ast.Name):
        return not isinstance(callee, ast.Attribute)
    bindings = unit.names.bindings(callee.id, callee)
    return any(isinstance(binding, ast.arg | ast.Name) for binding in bindings)


def _is_attempted(unit: PyUnit, node: ast.AST, errors: Errors) -> bool:
    """Tell whether a handler around `node` may be there for one of the errors.

    RuntimeError and Exception are caught for many reasons, so they count only in a brief `try`.
    """
    for catcher in catchers_around(unit, node):
        if catcher.is_expected:  # a test of bad input
            continue
        for error in errors:
            is_telling = error != "RuntimeError" and catcher.names_it(error)
            if is_telling or (catcher.is_brief and catcher.stops(error)):
                return True
    return False

"""Whether code counts on an error, so that a repair which removes or rewords that error shows.

Such code works, by way of a handler. A "doubt" makes the repair unsafe, and completes "If ...".
"""

import ast
import os
import re
from pathlib import Path

from migrate.project.surroundings import shell_scripts_containing
from migrate.project.unit import per_unit
from migrate.py.model.flow import readers_of
from migrate.py.model.graph.mentions import Sighting
from migrate.py.model.graph.summary import OWN, Role
from migrate.py.model.observed import observed_failures
from migrate.py.model.reach.attempts import (
    HANDED_CODE,
    Errors,
    is_attempted,
    is_in_a_swallowing_block,
    names_attempted,
    names_attempted_in,
)
from migrate.py.model.reach.control_flow import runs_at_import
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, identifiers

# What old code raises on a new torch, if it is no import.
_ERRORS_OF_USES = ("AttributeError", "IndexError", "RuntimeError", "TypeError", "ValueError")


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
    if is_in_a_swallowing_block(unit, place):
        return unit.context.path
    if isinstance(place, ast.keyword) and place.arg == "async":  # then the whole file fails
        return _importer_that_catches(unit, ("SyntaxError",))
    if runs_at_import(unit, place):
        return _importer_that_catches(unit, errors)
    function = unit.function_around(place)
    return _caller_that_catches(unit, function, errors) if function else None


def _caller_that_catches(unit: PyUnit, function: Function, errors: Errors) -> Path | None:
    """Follow a function to its callers, in any number of steps, and return a file that catches."""
    settled = _settled_functions(unit, errors)
    reached_from: dict[Function, Function | None] = {function: None}
    pending = [function]
    while pending:
        current = pending.pop()
        if current in settled and settled[current] is None:
            continue
        path = settled.get(current) or _direct_caller_that_catches(unit, current, errors)
        if path:
            callee: Function | None = current
            while callee:
                settled[callee] = path
                callee = reached_from[callee]
            return path
        for reader in readers_of(unit, _what_callers_name(unit, current)).nodes:
            caller = unit.function_around(reader)
            if caller and caller not in reached_from:
                reached_from[caller] = current
                pending.append(caller)
    settled.update(dict.fromkeys(reached_from))
    return None


@per_unit
def _settled_functions(unit: PyUnit, errors: Errors) -> dict[Function, Path | None]:
    """Return the unit's table of those answers. It keeps a long chain of callers linear."""
    return {}


def _direct_caller_that_catches(unit: PyUnit, function: Function, errors: Errors) -> Path | None:
    """Return a file that catches, without going through another function of this one."""
    definition = _what_callers_name(unit, function)
    if path := _other_caller_that_catches(unit, definition, errors):
        return path
    readers = readers_of(unit, definition).nodes
    if _is_handed_on(unit, definition, readers) and (path := _runner_nearby(unit, errors)):
        return path
    for reader in readers:
        if is_attempted(unit, reader, errors) or is_in_a_swallowing_block(unit, reader):
            return unit.context.path
    if any(unit.function_around(reader) is None for reader in readers):
        return _importer_that_catches(unit, errors)
    return None


def _is_handed_on(
    unit: PyUnit, definition: Function | ast.ClassDef, readers: list[ast.expr]
) -> bool:
    """Tell whether a decorator gets a definition, or the file does more with it than call it."""
    return bool(definition.decorator_list) or not all(unit.call_of(reader) for reader in readers)


@per_unit
def _runner_nearby(unit: PyUnit, errors: Errors) -> Path | None:
    """Return this file, or one that it imports, if that attempts whatever code it is handed."""
    if HANDED_CODE in names_attempted(unit, errors):
        return unit.context.path
    for path in sorted(unit.imported_modules):
        if HANDED_CODE in names_attempted_in(unit, path, errors):
            return path
    return None


def _what_callers_name(unit: PyUnit, function: Function) -> Function | ast.ClassDef:
    """Return the function, or its class if it is a method that runs without being named."""
    owner = unit.parent[function]
    is_implicit = function.name == "forward" or function.name.endswith("__")
    if isinstance(owner, ast.ClassDef) and is_implicit:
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
            if is_read and name in names_attempted_in(unit, path, errors):
                return path
    elif scope is unit.root:
        for reader in unit.modules.readers_at_any_depth(name):
            if reader.role is Role.CALL and _is_attempted_by(unit, reader, errors):
                return reader.path
            is_handed_on = reader.role is Role.VALUE
            if is_handed_on and HANDED_CODE in names_attempted_in(unit, reader.path, errors):
                return reader.path
    return None


@per_unit
def _importer_that_catches(unit: PyUnit, errors: Errors) -> Path | None:
    """Return a file that attempts to run this module, or to import it or one that imports it."""
    name = unit.context.path.name
    is_tested = re.compile(
        rb"\b(?:if|until|while) [^\n;]{0,500}\b%s\b" % re.escape(os.fsencode(name))
    )
    for script in shell_scripts_containing(unit.context, os.fsencode(name)):
        if is_tested.search(unit.context.text_of(Path(script))):
            return Path(script)
    for path, _ in unit.modules.summaries_with("import_module"):
        is_named = unit.context.path.stem.encode() in unit.context.text_of(path)
        if is_named and "import_module" in names_attempted_in(unit, path, errors):
            return path
    for importer in unit.modules.importers():
        if _is_attempted_by(unit, importer, errors):
            return importer.path
    return None


def _is_attempted_by(unit: PyUnit, sighting: Sighting, errors: Errors) -> bool:
    name = sighting.name.removeprefix(OWN).rpartition(".")[2]
    return name in names_attempted_in(unit, sighting.path, errors)

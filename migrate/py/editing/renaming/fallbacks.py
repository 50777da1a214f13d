"""Whether code counts on an error, so that a repair which removes or rewords that error shows.

Such code works, by way of a handler: it *attempts* a call or an import.
A "doubt" makes the repair unsafe, and completes "If ...".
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
from migrate.py.model.reach.control_flow import runs_at_import
from migrate.py.model.reach.exceptions import catchers_around
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, identifiers, last_name

Errors = tuple[str, ...]  # the names of exceptions

# What old code raises on a new torch, if it is no import.
_ERRORS_OF_USES = ("AttributeError", "IndexError", "RuntimeError", "TypeError", "ValueError")
_HANDED_CODE = "*"  # among the names that a module attempts: it calls a variable
_WAYS_TO_CATCH = (b"except", b"suppress")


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
    if _is_in_a_swallowing_block(unit, place):
        return unit.context.path
    if isinstance(place, ast.keyword) and place.arg == "async":  # then the whole file fails
        return _importer_that_catches(unit, ("SyntaxError",))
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
            if _is_attempted(unit, reader, errors) or _is_in_a_swallowing_block(unit, reader):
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
    """Return a file that attempts to run this module, or to import it or one that imports it."""
    name = unit.context.path.name
    is_tested = re.compile(rb"\b(?:if|until|while) [^\n;]*\b%s\b" % re.escape(os.fsencode(name)))
    for script in shell_scripts_containing(unit.context, os.fsencode(name)):
        if is_tested.search(unit.context.text_of(Path(script))):
            return Path(script)
    for path, _ in unit.modules.summaries_with("import_module"):
        is_named = unit.context.path.stem.encode() in unit.context.text_of(path)
        if is_named and "import_module" in _names_attempted_in(unit, path, errors):
            return path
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
    for method in unit.attributes_named("exception"):
        question = unit.call_of(method)
        if question and not question.args:  # that of a future, and not that of a logger
            names.add(_HANDED_CODE)
    for alias in unit.nodes(ast.alias):
        if _is_attempted(unit, alias, errors):
            names.add(alias.name.rpartition(".")[2])
    return frozenset(names)


def _is_in_a_swallowing_block(unit: PyUnit, node: ast.AST) -> bool:
    """Tell whether a `with` around `node` has a manager of the project's that may end an error."""
    for block in unit.around(node):
        if not isinstance(block, ast.With):
            continue
        for item in block.items:
            if not identifiers(item.context_expr).isdisjoint(_swallowing_managers(unit)):
                return True
    return False


@per_unit
def _swallowing_managers(unit: PyUnit) -> set[str]:
    """Return the managers, here or imported, that have a handler or return from `__exit__`."""
    modules = [unit]
    for path in sorted(unit.imported_modules):
        text = unit.context.text_of(path)
        if (b"contextmanager" in text or b"__exit__" in text) and (
            other := unit.modules.parsed(path)
        ):
            modules.append(other)
    names = set()
    for module in modules:
        for pause in module.nodes(ast.Yield):
            function = module.function_around(pause)
            if function and any(catchers_around(module, pause)):
                names.add(function.name)
        for statement in module.nodes(ast.Return):
            method = module.function_around(statement)
            owner = module.parent[method] if method and method.name == "__exit__" else None
            if isinstance(owner, ast.ClassDef) and statement.value:
                names.add(owner.name)
    return names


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

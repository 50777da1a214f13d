"""What a module *attempts*: the calls and imports whose failure it is ready for."""

import ast
from pathlib import Path

from migrate.project.unit import per_unit
from migrate.py.model.reach.exceptions import catchers_around
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import identifiers, last_name

Errors = tuple[str, ...]  # the names of exceptions

HANDED_CODE = "*"  # among the names that a module attempts: it calls a variable
_WAYS_TO_CATCH = (b"except", b"suppress")


def names_attempted_in(unit: PyUnit, path: Path, errors: Errors) -> frozenset[str]:
    """Return the last name of all that another module attempts to call or to import."""
    text = unit.context.text_of(path)
    if not any(word in text for word in _WAYS_TO_CATCH) or unit.modules.never_meets(path):
        return frozenset()
    other = unit.modules.parsed(path)
    return names_attempted(other, errors) if other else frozenset()


@per_unit
def names_attempted(unit: PyUnit, errors: Errors) -> frozenset[str]:
    """Return the last name of all that this module attempts to call or to import."""
    names = set()
    for call in unit.nodes(ast.Call):
        if is_attempted(unit, call, errors):
            names.add(HANDED_CODE if _is_a_variable(unit, call.func) else last_name(call.func))
            names.add((unit.names.qualified(call.func) or "").rpartition(".")[2])
    for method in unit.attributes_named("exception"):
        question = unit.call_of(method)
        if question and not question.args:  # that of a future, and not that of a logger
            names.add(HANDED_CODE)
    for alias in unit.nodes(ast.alias):
        if is_attempted(unit, alias, errors):
            names.add(alias.name.rpartition(".")[2])
    return frozenset(names)


def is_in_a_swallowing_block(unit: PyUnit, node: ast.AST) -> bool:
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
        may_have_one = b"contextmanager" in text or b"__exit__" in text
        if may_have_one and (other := unit.modules.parsed(path)):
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


def is_attempted(unit: PyUnit, node: ast.AST, errors: Errors) -> bool:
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

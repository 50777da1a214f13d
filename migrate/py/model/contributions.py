"""All that may go into a value, in any way and in any order, as the flags of a build do."""

import ast
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from migrate.project.unit import per_unit
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import ADDING_METHODS, arguments_for, functions_named
from migrate.py.syntax.tree import Function


def _never(node: ast.AST) -> bool:
    return False


def contributing_nodes(
    unit: PyUnit, roots: Iterable[ast.AST], skip: Callable[[ast.AST], bool] = _never
) -> list[ast.AST]:
    """Return every node that may go into the roots, in any way.

    That is their parts, whatever is assigned or added to the variables and attributes among those,
    and what the file's own functions return. A node that `skip` picks is listed, but not entered.
    """
    found = dict.fromkeys(roots)
    pending = deque(found)
    followed = set()
    while pending:
        node = pending.popleft()
        if skip(node):
            continue
        sources = list(ast.iter_child_nodes(node))
        variable = _variable_of(unit, node)
        if variable is not None and variable not in followed:
            followed.add(variable)
            sources.extend(values_put_into(unit, node))
        for source in sources:
            if source not in found and source in unit.parent:
                found[source] = None
                pending.append(source)
    return list(found)


def values_put_into(unit: PyUnit, variable: ast.AST) -> list[ast.AST]:
    """Return all that is assigned or added to a variable anywhere, or that a function returns.

    For a loop's variable, that is the whole list. `variable` is a name, or an attribute of one.
    """
    # Every occurrence has the same answer, so that of the first is remembered for them all.
    first = variable
    if isinstance(variable, ast.Attribute):
        first = unit.attributes_named(variable.attr)[0]
    elif isinstance(variable, ast.Name) and (loads := unit.names.loads_of(variable.id, variable)):
        first = loads[0]
    return list(_values_put_into(unit, first))


@per_unit
def _values_put_into(unit: PyUnit, variable: ast.AST) -> list[ast.AST]:
    values: list[ast.AST] = []
    for occurrence in _occurrences(unit, variable):
        values.extend(_put_into(unit, occurrence))
    return values


def strings_in(unit: PyUnit, *roots: ast.AST) -> list[ast.Constant]:
    """Return the literal texts that may go into the roots. One that is only compared does not."""
    nodes = contributing_nodes(unit, roots, skip=lambda node: isinstance(node, ast.Compare))
    constants = [node for node in nodes if isinstance(node, ast.Constant)]
    return [constant for constant in constants if isinstance(constant.value, str)]


def _variable_of(unit: PyUnit, node: ast.AST) -> object:
    """Return a key that all the occurrences of a variable or an attribute share; else None."""
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return node.attr
    if isinstance(node, ast.Name):
        return node.id, unit.names.owner(node.id, node)
    return None


def _occurrences(unit: PyUnit, node: ast.AST) -> list[ast.AST]:
    """Return each place that binds or reads the same variable as `node`, or the same attribute."""
    if isinstance(node, ast.Attribute):
        return list(unit.attributes_named(node.attr))
    assert isinstance(node, ast.Name)
    return [*unit.names.bindings(node.id, node), *unit.names.loads_of(node.id, node)]


def _put_into(unit: PyUnit, occurrence: ast.AST) -> Iterator[ast.AST]:
    """Yield what one occurrence of a variable assigns or adds to it, or what a function returns."""
    if isinstance(occurrence, Function):
        for node in ast.walk(occurrence):
            if isinstance(node, ast.Return) and node.value:
                yield node.value
    elif isinstance(occurrence, ast.arg):
        yield from arguments_for(unit, occurrence)

    parent = unit.parent[occurrence]
    while isinstance(parent, ast.Subscript) and parent.value is occurrence:
        occurrence = parent
        parent = unit.parent[occurrence]
    match parent:
        case ast.Assign() | ast.AugAssign() | ast.AnnAssign():
            if parent.value and parent.value is not occurrence:
                yield parent.value
        case ast.For() | ast.comprehension() if parent.target is occurrence:
            yield parent.iter
        case ast.withitem(opened, variable) if variable is occurrence:
            yield opened
        case ast.Tuple(ctx=ast.Store()):
            if value := unit.names.assigned_value(occurrence):
                yield value
            else:
                yield from _returned_for(unit, parent, occurrence)
        case ast.Attribute(attr=method) if method in ADDING_METHODS:
            if call := unit.call_of(parent):
                yield from call.args


def _returned_for(unit: PyUnit, targets: ast.Tuple, target: ast.AST) -> Iterator[ast.AST]:
    """Yield what `a, b = f()` gives one of its targets, where `f` is the file's own function."""
    statement = unit.parent[targets]
    if not isinstance(statement, ast.Assign) or not isinstance(statement.value, ast.Call):
        return
    for function in functions_named(unit, statement.value.func):
        for returned in _put_into(unit, function):
            if not isinstance(returned, ast.Tuple) or len(returned.elts) != len(targets.elts):
                yield returned
                continue
            for variable, item in zip(targets.elts, returned.elts, strict=True):
                if variable is target:
                    yield item

"""Where a value goes: the expressions that hold it next, through variables and functions.

`values.py` looks the other way, at where a value comes from.
"""

import ast
from typing import NamedTuple

from migrate.py.model.binding import bind, named_parameters, signature_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import functions_named, reaching_bindings
from migrate.py.syntax.tree import Function, dotted


class Readers(NamedTuple):
    """The expressions of one file that may have a value, one step after it was made."""

    nodes: list[ast.expr]
    is_all: bool = True  # False if code that is not in sight may get the value too
    binding: ast.AST | None = None  # the variable, attribute or function that passed it on
    are_calls: bool = False  # the value is what the function `binding` returns


def next_readers(unit: PyUnit, node: ast.expr) -> list[Readers] | None:
    """Return where the value of `node` goes unchanged, or None if the code around it uses it up.

    It goes on through a conditional expression, the default of `getattr`, an assignment, a
    `return`, and a call of one of the file's own functions.
    """
    parent = unit.parent[node]
    match parent:
        case ast.IfExp(test) if node is not test:
            return [Readers([parent])]
        case ast.BoolOp():
            return [Readers([parent])]
        case ast.Call(ast.Name("getattr"), [_, _, default]) if node is default:
            return [Readers([parent])]
        case ast.Assign(targets, value) if node is value:
            return [readers_of(unit, target) for target in targets]
        case ast.AnnAssign(target, _, value) if node is value:
            return [readers_of(unit, target)]
        case ast.NamedExpr(target, value) if node is value:
            return [Readers([parent]), readers_of(unit, target)]
        case ast.Return():
            return [calls_of(unit, unit.names.scope_of(parent))]
        case ast.Call() | ast.keyword():
            parameters = _parameters_filled_by(unit, node)
            if parameters:
                return [readers_of(unit, parameter) for parameter in parameters]
    return None


def holders_of(unit: PyUnit, node: ast.expr) -> list[ast.expr]:
    """Return `node`, and each read of a variable of the same scope that certainly has its value."""
    holders = []
    pending = [node]
    while pending:
        holder = pending.pop()
        holders.append(holder)
        match unit.parent[holder]:
            case ast.Assign([ast.Name() as variable]) | ast.AnnAssign(ast.Name() as variable):
                for load in unit.names.loads_of(variable.id, variable):
                    if load not in holders and reaching_bindings(unit, load) == [variable]:
                        pending.append(load)
    return holders


def every_use_of(unit: PyUnit, node: ast.expr) -> list[ast.expr] | None:
    """Return each expression that may have the value of `node`, and does more than pass it on.

    Return None if another module, or other code that is out of sight, may get it too.
    """
    uses = []
    pending = [node]
    seen = {node}
    while pending:
        holder = pending.pop()
        steps = next_readers(unit, holder)
        if steps is None:
            uses.append(holder)
        for readers in steps or []:
            if not _are_all_in_sight(unit, readers):
                return None
            fresh = [reader for reader in _reached(unit, readers) if reader not in seen]
            seen.update(fresh)
            pending += fresh
    return uses


def _are_all_in_sight(unit: PyUnit, readers: Readers) -> bool:
    match readers.binding:
        case ast.Attribute():  # whoever has the object can read it
            return False
        case ast.Name(name) | ast.arg(name) if is_augmented(unit, name, readers.binding):
            return False
    return readers.is_all


def _reached(unit: PyUnit, readers: Readers) -> list[ast.expr]:
    """Leave out the reads of a variable that certainly get a later value of it."""
    if not isinstance(readers.binding, ast.Name | ast.arg):
        return readers.nodes
    reached: list[ast.expr] = []
    for load in readers.nodes:
        if isinstance(load, ast.Name) and readers.binding in reaching_bindings(unit, load):
            reached.append(load)
    return reached


def is_augmented(unit: PyUnit, variable: str, place: ast.AST) -> bool:
    """Tell whether the variable is the target of the like of `+=`, which reads it too."""
    bindings = unit.names.bindings(variable, place)
    return any(isinstance(unit.parent[binding], ast.AugAssign) for binding in bindings)


def readers_of(unit: PyUnit, binding: ast.AST) -> Readers:
    """Return what reads the variable, attribute, parameter or definition that `binding` sets."""
    match binding:
        case ast.Attribute(owner, name):
            is_own = dotted(owner) == "self"
            return Readers(_attributes_read(unit, name), is_own, binding)
        case ast.Name(name) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
            pass
        case ast.AsyncFunctionDef(name):
            pass
        case _:  # such as an item of a list, or a tuple of targets
            return Readers([], is_all=False)
    scope = unit.names.owner(name, binding)
    loads: list[ast.expr] = list(unit.names.loads_of(name, binding))
    if isinstance(scope, ast.ClassDef):
        is_all = False  # any code can read an attribute of a class
        return Readers([*loads, *_attributes_read(unit, name)], is_all, binding)
    is_read_elsewhere = unit.is_hidden(name) or (scope is unit.root and unit.modules.readers(name))
    return Readers(loads, not is_read_elsewhere, binding)


def calls_of(unit: PyUnit, function: ast.AST) -> Readers:
    """Return the calls of one of the file's functions, which hold whatever it returns."""
    if not isinstance(function, Function):
        return Readers([], is_all=False)
    references = readers_of(unit, function)
    calls: list[ast.expr] = []
    for reference in references.nodes:
        if call := unit.call_of(reference):
            calls.append(call)
    is_all = references.is_all and len(calls) == len(references.nodes)
    return Readers(calls, is_all, function, are_calls=True)


def _attributes_read(unit: PyUnit, name: str) -> list[ast.expr]:
    return [node for node in unit.attributes_named(name) if isinstance(node.ctx, ast.Load)]


def _parameters_filled_by(unit: PyUnit, argument: ast.expr) -> list[ast.arg]:
    """Return the parameters that get `argument`, if its call is of the file's own functions."""
    call = unit.parent[argument]
    if isinstance(call, ast.keyword):
        call = unit.parent[call]
    if not isinstance(call, ast.Call):
        return []
    filled = []
    for function in functions_named(unit, call.func):
        given = bind(call, signature_of(function)).given
        for parameter in named_parameters(function):
            if given.get(parameter.arg) is argument:
                filled.append(parameter)
    return filled

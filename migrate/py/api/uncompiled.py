"""Whether it can show that a compatibility module's `script` gives back just what it was given.

TorchScript made a copy of a module, and a scripted function got copies of its lists. Without it,
a change to either reaches the original.
"""

import ast

from migrate.py.model.effects import is_literal
from migrate.py.model.types.questions import is_number
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import reaching_bindings
from migrate.py.syntax.tree import Function, last_name

_SHARES_THE_MODULE = "nothing relies on script giving a copy, as it does where torch has it"
_SHARES_A_CONTAINER = "no caller relies on the scripted function changing only a copy of its {}"
_CHANGING_METHODS = ("append", "clear", "extend", "insert", "pop", "remove", "reverse", "update")


def doubt_about_not_compiling(unit: PyUnit, compiled: ast.AST | None) -> str | None:
    """Return what must hold if a definition or a value stays as it is, or None if nothing."""
    if isinstance(compiled, Function):
        name = _container_changed_by(unit, compiled)
        return _SHARES_A_CONTAINER.format(name) if name else None
    if isinstance(compiled, ast.ClassDef):
        return None
    if not isinstance(compiled, ast.expr):
        return _SHARES_THE_MODULE
    if defined := _definition_of(unit, compiled):
        return doubt_about_not_compiling(*defined)
    if _is_held_by_nothing_else(unit, compiled):
        return None
    return _SHARES_THE_MODULE


def _definition_of(unit: PyUnit, name: ast.expr) -> tuple[PyUnit, ast.AST] | None:
    """Return the one `def` or `class` that a name stands for, with its module, or else None."""
    module: PyUnit | None = unit
    bindings = []
    if isinstance(name, ast.Name):
        for binding in reaching_bindings(unit, name):
            if unit.statement_of(binding) is not unit.statement_of(name):  # as in `f = script(f)`
                bindings.append(binding)
    imported = unit.names.qualified(name)
    symbol = unit.modules.definition(imported) if imported else None
    if symbol and symbol.module:
        module = unit.modules.parsed(symbol.module)
        bindings = module.names.global_bindings(symbol.name) if module else []
    if module and len(bindings) == 1 and isinstance(bindings[0], Function | ast.ClassDef):
        return module, bindings[0]
    return None


def _is_held_by_nothing_else(unit: PyUnit, value: ast.expr) -> bool:
    """Tell whether a value is made on the spot, as in `Net(3)`, and so are all its parts."""
    if is_literal(value) or is_number(unit, value):
        return True
    if isinstance(value, ast.Name):  # only a builtin has no binding
        return not unit.names.is_open and not unit.names.bindings(value.id, value)
    if not isinstance(value, ast.Call) or not last_name(value.func).lstrip("_")[:1].isupper():
        return False
    arguments = [*value.args, *(keyword.value for keyword in value.keywords)]
    return all(_is_held_by_nothing_else(unit, argument) for argument in arguments)


def _container_changed_by(unit: PyUnit, function: Function) -> str | None:
    """Return a parameter that holds a list or a dictionary, and that the function changes."""
    for parameter in (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs):
        # Without an annotation, TorchScript takes a parameter for a tensor, which is not copied.
        annotation = unit.source(parameter.annotation).lower() if parameter.annotation else b""
        if b"list" not in annotation and b"dict" not in annotation:
            continue
        for load in unit.names.loads_of(parameter.arg, parameter):
            match unit.parent[load]:
                case ast.Attribute(attr=method) if method in _CHANGING_METHODS:
                    return parameter.arg
                case ast.Subscript(container, ctx=ast.Store() | ast.Del()) if container is load:
                    return parameter.arg
        for binding in unit.names.bindings(parameter.arg, parameter):
            if isinstance(unit.parent[binding], ast.AugAssign):
                return parameter.arg
    return None

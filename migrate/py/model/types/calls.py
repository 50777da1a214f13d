"""The type of what a call returns: of a builtin, of torch, or of one of the project's classes."""

import ast
from collections.abc import Callable, Iterator
from pathlib import Path

from migrate.core.types import FLOATING, TENSOR, UNKNOWN, Type
from migrate.project.project import Project, remembered
from migrate.project.unit import per_unit
from migrate.py.model.classes import Class, ancestry_of, class_named, global_class, imported_class
from migrate.py.model.graph.parsed import parsed_modules
from migrate.py.model.types import tensors
from migrate.py.model.types.classes import (
    ARRAY,
    BOOL,
    COMPLEX,
    DICT,
    DICT_VIEW,
    FLOAT,
    INT,
    ITERATOR,
    LIST,
    LOADER_ITERATOR,
    NONE,
    SOME_ITERATOR,
    SOME_NUMBER,
    STR,
    TUPLE,
    UNKNOWN_BASE,
    is_number,
    is_subclass,
)
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import dotted
from migrate.releases import index
from migrate.releases.sets import NEWEST

_KNOWN_PACKAGES = ("abc", "builtins", "torch", "typing")
TypesOf = Callable[[ast.expr], frozenset[Type]]

_RESULTS = {
    "builtins.bool": BOOL,
    "builtins.complex": COMPLEX,
    "builtins.dict": DICT,
    "builtins.filter": SOME_ITERATOR,
    "builtins.float": FLOAT,
    "builtins.int": INT,
    "builtins.len": INT,
    "builtins.list": LIST,
    "builtins.map": SOME_ITERATOR,
    "builtins.reversed": SOME_ITERATOR,
    "builtins.sorted": LIST,
    "builtins.str": STR,
    "builtins.tuple": TUPLE,
    "itertools.chain": SOME_ITERATOR,
}
_NUMBERS_FROM_NUMBERS = {f"builtins.{name}" for name in ("abs", "max", "min", "pow", "round")}
# These return a tuple, or a tensor when they are given tensors.
_NO_NUMBER_FROM_MATH = ("math.frexp", "math.modf", "math.prod", "math.sumprod")
# These return the module that they are called on.
_STILL_THE_MODULE = ("cpu", "cuda", "double", "eval", "float", "half", "to", "train")
_MODULE = "torch.nn.Module"


def result_types(unit: PyUnit, call: ast.Call, types_of: TypesOf) -> Iterator[Type]:
    """Yield the types that `call` may return. `types_of` gives those of any other expression."""
    name = resolved_name(unit, call.func) or ""
    if name in _RESULTS:
        yield _RESULTS[name]
    elif name in _NUMBERS_FROM_NUMBERS:
        yield from _number_if_all_are(call, types_of)
    elif name == "builtins.iter" and len(call.args) == 1:
        for iterable in types_of(call.args[0]):
            if is_subclass(iterable, "torch.utils.data.DataLoader"):
                yield Type(LOADER_ITERATOR, bases=(ITERATOR,))
            else:
                yield SOME_ITERATOR
    elif is_under(name, "math") and name not in _NO_NUMBER_FROM_MATH:
        yield SOME_NUMBER
    elif is_under(name, "numpy") and not name.startswith("numpy.load"):
        yield Type(ARRAY)
    elif is_under(name, "torch"):
        yield from _of_torch(unit, call, name, types_of)
    elif instance := _instance_made_by(unit, call.func):
        yield instance
    elif _is_a_loss(call.func, types_of):
        yield Type(TENSOR, dtype=FLOATING, rank=0)
    elif results := _returned_by_own_function(unit, call.func):
        for result in results:
            yield from types_of(result)
    elif isinstance(call.func, ast.Attribute):
        if dotted(call.func.value) == "self" and not types_of(call.func):
            return  # it may yet turn out to be a loss
        for receiver in types_of(call.func.value):
            yield from _of_method(unit, call, receiver, types_of)
    elif types_of(call.func):  # or else that is still being worked out
        yield UNKNOWN


def _is_a_loss(callee: ast.expr, types_of: TypesOf) -> bool:
    """Tell whether `callee` is always a module like `nn.MSELoss()`, which gives one number."""
    if isinstance(callee, ast.Attribute) and dotted(callee.value) != "self":
        return False
    types = types_of(callee) - {NONE}
    return bool(types) and all(type_.reduces for type_ in types)


def _returned_by_own_function(unit: PyUnit, callee: ast.expr) -> list[ast.expr]:
    """Return what a plain function of this file returns, or nothing if `callee` may be another."""
    if not isinstance(callee, ast.Name):
        return []
    match unit.names.bindings(callee.id, callee):
        case [ast.FunctionDef(decorator_list=[]) as function]:
            return _results_of_functions(unit).get(function, [])
    return []


@per_unit
def _results_of_functions(unit: PyUnit) -> dict[ast.AST, list[ast.expr]]:
    """Return the values of each function's `return` statements. A generator has none."""
    results: dict[ast.AST, list[ast.expr]] = {}
    for statement in unit.nodes(ast.Return):
        if statement.value:
            results.setdefault(unit.names.scope_of(statement), []).append(statement.value)
    for pause in (*unit.nodes(ast.Yield), *unit.nodes(ast.YieldFrom)):
        results.pop(unit.names.scope_of(pause), None)
    return results


def _number_if_all_are(call: ast.Call, types_of: TypesOf) -> Iterator[Type]:
    if call.keywords or not call.args:
        yield UNKNOWN
    for argument in call.args:
        for type_ in types_of(argument):
            yield SOME_NUMBER if is_number(type_) else UNKNOWN


def _of_torch(unit: PyUnit, call: ast.Call, name: str, types_of: TypesOf) -> Iterator[Type]:
    """Yield the types that a call of torch's class or function `name` may give."""
    if index.is_subclass(name, name, NEWEST) and not tensors.is_constructor(name):
        yield Type(name, reduces=tensors.is_a_reduced_loss(call, name))
        return
    operands = types_of(call.args[0]) if call.args else [UNKNOWN]
    for operand in operands:
        yield tensors.of_function(unit, call, name, operand)


def _instance_made_by(unit: PyUnit, callee: ast.expr) -> Type | None:
    """Return the type of what `callee` makes, or None if it is no class of the project."""
    project = unit.context.project
    symbol = imported_class(unit, callee)
    if project and symbol and symbol.module:
        return _instance_of_global(project, symbol.module, symbol.name)
    own = class_named(unit, callee)
    return _instance_of(own) if own else None


@remembered
def _instance_of_global(project: Project, module: Path, name: str) -> Type | None:
    """Return the type that a module's class makes. Its many users then share one parse."""
    own = global_class(parsed_modules(project).get(module), name)
    return _instance_of(own) if own else None


def _instance_of(own: Class) -> Type:
    """Return the type of an instance of one of the project's classes."""
    ancestry = ancestry_of(own)
    if ancestry.method("__new__"):
        return UNKNOWN
    bases = list(ancestry.foreign_bases)
    # Another package's class may derive from anything.
    is_in_sight = all(base.partition(".")[0] in _KNOWN_PACKAGES for base in bases)
    if not ancestry.is_whole or not is_in_sight:
        bases.append(UNKNOWN_BASE)
    module = own.unit.context.module_name or "__main__"
    return Type(f"{module}:{own.node.name}", tuple(bases))


def _of_method(unit: PyUnit, call: ast.Call, receiver: Type, types_of: TypesOf) -> Iterator[Type]:
    """Yield the type that a call of a method gives, for one type of its receiver."""
    assert isinstance(call.func, ast.Attribute)
    method = call.func.attr
    has_arguments = bool(call.args or call.keywords)
    if receiver == NONE:
        yield NONE
    elif is_subclass(receiver, TENSOR):
        yield tensors.of_method(unit, call, receiver)
    elif method in ("item", "numel") and not has_arguments:  # on anything, these give a number
        yield SOME_NUMBER
    elif method == "size" and not receiver.name and has_arguments:
        yield INT
    elif receiver == DICT and method in ("keys", "values", "items"):
        yield Type(DICT_VIEW)
    elif method in _STILL_THE_MODULE and is_subclass(receiver, _MODULE):
        yield receiver
    elif method in ("parameters", "buffers") and _is_that_of_a_module(unit, call.func):
        yield SOME_ITERATOR
    elif not receiver.name and tensors.only_tensors_have(unit, method):
        yield tensors.of_method(unit, call, Type(TENSOR))
    else:
        yield UNKNOWN


def _is_that_of_a_module(unit: PyUnit, method: ast.Attribute) -> bool:
    """Tell whether `x.parameters` or `x.buffers` is taken for that of torch's Module.

    The project's own method of that name may give a list, and so does a GradBucket's.
    """
    is_a_bucket = b"bucket" in unit.source(method.value).lower()
    return not is_a_bucket and not unit.modules.defines_method(method.attr)

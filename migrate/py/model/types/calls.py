"""The type of what a call returns: of a builtin, of torch, or of one of the project's classes."""

import ast
from collections.abc import Callable, Iterator

from migrate.core.types import TENSOR, UNKNOWN, Type
from migrate.py.model.classes import Class, ancestry_of, class_named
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
            is_a_loader = is_subclass(iterable, "torch.utils.data.DataLoader")
            yield Type(LOADER_ITERATOR, bases=(ITERATOR,)) if is_a_loader else SOME_ITERATOR
    elif is_under(name, "math") and name not in _NO_NUMBER_FROM_MATH:
        yield SOME_NUMBER
    elif is_under(name, "numpy") and not name.startswith("numpy.load"):
        yield Type(ARRAY)
    elif is_under(name, "torch"):
        yield from _of_torch(unit, call, name, types_of)
    elif own := class_named(unit, call.func):
        yield _instance_of(own)
    elif isinstance(call.func, ast.Attribute):
        for receiver in types_of(call.func.value):
            yield from _of_method(unit, call, receiver, types_of)
    else:
        yield UNKNOWN


def _number_if_all_are(call: ast.Call, types_of: TypesOf) -> Iterator[Type]:
    if call.keywords or not call.args:
        yield UNKNOWN
    for argument in call.args:
        for found in types_of(argument):
            yield SOME_NUMBER if is_number(found) else UNKNOWN


def _of_torch(unit: PyUnit, call: ast.Call, name: str, types_of: TypesOf) -> Iterator[Type]:
    if index.is_subclass(name, name, NEWEST) and not tensors.is_constructor(name):
        yield Type(name)
        return
    first = call.args[0] if call.args else None
    for operand in types_of(first) if first else [UNKNOWN]:
        yield tensors.of_function(unit, call, name, operand)


def _instance_of(own: Class) -> Type:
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
    assert isinstance(call.func, ast.Attribute)
    method = call.func.attr
    has_arguments = bool(call.args or call.keywords)
    if receiver == NONE:
        yield NONE
    elif is_subclass(receiver, TENSOR):
        yield tensors.of_method(unit, call, receiver)
    elif method in ("item", "numel") and not has_arguments:  # on anything, these give a number
        yield SOME_NUMBER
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

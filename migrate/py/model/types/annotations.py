"""The types that the annotation of a parameter declares."""

import ast
from collections.abc import Iterator

from migrate.core.types import TENSOR, UNKNOWN, Type
from migrate.py.model.types.classes import ARRAY, DICT, LIST, NONE, TUPLE
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import last_name
from migrate.releases import index
from migrate.releases.sets import NEWEST

_CONTAINERS = {"list": LIST, "tuple": TUPLE, "dict": DICT}


def annotated_types(unit: PyUnit, annotation: ast.expr | None) -> Iterator[Type]:
    """Yield the types that an annotation allows, with UNKNOWN for any that is not to be trusted.

    A number is not: optimizers declare `lr: float`, and are given tensors.
    """
    match annotation:
        case ast.Constant(None):
            yield NONE
        case ast.BinOp(left, ast.BitOr(), right):
            yield from annotated_types(unit, left)
            yield from annotated_types(unit, right)
        case ast.Subscript(generic, inner) if last_name(generic) in ("Optional", "Union"):
            options = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            for option in options:
                yield from annotated_types(unit, option)
        case ast.Subscript(generic) if last_name(generic).lower() in _CONTAINERS:
            yield _CONTAINERS[last_name(generic).lower()]
        case ast.Subscript(generic):
            yield from annotated_types(unit, generic)
        case ast.Name() | ast.Attribute():
            yield _of_class(resolved_name(unit, annotation) or "")
        case ast.Constant("torch.Tensor" | "Tensor"):
            yield Type(TENSOR)
        case _:
            yield UNKNOWN


def _of_class(name: str) -> Type:
    """Return the type for a class that an annotation names. Only torch's and arrays are known."""
    if name == ARRAY:
        return Type(ARRAY)
    if not is_under(name, "torch") or not index.is_subclass(name, name, NEWEST):
        return UNKNOWN
    if name.endswith("Tensor") and name.count(".") == 1:  # FloatTensor and its kin, loosely used
        return Type(TENSOR)
    return Type(name)

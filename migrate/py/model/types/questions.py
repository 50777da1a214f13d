"""The questions about the type of an expression. Where an answer is None, it is not known.

An answer comes from the source. Where the source does not tell, it comes from what a run of the
program was seen to do, if the file's context has that.
"""

import ast
from collections.abc import Callable, Iterable

from migrate.core.types import FLOATING, TENSOR, Type
from migrate.py.model.observed import observed_types
from migrate.py.model.types.classes import NONE, NUMBER, is_subclass
from migrate.py.model.types.inference import infer
from migrate.py.model.types.narrowing import tested_as_tensor
from migrate.py.model.unit import PyUnit

_FLOATING_DTYPES = (FLOATING, "float16", "bfloat16", "float32", "float64")


def types_of(unit: PyUnit, node: ast.expr) -> frozenset[Type]:
    """Return every type that `node` may have. One without a name stands for any that is not known.

    None is left out where there is another type: no method or operator works on it anyway.
    """
    types = infer(unit, node)
    return types - {NONE} or types


def is_instance(unit: PyUnit, node: ast.expr, *classes: str) -> bool | None:
    """Tell whether `node` is always an instance of one of the classes, or never is.

    Classes go by their dotted names: `torch.optim.Optimizer`, `builtins.list`.
    """

    def is_one_of_them(type_: Type) -> bool | None:
        """Tell whether a type derives from one of the classes. None means that it is not known."""
        answers = [is_subclass(type_, name) for name in classes]
        if True in answers:
            return True
        return None if None in answers else False

    return _of_every_type(unit, node, is_one_of_them)


def is_tensor(unit: PyUnit, node: ast.expr) -> bool | None:
    if tested_as_tensor(unit, node) is False:
        return False
    return is_instance(unit, node, TENSOR)


def is_number(unit: PyUnit, node: ast.expr) -> bool | None:
    """Tell whether `node` is a Python number.

    An annotation proves nothing here: optimizers declare `lr: float`, and are given tensors.
    """
    return is_instance(unit, node, NUMBER)


def has_dtype(unit: PyUnit, node: ast.expr, *dtypes: str) -> bool | None:
    """Tell whether `node` is a tensor of one of the dtypes. FLOATING means any of that kind."""

    def has_one_of_them(type_: Type) -> bool | None:
        """Tell whether a type has one of the dtypes. None means that it is not known."""
        if type_.dtype is None:
            return False if is_subclass(type_, TENSOR) is False else None
        if type_.dtype in dtypes or (FLOATING in dtypes and type_.dtype in _FLOATING_DTYPES):
            return True
        if type_.dtype == FLOATING and any(dtype in _FLOATING_DTYPES for dtype in dtypes):
            return None
        return False

    return _of_every_type(unit, node, has_one_of_them)


def is_zero_dim_tensor(unit: PyUnit, node: ast.expr) -> bool | None:
    """Tell whether `node` is a tensor without dimensions, such as the result of `x.sum()`."""

    def has_no_dimensions(type_: Type) -> bool | None:
        if type_.rank is None:
            return False if is_subclass(type_, TENSOR) is False else None
        return type_.rank == 0

    return _of_every_type(unit, node, has_no_dimensions)


def is_class_proved(unit: PyUnit, node: ast.expr) -> bool:
    """Tell whether the class of `node` is known, and nothing in that is taken on trust."""
    return all(type_.name for type_ in infer(unit, node, on_trust=False))


def is_type_proved(unit: PyUnit, node: ast.expr) -> bool:
    """Tell the same of all that is known of `node`, such as its dtype and its rank."""
    return is_class_proved(unit, node) and infer(unit, node, on_trust=False) == infer(unit, node)


def is_known_from_a_run(unit: PyUnit, node: ast.expr) -> bool:
    """Tell whether a run saw the type of `node`. Another run may bring it another."""
    return bool(observed_types(unit, node))


def _of_every_type(
    unit: PyUnit, node: ast.expr, question: Callable[[Type], bool | None]
) -> bool | None:
    return _shared_answer(question(type_) for type_ in types_of(unit, node))


def _shared_answer(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None

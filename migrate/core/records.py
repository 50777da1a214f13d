"""A dataclass that is cheap to define and to make."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type)


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def record(cls: Class) -> Class:
    """Compared by identity, and frozen only for the type checker.

    A frozen dataclass compiles six methods when it is defined, which every start would pay for.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # or one is made from the signature
    dataclass(eq=False, repr=False)(cls)
    return cls

"""What is known of the class of a Python value, whether the source shows it or a run has."""

from collections.abc import Mapping
from typing import NamedTuple

TENSOR = "torch.Tensor"
FLOATING = "floating"  # a dtype that is known only to be one of the floating-point ones


class Type(NamedTuple):
    name: str = ""  # the dotted name of the class; empty if it is not known
    bases: tuple[str, ...] = ()  # the classes that it derives from, if it is not torch's own
    dtype: str | None = None  # of a tensor, such as "int64"
    rank: int | None = None  # of a tensor: the number of its dimensions
    device: str | None = None  # of a tensor, such as "cpu"
    items: tuple["Type", ...] = ()  # of a tuple of known length
    fields: tuple[str, ...] = ()  # of a named tuple: the names of its items


UNKNOWN = Type()


class Expression(NamedTuple):
    """An expression of a file, named so that it can be found again after edits elsewhere."""

    scope: str  # the function that holds it, such as "Net.forward"; empty at the top level
    code: str  # as `ast.unparse` writes it


# For expressions of one file, every type that a run saw each of them have.
Observations = Mapping[Expression, frozenset[Type]]

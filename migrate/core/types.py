"""What is known of the class of a Python value, whether the source shows it or a run has."""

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
    reduces: bool = False  # of a loss module: calling it gives a single number


UNKNOWN = Type()

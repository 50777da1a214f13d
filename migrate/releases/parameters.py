"""The ordered parameters of a function, and its result, whether it is torch's or anyone else's."""

from collections.abc import Iterable
from enum import Enum, StrEnum, auto
from typing import NamedTuple

NOT_SIMPLE = "..."  # stands for a default that is no literal, and no plain name of torch


class ParameterKind(Enum):
    POSITIONAL_ONLY = auto()
    POSITIONAL_OR_KEYWORD = auto()
    VAR_POSITIONAL = auto()  # *args
    KEYWORD_ONLY = auto()
    VAR_KEYWORD = auto()  # **kwargs


class Parameter(NamedTuple):
    """One parameter.

    Only those of torch's C++ argument parser have a `type`. It is spelled the same in every
    release: Tensor, Scalar, int, float, bool, str, object, TensorList, ScalarList, IntList,
    FloatList, Dimname, DimnameList, ScalarType, Device, Layout, MemoryFormat, Generator or a rarer
    name. `IntList[2]` also takes one int for the whole list, and `Tensor?` also takes None.
    """

    name: str
    kind: ParameterKind = ParameterKind.POSITIONAL_OR_KEYWORD
    default: str | None = None  # as Python source, or NOT_SIMPLE; None if it has no default
    type: str = ""
    aliases: tuple[str, ...] = ()  # other keywords that fill it, such as NumPy's `axis`

    @property
    def has_position(self) -> bool:
        """Whether one positional argument can fill it."""
        return self.kind in (ParameterKind.POSITIONAL_ONLY, ParameterKind.POSITIONAL_OR_KEYWORD)

    @property
    def has_keyword(self) -> bool:
        """Whether an argument can fill it by its name."""
        return self.kind in (ParameterKind.POSITIONAL_OR_KEYWORD, ParameterKind.KEYWORD_ONLY)

    @property
    def is_variadic(self) -> bool:
        return self.kind in (ParameterKind.VAR_POSITIONAL, ParameterKind.VAR_KEYWORD)


class ResultKind(StrEnum):
    TENSOR = "tensor"
    TUPLE = "tuple"  # of a fixed number of tensors
    TENSORS = "tensors"  # a list or a tuple, of any number of tensors
    BOOL = "bool"
    INT = "int"
    FLOAT = "float"
    OTHER = "other"  # all that is known is that it is no tensor


class Result(NamedTuple):
    """What a call gives, or what a property is."""

    kind: ResultKind
    length: int = 0  # of a TUPLE
    fields: tuple[str, ...] = ()  # of a TUPLE; empty if it is not known to have any
    may_be_none: bool = False  # as with `Tensor.grad`
    is_property: bool = False  # it comes of reading the name, as with `Tensor.T`, not of a call


class Signature(NamedTuple):
    """One way to call a function. A method's receiver is left out."""

    parameters: tuple[Parameter, ...]
    is_deprecated: bool = False  # torch's C++ argument parser takes it, and warns
    result: Result | None = None  # None if it is not known

    @property
    def takes_loose_ints(self) -> bool:
        """Whether its one positional parameter can be spread, as in `view(2, 3)`."""
        positional = [parameter for parameter in self.parameters if parameter.has_position]
        return len(positional) == 1 and positional[0].type.startswith("IntList")

    def without_receiver(self) -> "Signature":
        """Return the signature that is left once a method is bound. `*args` stays as it is."""
        if self.parameters and self.parameters[0].has_position:
            return self._replace(parameters=self.parameters[1:])
        return self


class Binding(StrEnum):
    """What a function gets as its first argument, without its caller writing it."""

    INSTANCE = "instance"  # a plain method
    CLASS = "class"  # a class method
    STATIC = "static"  # nothing: it is a static method
    BOUND = "bound"  # an object that it was bound to before it got this name


def common_result(results: Iterable[Result | None]) -> Result | None:
    """Return what is true of all the `results`, or None if nothing is or one is not known."""
    known = set()
    for result in results:
        if result is None:
            return None
        known.add(result)
    if len(known) == 1:
        return known.pop()
    of_tensors = (ResultKind.TENSOR, ResultKind.TUPLE, ResultKind.TENSORS)
    if known and not any(result.kind in of_tensors for result in known):
        return Result(ResultKind.OTHER)
    return None

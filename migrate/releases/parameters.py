"""The ordered parameters of a function, whether it is torch's, a recipe's or the project's."""

from enum import Enum, auto
from typing import NamedTuple

NOT_SIMPLE = "..."  # stands for a default that is no literal, and no plain name of torch


class ParameterKind(Enum):
    POSITIONAL_ONLY = auto()
    POSITIONAL_OR_KEYWORD = auto()
    VAR_POSITIONAL = auto()  # *args
    KEYWORD_ONLY = auto()
    VAR_KEYWORD = auto()  # **kwargs


class Parameter(NamedTuple):
    name: str
    kind: ParameterKind = ParameterKind.POSITIONAL_OR_KEYWORD
    default: str | None = None  # as Python source, or NOT_SIMPLE; None if it has no default
    type: str = ""  # what torch's C++ argument parser takes here, such as Tensor or Scalar
    aliases: tuple[str, ...] = ()  # other keywords that fill it, such as NumPy's `axis`


class Signature(NamedTuple):
    """One way to call a function. A method's receiver is left out."""

    parameters: tuple[Parameter, ...]
    is_deprecated: bool = False  # torch's C++ argument parser takes it, and warns

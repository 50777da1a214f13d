# torch-migrate compatibility module, format 1
"""What this project uses of torch, in a form that works on any torch it supports.

`migrate --compat` wrote this file, and adds to it as more is used. Once the project
requires a torch that has a name itself, `migrate py` moves the uses on to that.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, Union

import torch

_Tensors = Union["list[torch.Tensor]", "tuple[torch.Tensor, ...]"]
_Function = TypeVar("_Function", bound="Callable[..., Any]")


def _prefer_public(fallback: _Function) -> _Function:
    """Return the function of that name in torch.foreach, if this torch has it."""
    return getattr(getattr(torch, "foreach", None), fallback.__name__, fallback)


@_prefer_public
def addcmul_(
    inputs: _Tensors,
    tensor1: _Tensors,
    tensor2: _Tensors,
    /,
    *,
    value: Any = 1,
) -> _Tensors:
    torch._foreach_addcmul_(inputs, tensor1, tensor2, value)
    return inputs


def as_number(value: Any) -> Any:
    """Return the number in a 0-D tensor, and anything else as it is."""
    if isinstance(value, torch.Tensor) and value.dim() == 0:
        return value.item()
    return value


@_prefer_public
def lerp_(inputs: _Tensors, tensors1: _Tensors, weight: Any, /) -> _Tensors:
    torch._foreach_lerp_(inputs, tensors1, weight)
    return inputs


@_prefer_public
def norm(
    inputs: _Tensors,
    /,
    *,
    ord: float = 2,
    dtype: torch.dtype | None = None,
) -> tuple[torch.Tensor, ...]:
    if dtype is None:
        return torch._foreach_norm(inputs, ord)
    return torch._foreach_norm(inputs, ord, dtype=dtype)


def _unscripted(obj: Any, *args: Any, **kwargs: Any) -> Any:
    return obj


# Not wrapped, because torch.jit.script looks names up in its caller's frame.
script: Any = getattr(torch.jit, "script", _unscripted)


_MOVED: dict[str, list[str]] = {}


def __getattr__(name: str) -> Any:
    """Import a moved name when it is first used, from the first place that has it."""
    for dotted in _MOVED.get(name, ()):
        module, _, last = dotted.rpartition(".")
        try:
            globals()[name] = getattr(__import__(module, fromlist=[last]), last)
        except (ImportError, AttributeError):
            continue
        return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


_MOVED["is_compiling"] = [
    "torch.compiler.is_compiling",
    "torch._dynamo.is_compiling",
]


_MOVED["reset"] = [
    "torch.compiler.reset",
    "torch._dynamo.reset",
]


_MOVED["utils_is_compiling"] = [
    "torch.compiler.is_compiling",
    "torch._utils.is_compiling",
]

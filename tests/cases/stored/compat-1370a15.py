# torch-migrate compatibility module, format 1
"""The functions of torch.foreach that this project uses, for any torch it supports.

`migrate py --compat` wrote this file, and adds to it as more are used. Once the
project requires torch 2.15, `migrate py` moves the calls on to torch.foreach.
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

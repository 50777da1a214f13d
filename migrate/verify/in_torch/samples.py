"""Inputs for the reference kernels, and torch's own op for each."""

from __future__ import annotations

import math
from typing import Any, Callable, Iterator, NamedTuple

import torch

Arguments = Any  # a tuple of tensors, lists of them, numbers and dtypes

# By the name of the reference library's op.
TORCH_OPS: dict[str, Callable[..., Any]] = {
    "fill": torch.fill,
    "multiply": torch.mul,
    "sum": torch.sum,
    "cast": lambda tensor, dtype: tensor.to(dtype),
    "gather": lambda table, rows: table.index_select(0, rows),
    "scale_each": lambda tensors, factor: [tensor * factor for tensor in tensors],
}
DTYPES = sorted(
    {value for value in vars(torch).values() if isinstance(value, torch.dtype)}, key=str
)
# cuda.cu launches at most 16 blocks of 256 threads. Neither count fills its last block.
_LONG_ROWS = {"several blocks": 701, "a grid stride": 4999}


class Sample(NamedTuple):
    """One call to make."""

    op: str
    label: str  # tells it from the op's other samples
    arguments: Arguments


def sample_calls(dtype: torch.dtype, device: str) -> Iterator[Sample]:
    """Yield calls of every op, on tensors of `dtype` in many shapes and layouts."""
    tensors = _tensors_by_layout(dtype, device)
    for label, tensor in tensors.items():
        yield Sample("fill", label, (tensor, 1))
        yield Sample("multiply", label, (tensor, tensor))
        yield Sample("multiply", f"{label} by a row", (tensor, tensors["row"]))
        yield Sample("multiply", f"0-D by {label}", (tensors["0-D"], tensor))
        for dim in (0, -1):
            yield Sample("sum", f"{label} over {dim}", (tensor, dim))
        for target in (torch.float64, torch.bfloat16):
            yield Sample("cast", f"{label} to {target}", (tensor, target))
        has_rows = tensor.dim() > 0 and len(tensor) > 0
        rows = [2, 0, 2] if has_rows else []
        for index_dtype in (torch.int32, torch.int64):
            index = torch.tensor(rows, dtype=index_dtype, device=device)
            yield Sample("gather", f"{label} by {index_dtype}", (tensor, index))
    yield Sample("multiply", "column by row", (tensors["column"], tensors["row"]))
    yield Sample("scale_each", "more than one batch", (list(tensors.values()) * 3, 1.5))

    # The inner dispatches see every dtype too.
    floats = _tensors_by_layout(torch.float32, device)["plain"]
    yield Sample("cast", "as the target", (floats, dtype))
    index = _convert(torch.tensor([1.0, 0.0]), dtype, device)
    yield Sample("gather", "as the index", (floats, index))

    for label, row_count in _LONG_ROWS.items():
        yield from _long_samples(label, row_count, dtype, device)


def _long_samples(label: str, row_count: int, dtype: torch.dtype, device: str) -> Iterator[Sample]:
    """Yield a call of each op that has at least `row_count` elements in its output."""
    generator = torch.Generator().manual_seed(0)
    tensor = _convert(_random((row_count, 2), dtype, generator), dtype, device)
    # No row twice: a GPU would add up its gradients in any order.
    rows = torch.randperm(row_count, generator=generator).to(device)
    short_tensor = _convert(_random((3,), dtype, generator), dtype, device)
    yield Sample("fill", label, (tensor, 1))
    yield Sample("multiply", label, (tensor, tensor))
    yield Sample("sum", label, (tensor, -1))
    yield Sample("cast", label, (tensor, torch.float64))
    yield Sample("gather", label, (tensor, rows))
    yield Sample("scale_each", label, ([tensor, short_tensor], 1.5))


def _tensors_by_layout(dtype: torch.dtype, device: str) -> dict[str, torch.Tensor]:
    """Return small tensors in several shapes and strides, each by a label."""
    values = _random((6, 8), dtype, torch.Generator().manual_seed(0))
    special = values[:3, :4].clone()
    if dtype.is_floating_point or dtype.is_complex:
        special[0] = torch.tensor([math.nan, math.inf, -math.inf, -0.0])

    # A quantized tensor with several values to a byte cannot be sliced, so it is converted last.
    base = values if _is_quantized(dtype) else _convert(values, dtype, device)
    tensors = {
        "plain": _convert(values[:3, :4].contiguous(), dtype, device),
        "row": base[5, :4],
        "column": base[:3, :1],
        "empty": base[:0, :4],
        "0-D": base[1, 1],
        "non-contiguous": base[1:5, ::2].t(),
        "expanded": base[:3, :1].expand(3, 4),
        "NaN and infinite": _convert(special, dtype, device),
    }
    if _is_quantized(dtype):
        return {label: _convert(tensor, dtype, device) for label, tensor in tensors.items()}
    return tensors


def _random(shape: tuple[int, ...], dtype: torch.dtype, generator: torch.Generator) -> torch.Tensor:
    """Return values from 0 to 10 in double precision, which are complex if `dtype` is."""
    values = torch.rand(shape, dtype=torch.float64, generator=generator) * 10
    if dtype.is_complex:
        return torch.complex(values, values.flip(0))
    return values


def _is_quantized(dtype: torch.dtype) -> bool:
    return str(dtype).startswith("torch.q")


def _convert(values: torch.Tensor, dtype: torch.dtype, device: str) -> torch.Tensor:
    """Return `values` in `dtype` on `device`, or only their shape if torch cannot convert them."""
    if _is_quantized(dtype):
        return torch._empty_affine_quantized(
            list(values.shape), scale=1.0, zero_point=0, dtype=dtype, device=device
        )
    try:
        return values.to(dtype).to(device)
    except RuntimeError:  # a dtype that only stores bits
        shape_in_bytes = [*values.shape[:-1], values.shape[-1] * dtype.itemsize]
        return torch.zeros(shape_in_bytes, dtype=torch.uint8, device=device).view(dtype)

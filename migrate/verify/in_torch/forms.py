"""Runs each form of the reference library's rows.h, a kernel that sums the rows of a matrix.

A form is the original, or the result of one rewrite.
"""

from __future__ import annotations

import ctypes

import torch

from .digest import digest

# Each with its number in torch's ScalarType, which is part of the ABI.
_DTYPE_NUMBERS = {
    torch.int64: 4,
    torch.float16: 5,
    torch.float32: 6,
    torch.float64: 7,
    torch.complex64: 9,
    torch.bool: 11,
    torch.bfloat16: 15,
}


def main(library: str, forms: list[str]) -> dict[str, dict[str, str]]:
    """Return each form's result for each dtype. An extra form, `torch`, has torch's own sums."""
    loaded = ctypes.CDLL(library)
    # Quarters add up exactly in float, in any order. In BFloat16 these sums would stop growing.
    values = torch.arange(5 * 300).reshape(5, 300) % 7 / 4
    results: dict[str, dict[str, str]] = {form: {} for form in (*forms, "torch")}
    for dtype in _DTYPE_NUMBERS:
        results["torch"][str(dtype)] = digest(values.sum(1).to(dtype))
        for form in forms:
            results[form][str(dtype)] = _sum_rows(loaded, form, values.to(dtype))
    return results


def _sum_rows(library: ctypes.CDLL, form: str, matrix: torch.Tensor) -> str:
    """Call one form of the kernel, and return a digest of its sums or of what it threw."""
    kernel = getattr(library, f"row_sums_{form}")
    pointer = ctypes.c_void_p
    kernel.argtypes = [ctypes.c_int, pointer, pointer, ctypes.c_int64, ctypes.c_int64]
    kernel.restype = ctypes.c_char_p  # what it threw, which is empty if all went well

    rows, columns = matrix.shape
    sums = torch.zeros(rows, dtype=matrix.dtype)
    thrown = kernel(_DTYPE_NUMBERS[matrix.dtype], matrix.data_ptr(), sums.data_ptr(), rows, columns)
    if thrown:
        return f"raised {thrown.decode().splitlines()[0]}"
    return digest(sums)

"""Results as short strings that are equal only if every bit is."""

from __future__ import annotations

import ctypes
import hashlib
from typing import Any

import torch


def digest(value: Any) -> str:
    if isinstance(value, (list, tuple)):
        return f"{type(value).__name__}({', '.join(map(digest, value))})"
    if not isinstance(value, torch.Tensor):
        return repr(value)
    dense = value.detach().cpu().resolve_conj().resolve_neg().contiguous()
    size = dense.numel() * dense.element_size()
    bits = hashlib.sha256(ctypes.string_at(dense.data_ptr(), size) if size else b"")
    return f"{value.dtype}{list(value.shape)}#{bits.hexdigest()[:16]}"


def raised(error: Exception) -> str:
    """The first line only: the rest holds file names and line numbers."""
    return f"raised {type(error).__name__}: {first_line(error)}"


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]

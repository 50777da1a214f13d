"""Results as short strings that are equal only if every bit is."""

from __future__ import annotations

import ctypes
import hashlib
from typing import Any

import torch


def digest(value: Any) -> str:
    """Describe a value. A tensor becomes its dtype, its shape and a hash of its bytes."""
    if isinstance(value, (list, tuple)):
        items = ", ".join(digest(item) for item in value)
        return f"{type(value).__name__}({items})"
    if not isinstance(value, torch.Tensor):
        return repr(value)
    dense = value.detach().cpu().resolve_conj().resolve_neg().contiguous()
    size = dense.numel() * dense.element_size()
    data = ctypes.string_at(dense.data_ptr(), size) if size else b""
    return f"{value.dtype}{list(value.shape)}#{hashlib.sha256(data).hexdigest()[:16]}"


def digest_exception(error: Exception) -> str:
    return f"raised {type(error).__name__}: {first_line(error)}"


def first_line(error: Exception) -> str:
    """Return the first line of an exception's message. The rest has file names and line numbers."""
    return str(error).strip().partition("\n")[0]

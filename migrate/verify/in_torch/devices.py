"""Finds out what this torch can run on."""

from __future__ import annotations

from importlib import import_module

import torch


def main(with_builder: bool) -> dict[str, object]:
    """Return the GPU's architecture, such as 90, and torch's CUDA version. Either may be None.

    With `with_builder`, first make sure that torch's extension builder can be imported.
    """
    if with_builder:
        import_module("torch.utils.cpp_extension")  # fails here, once, if setuptools is missing
    gpu = None
    if torch.version.cuda and torch.cuda.is_available():
        major, minor = torch.cuda.get_device_capability()
        gpu = int(f"{major}{minor}")
    return {"gpu": gpu, "cuda": torch.version.cuda}

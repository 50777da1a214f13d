"""Builds one source file into one shared library, as an extension's own build would do it."""

from __future__ import annotations

from pathlib import Path

from torch.utils.cpp_extension import LIB_EXT, load


def main(source: str, folder: str, flags: list[str], cuda_flags: list[str]) -> str:
    """Build `source` in `folder`, and return the library's path."""
    name = f"migrate_reference_{Path(source).stem}"
    load(
        name,
        [source],
        extra_cflags=flags,
        extra_cuda_cflags=cuda_flags,
        build_directory=folder,
        is_python_module=False,
    )
    return str(Path(folder, name + LIB_EXT))

"""Building the reference library with torch's own extension builder, and caching the result.

An entry of the cache is a folder with a shared library, any PTX, and a checksum of both. Its name
has a digest of the sources, the flags, the compiler and torch. PTX is CUDA's portable assembly.
"""

import hashlib
import os
import re
import shutil
import tempfile
import threading
from collections import defaultdict
from pathlib import Path

from platformdirs import user_cache_path

from migrate.verify.toolchain.child import call_in_torch
from migrate.verify.toolchain.compiler import (
    IS_WINDOWS,
    extension_compiler,
    ninja_folder,
    output_of,
)
from migrate.verify.toolchain.cuda_toolkit import Cuda
from migrate.verify.toolchain.torch_install import TorchInstall

_CPU_FLAGS = ["-O1"]
# The environment variables that change what torch's builder makes.
_BUILDER_VARIABLES = (
    "CC",
    "CXX",
    "CFLAGS",
    "CXXFLAGS",
    "LDFLAGS",
    "NVCC_APPEND_FLAGS",
    "NVCC_PREPEND_FLAGS",
)
# nvcc's own names have two hashes of the source's path: `_INTERNAL_1a2b3c4d_7_cuda_cu_5e6f7a8b`.
_NAME_WITH_HASHES = re.compile(r"(_INTERNAL_|_GLOBAL__N__)[0-9a-f]{8}_(\w+?_cu_)[0-9a-f]{8}")


def default_cache() -> Path:
    return user_cache_path("torch-migrate") / "builds"


class Builder:
    """Builds shared libraries, from several threads at once, and keeps them in `cache`."""

    def __init__(self, torch: TorchInstall, cache: Path) -> None:
        self._torch = torch
        self._cache = cache.resolve()
        self._search_path = os.environ.get("PATH", "") + os.pathsep + ninja_folder()
        variables = [os.environ.get(name) for name in _BUILDER_VARIABLES]
        compiler_version = output_of([*extension_compiler(), "--version"])
        self._toolchain_key = repr((torch.label, torch.include, compiler_version, variables))
        self._library_name = "library.pyd" if IS_WINDOWS else "library.so"
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)  # by entry

    def build(self, source: Path, cuda: Cuda | None = None) -> Path:
        """Return the shared library for one source file. For CUDA, its PTX lies beside it."""
        entry = self._cache / self._entry_name(source, cuda)
        # A file that migration leaves alone is asked for twice, before and after.
        with self._locks[entry.name]:
            if not _is_intact(entry):
                self._build_entry(entry, source, cuda)
        return entry / self._library_name

    def _entry_name(self, source: Path, cuda: Cuda | None) -> str:
        cuda_flags = cuda.flags if cuda else None
        digest = hashlib.sha256(repr((self._toolchain_key, _CPU_FLAGS, cuda, cuda_flags)).encode())
        for path in _with_local_headers(source):
            digest.update(repr((path.name, path.read_bytes())).encode())
        return f"{source.stem}-{digest.hexdigest()[:24]}"

    def _build_entry(self, entry: Path, source: Path, cuda: Cuda | None) -> None:
        """Build `source` in a scratch folder, and move the result into the cache as `entry`."""
        self._cache.mkdir(parents=True, exist_ok=True)
        environment = {"PATH": self._search_path}
        cuda_flags = []
        if cuda:
            environment["CUDA_HOME"] = str(cuda.nvcc.home)
            cuda_flags = cuda.flags
        with tempfile.TemporaryDirectory(dir=self._cache, prefix="unfinished-") as scratch:
            library = call_in_torch(
                self._torch,
                "build",
                environment,
                source=source,
                folder=scratch,
                flags=_CPU_FLAGS,
                cuda_flags=cuda_flags,
            )
            new_entry = Path(scratch, "entry")
            new_entry.mkdir()
            shutil.move(library, new_entry / self._library_name)
            for ptx in Path(scratch).glob("*.ptx"):
                shutil.move(ptx, new_entry / "library.ptx")
            (new_entry / "checksum").write_text(_checksum(new_entry))
            _move_into_cache(new_entry, entry)


def ptx_of(library: Path) -> list[str]:
    """Return the lines of a library's PTX, without comments or what depends on its path."""
    text = library.with_suffix(".ptx").read_text()
    text = _NAME_WITH_HASHES.sub(r"\1\2", text)
    return [line for line in text.splitlines() if line.strip() and not line.startswith("//")]


def _move_into_cache(new_entry: Path, entry: Path) -> None:
    """Make an entry appear whole, by a rename, so that an interrupted build is never reused."""
    try:
        if entry.exists() and not _is_intact(entry):
            shutil.rmtree(entry)
        new_entry.rename(entry)
    except OSError:
        if not _is_intact(entry):  # if it is, another run got there first
            raise


def _is_intact(entry: Path) -> bool:
    stored = entry / "checksum"
    return stored.is_file() and stored.read_bytes() == _checksum(entry).encode()


def _checksum(entry: Path) -> str:
    files = sorted(entry.glob("library.*"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _with_local_headers(source: Path) -> list[Path]:
    """Return `source` and each header that it includes in quotes, directly or not."""
    paths = [source]
    pending = [source]
    while pending:
        path = pending.pop(0)
        for name in re.findall(r'#include "(.+)"', path.read_text(encoding="utf-8")):
            header = path.parent / name
            if header not in paths:
                paths.append(header)
                pending.append(header)
    return paths

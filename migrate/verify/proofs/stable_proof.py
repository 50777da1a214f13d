"""The proof of a port: its sources compile for the target, and need only torch's C functions.

The project's own build is never run. The sources are compiled from a copy, with the include
folders that their #include lines imply and the macros that the build file names.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path

from migrate.core.errors import MigrateError, MissingToolError
from migrate.core.version import TorchVersion
from migrate.cpp.stable.reading.extension import compiled_with, included_paths, mentions_torch
from migrate.project.project import Project
from migrate.releases import stable
from migrate.releases.toolchains import CUDA
from migrate.verify.toolchain.compiler import cpp_compiler, output_of
from migrate.verify.toolchain.cuda_toolkit import find_nvcc
from migrate.verify.toolchain.torch_install import find_torch, torch_headers

_CPP_SYMBOL = re.compile(r"\b(at|c10|torch|caffe2)::")
_BEFORE_NAME = re.compile(r"^(?:vtable|typeinfo) for |^[^(<]* ")  # or a result's type, as `void `
_PRINT_PYTHON_INCLUDE = "import sysconfig; print(sysconfig.get_path('include'))"
# What torch's own builder passes to nvcc.
_NVCC_FLAGS = (
    "-D__CUDA_NO_HALF_OPERATORS__",
    "-D__CUDA_NO_HALF_CONVERSIONS__",
    "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
    "-D__CUDA_NO_HALF2_OPERATORS__",
    "--expt-relaxed-constexpr",
    "-arch=compute_80",
)
_CPP20_SINCE = TorchVersion(2, 14)


class StableProver:
    """Compiles extensions against one torch. Making it raises MissingToolError if there is none."""

    def __init__(self, python: str | None, torch_include: Path | None, jobs: int | None) -> None:
        if torch_include:
            self.torch = torch_headers(torch_include, stable.FIRST_USEFUL_TARGET)
        else:
            self.torch = find_torch(python, stable.FIRST_USEFUL_TARGET)
        self._compiler = cpp_compiler()
        self._jobs = jobs or os.cpu_count() or 1
        if not shutil.which("nm"):
            raise MissingToolError("nm was not found; install binutils")

    def prove(
        self,
        project: Project,
        sources: Sequence[str],
        new_texts: Mapping[str, bytes],
        target: TorchVersion,
        flags: Sequence[str],
    ) -> None:
        """Raise MigrateError unless the sources, with some files changed or added, pass."""
        if self.torch.version < target:
            advice = "name a Python that has a newer one with --python"
            raise MissingToolError(
                f"torch {self.torch.label} cannot build for the target {target}; {advice}"
            )
        for flag in flags:
            if stated := re.fullmatch(rf"-D{stable.TARGET_MACRO}=(0x[0-9a-fA-F]+)\w*", flag):
                target = stable.decode_target(int(stated[1], 16))
        with tempfile.TemporaryDirectory(prefix="migrate-stable-") as scratch:
            copy = _Copy(Path(scratch), project, sources, new_texts)
            options = [flag for flag in flags if stable.TARGET_MACRO not in flag]
            options.append(f"-D{stable.TARGET_MACRO}={stable.encode_target(target)}")
            options += [f"-I{folder}" for folder in copy.include_folders]
            with ThreadPoolExecutor(self._jobs) as pool:
                objects = list(pool.map(partial(self._compile, copy, options), sources))
            if problems := unstable_symbols(objects, target):
                raise MigrateError(f"not proved: it needs {', '.join(problems[:3])}")

    def _compile(self, copy: "_Copy", options: list[str], source: str) -> Path:
        """Compile one source, and return its object file."""
        path = copy.of(source)
        output = path.with_name(f"{path.name}.o")
        if source.endswith(CUDA):
            if self._cuda_home is None:
                raise MissingToolError("nvcc was not found; install it, or set CUDA_HOME")
            command = [str(self._cuda_home / "bin" / "nvcc"), *_NVCC_FLAGS]
            command += [flag for flag in options if not flag.startswith(("-f", "-m"))]
        else:
            command = [*self._compiler, *(flag for flag in options if not flag.startswith("--"))]
        command += [*self._common_flags, "-c", str(path), "-o", str(output)]
        process = subprocess.run(command, capture_output=True, errors="replace", check=False)
        if process.returncode != 0:
            log = (process.stderr + process.stdout).replace(str(copy.root), "")
            raise MigrateError(f"not proved: {_first_error(log)}")
        return output

    @cached_property
    def _cuda_home(self) -> Path | None:
        nvcc = find_nvcc()
        return nvcc.home if nvcc else None

    @cached_property
    def _common_flags(self) -> list[str]:
        """The flags for both compilers: the standard, torch's macros and the include folders."""
        python = self.torch.python or sys.executable
        folders = [
            self.torch.include,
            Path(output_of([python, "-c", _PRINT_PYTHON_INCLUDE]).strip()),
        ]
        if self._cuda_home:
            folders.append(self._cuda_home / "include")
        standard = "-std=c++20" if self.torch.version >= _CPP20_SINCE else "-std=c++17"
        flags = [standard, "-DTORCH_EXTENSION_NAME=extension", "-DTORCH_API_INCLUDE_EXTENSION_H"]
        flags += [f"-I{folder}" for folder in folders]
        return flags + shlex.split(os.environ.get("CPPFLAGS", ""))


class _Copy:
    """The files of an extension as they will be, below `root` at their absolute paths."""

    def __init__(
        self, root: Path, project: Project, sources: Sequence[str], new_texts: Mapping[str, bytes]
    ) -> None:
        self.root = root
        paths = dict.fromkeys(path for source in sources for path in compiled_with(project, source))
        folders: dict[str, None] = {}
        for path in paths:
            folders |= dict.fromkeys(_implied_folders(project, path))
        for path in paths.keys() | new_texts.keys():
            self.of(path).parent.mkdir(parents=True, exist_ok=True)
            if path in new_texts:
                self.of(path).write_bytes(new_texts[path])
            else:
                shutil.copyfile(path, self.of(path))
        # What was not seen to be included, such as a generated header, is found in the original.
        beside = dict.fromkeys(
            os.path.dirname(path) for path in paths if mentions_torch(project, path)
        )
        self.include_folders = [*(str(self.of(folder)) for folder in folders), *folders, *beside]

    def of(self, path: str) -> Path:
        return self.root.joinpath(*Path(path).parts[1:])


def _first_error(log: str) -> str:
    """Return the line of a compiler's output that has its first error, or else its first line."""
    for line in log.splitlines():
        if re.search(r"\berror\b|\bfatal\b", line):
            return line.strip()
    return log.partition("\n")[0].strip()


def _implied_folders(project: Project, path: str) -> list[str]:
    """Return the folders that must be searched for a file's includes of the project's files."""
    folders = []
    for name, candidates in included_paths(project, path).items():
        beside = os.path.realpath(os.path.join(os.path.dirname(path), name))
        if not candidates or candidates[0] == beside:
            continue
        if candidates[0].replace(os.sep, "/").endswith(f"/{name}"):
            folders.append(candidates[0][: -len(name) - 1])
    return folders


def unstable_symbols(binaries: Sequence[Path], target: TorchVersion) -> list[str]:
    """Return what some objects or libraries need of torch that the stable ABI of `target` lacks."""
    defined: set[str] = set()
    needed: set[str] = set()
    for line in output_of(["nm", "--demangle", *(str(path) for path in binaries)]).splitlines():
        if symbol := re.fullmatch(r"[0-9a-f]* +(?P<type>\w) (?P<name>.+)", line):
            if symbol["type"] == "U":
                needed.add(symbol["name"])
            else:
                defined.add(symbol["name"])
    if not defined:
        raise MigrateError("not proved: nm could not read the objects")
    problems = []
    for name in sorted(needed - defined):
        row = stable.names().get(name)
        # The extension's own functions have torch's types among their parameters.
        if _CPP_SYMBOL.match(_BEFORE_NAME.sub("", name)):
            problems.append(name)
        elif row and row.since > target:
            problems.append(f"{name}, which is from torch {row.since}")
    return problems

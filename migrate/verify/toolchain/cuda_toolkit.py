"""Finding nvcc, and choosing what it compiles for.

A GPU's architecture is a number, such as 90 for sm_90. PTX is CUDA's portable assembly.
"""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from migrate.core.finding import Refusal
from migrate.verify.toolchain.compiler import output_of

_ARCHITECTURE_WITHOUT_GPU = 80  # nvcc 11 to 13 all accept it


@dataclass(frozen=True)
class Nvcc:
    home: Path
    version: str  # such as 13.0.88
    architectures: tuple[int, ...]  # such as 90; none if it is too old to list them


@dataclass(frozen=True)
class Cuda:
    """How to compile CUDA sources."""

    nvcc: Nvcc
    architecture: int
    is_ptx_only: bool = False  # the driver then compiles it for the GPU

    @property
    def flags(self) -> list[str]:
        kind = "compute" if self.is_ptx_only else "sm"
        # --keep leaves the PTX behind, so comparing it costs no second compilation.
        return [f"-arch={kind}_{self.architecture}", "--keep"]


def find_cuda(built_for: str | None, gpu: int | None) -> Cuda | Refusal:
    """Return how to compile for a GPU's architecture, or for none, or why that cannot be done.

    `built_for` is the CUDA version that torch was built for.
    """
    if built_for is None:
        return Refusal("this torch is built without CUDA")
    nvcc = find_nvcc()
    if nvcc is None:
        return Refusal("no nvcc")
    if _major_version(nvcc.version) != _major_version(built_for):
        return Refusal(f"nvcc is {nvcc.version}, and this torch is built for CUDA {built_for}")
    if gpu is None:
        return Cuda(nvcc, _ARCHITECTURE_WITHOUT_GPU)
    if gpu in nvcc.architectures or not nvcc.architectures:
        return Cuda(nvcc, gpu)
    # PTX runs on its own architecture and on any later one.
    if older := [architecture for architecture in nvcc.architectures if architecture < gpu]:
        return Cuda(nvcc, max(older), is_ptx_only=True)
    return Refusal(f"this GPU (sm_{gpu}) is too old for nvcc {nvcc.version}")


def find_nvcc() -> Nvcc | None:
    """Return the nvcc in CUDA_HOME or, without that, in the usual places. None if none runs."""
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    if home:
        search_path = f"{home}/bin"
    else:
        search_path = os.environ.get("PATH", "") + os.pathsep + "/usr/local/cuda/bin"
    program = shutil.which("nvcc", path=search_path)
    if program is None:
        return None
    version = re.search(r"\bV(\d+\.[\d.]+)", output_of([program, "--version"]))  # such as V13.0.88
    if version is None:
        return None
    toolkit = Path(home) if home else _toolkit_of(program)
    listed = re.findall(r"\bcompute_(\d+)\b", output_of([program, "--list-gpu-arch"]))
    return Nvcc(toolkit, version[1], tuple(int(number) for number in listed))


def _toolkit_of(nvcc: str) -> Path:
    """Ask nvcc for its toolkit's folder. The one on PATH may be a wrapper script, far from that."""
    if real_bin := re.search(r"_HERE_=(.+)", output_of([nvcc, "--dryrun", "-c", "none.cu"])):
        return Path(real_bin[1]).parent
    return Path(nvcc).parent.parent


def _major_version(version: str) -> str:
    return version.partition(".")[0]

"""The compilers and ninja."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from migrate.core.errors import MissingToolError


@dataclass(frozen=True)
class Nvcc:
    home: Path
    version: str  # such as 13.0.88


def cpp_compiler() -> list[str]:
    """The command that torch's extension builder would use."""
    try:
        command = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    except ValueError as error:
        raise MissingToolError(f"CXX is not a command: {error}") from None
    if not shutil.which(command[0]):
        raise MissingToolError(
            f"the C++ compiler {command[0]} was not found; install g++ or clang++, or set CXX"
        )
    return command


def ninja_folder() -> str:
    """An isolated install has its own ninja, which is not on the PATH."""
    found = shutil.which("ninja") or shutil.which("ninja", path=sysconfig.get_path("scripts"))
    if found is None:
        raise MissingToolError("ninja was not found; pip install ninja")
    return os.path.dirname(found)


def find_nvcc() -> Nvcc | None:
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    folders = [f"{home}/bin"] if home else [os.environ.get("PATH", ""), "/usr/local/cuda/bin"]
    program = shutil.which("nvcc", path=os.pathsep.join(folders))
    version = re.search(r"\bV(\d+\.[\d.]+)", output_of([program, "--version"])) if program else None
    if not program or not version:
        return None
    # The nvcc on the PATH may be a wrapper script, far from the toolkit.
    here = re.search(r"_HERE_=(.+)", output_of([program, "--dryrun", "-c", "none.cu"]))
    return Nvcc(Path(home or Path(here[1] if here else Path(program).parent).parent), version[1])


def output_of(command: list[str]) -> str:
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", check=False)
    except OSError:
        return ""
    return done.stdout + done.stderr

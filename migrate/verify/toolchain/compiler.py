"""Finding the C++ compiler and ninja."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig

from migrate.core.errors import MissingToolError

IS_WINDOWS = sys.platform == "win32"


def cpp_compiler(default: str = "c++") -> list[str]:
    """Return the command in CXX, or else `default`. Raises MissingToolError if it is not there."""
    try:
        command = _split_command(os.environ.get("CXX", "")) or [default]
    except ValueError as error:
        raise MissingToolError(f"CXX is not a command: {error}") from None
    if not shutil.which(command[0]):
        advice = "open a Visual Studio prompt" if default == "cl" else "install g++ or clang++"
        raise MissingToolError(f"the C++ compiler {command[0]} was not found; {advice}, or set CXX")
    return command


def extension_compiler() -> list[str]:
    """Return the command that torch's extension builder uses."""
    return cpp_compiler("cl" if IS_WINDOWS else "c++")


def ninja_folder() -> str:
    """Return the folder that has ninja. An isolated install has its own, which is not on PATH."""
    ninja = shutil.which("ninja") or shutil.which("ninja", path=sysconfig.get_path("scripts"))
    if ninja is None:
        raise MissingToolError("ninja was not found; pip install ninja")
    return os.path.dirname(ninja)


def output_of(command: list[str]) -> str:
    """Return all that a command prints, even if it fails, or "" if it cannot be started."""
    try:
        process = subprocess.run(command, capture_output=True, errors="replace", check=False)
    except OSError:
        return ""
    return process.stdout + process.stderr


def _split_command(command: str) -> list[str]:
    """Split a command into words. On Windows its backslashes stay."""
    if not IS_WINDOWS:
        return shlex.split(command)
    if shutil.which(command):  # a path under Program Files is seldom quoted
        return [command]
    return [word.strip('"') for word in shlex.split(command, posix=False)]

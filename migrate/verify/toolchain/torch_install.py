"""Finding the torch to check against, without importing it."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from migrate.core.errors import MissingToolError
from migrate.core.version import TorchVersion
from migrate.verify.toolchain.compiler import output_of

_PRINT_TORCH_ORIGIN = """
from importlib.util import find_spec

spec = find_spec("torch")
if spec and spec.origin:
    print(spec.origin)
"""
# Such as `__version__ = '2.16.0+cu132'` in torch/version.py.
_VERSION_LINE = re.compile(r"""__version__\s*=\s*['"](\d+\.\d+[^'"]*)""")
# The header has moved over the releases.
_VERSION_HEADERS = (
    "torch/headeronly/version.h",
    "torch/version.h",
    "torch/csrc/api/include/torch/version.h",
)


@dataclass(frozen=True)
class TorchInstall:
    label: str  # such as 2.16.0+cu132
    include: Path  # the folder of its C++ headers
    python: str | None = None  # the interpreter that has it; None for bare headers

    @property
    def version(self) -> TorchVersion:
        major, minor = re.findall(r"\d+", self.label)[:2]
        return TorchVersion(int(major), int(minor))


def find_torch(python: str | None, needed: TorchVersion) -> TorchInstall:
    """Return the torch of `python` or, without that, of the first usual interpreter to have one.

    Raises MissingToolError if there is none, or if it is older than `needed`.
    """
    advice = f"pip install 'torch>={needed}', or name a Python that has it with --python"
    interpreters = [_named_interpreter(python)] if python else _usual_interpreters()
    for interpreter in interpreters:
        install = _torch_of(interpreter)
        if install is None:
            continue
        if install.version < needed:
            raise MissingToolError(f"{install.python} has torch {install.label}; {advice}")
        return install
    if python:
        raise MissingToolError(f"{python} has no torch; {advice}")
    raise MissingToolError(f"no torch was found; {advice}")


def torch_headers(include: Path, needed: TorchVersion) -> TorchInstall:
    """Return a torch of which there is only the include folder.

    Raises MissingToolError if that is no such folder, or is older than `needed`.
    """
    numbers: dict[str, str] = {}
    for name in _VERSION_HEADERS:
        header = include / name
        if header.is_file():
            text = header.read_text(errors="replace")
            numbers.update(re.findall(r"#define TORCH_VERSION_(MAJOR|MINOR|PATCH) (\d+)", text))
    if len(numbers) < 3:
        raise MissingToolError(f"{include} is not torch's include folder: it has no version.h")
    install = TorchInstall(f"{numbers['MAJOR']}.{numbers['MINOR']}.{numbers['PATCH']}", include)
    if install.version < needed:
        raise MissingToolError(
            f"{include} is from torch {install.label}; {needed} or newer is needed"
        )
    return install


def _named_interpreter(python: str) -> str:
    """Return the interpreter for `--python`: a command, a path, or an environment's folder."""
    program = _interpreter_in(python) if os.path.isdir(python) else shutil.which(python)
    if program is None or not output_of([program, "--version"]).startswith("Python"):
        raise MissingToolError(f"--python {python} is not a Python interpreter")
    return os.path.abspath(program)  # not resolved: a link into a venv is what selects the venv


def _usual_interpreters() -> list[str]:
    """List the interpreters to try. migrate is usually installed apart, so its own is not first."""
    candidates = []
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if active_environment := os.environ.get(variable):
            candidates.append(_interpreter_in(active_environment))
    candidates += [sys.executable, shutil.which("python3"), shutil.which("python")]
    paths = [os.path.abspath(candidate) for candidate in candidates if candidate]
    return list(dict.fromkeys(paths))


def _interpreter_in(environment: str) -> str | None:
    folders = [os.path.join(environment, name) for name in ("bin", "Scripts", "")]
    return shutil.which("python", path=os.pathsep.join(folders))


def _torch_of(python: str) -> TorchInstall | None:
    """Return the torch that an interpreter would import, or None if it has none or does not run."""
    try:
        # Run from this folder, so that a `torch` in the user's current one is not found.
        process = subprocess.run(
            [python, "-c", _PRINT_TORCH_ORIGIN],
            capture_output=True,
            cwd=Path(__file__).parent,
            check=True,
        )
        package = Path(os.fsdecode(process.stdout.strip())).parent
        if not package.name:  # it printed nothing
            return None
        version = _VERSION_LINE.search((package / "version.py").read_text(errors="replace"))
    except (OSError, subprocess.CalledProcessError):
        return None
    if version is None:
        return None
    return TorchInstall(version[1], package / "include", python)

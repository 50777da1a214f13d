"""Finding the torch to check against, without importing it."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from migrate.core.errors import MissingToolError
from migrate.core.version import TorchVersion
from migrate.verify.toolchain import output_of

_LOCATE = "import importlib.util as u; s = u.find_spec('torch'); print(s and s.origin or '')"
_VERSION_HEADERS = (
    "torch/headeronly/version.h",
    "torch/version.h",
    "torch/csrc/api/include/torch/version.h",
)


@dataclass(frozen=True)
class TorchInstall:
    label: str  # such as 2.16.0+cu132
    include: Path
    python: str | None = None  # None for bare headers

    @property
    def version(self) -> TorchVersion:
        return TorchVersion(*map(int, re.findall(r"\d+", self.label)[:2]))


def find_torch(python: str | None, needed: TorchVersion) -> TorchInstall:
    """The torch of `python`, or else the first one at hand."""
    candidates = [_interpreter(python)] if python else dict.fromkeys(_usual_interpreters())
    install = next(filter(None, map(_installed_for, candidates)), None)
    if install and install.version >= needed:
        return install
    found = f"{python} has no torch" if python else "no torch was found"
    if install:
        found = f"{install.python} has torch {install.label}"
    advice = f"pip install 'torch>={needed}', or name a Python that has it with --python"
    raise MissingToolError(f"{found}; {advice}")


def torch_headers(include: Path, needed: TorchVersion) -> TorchInstall:
    headers = (include / name for name in _VERSION_HEADERS)
    text = "".join(path.read_text(errors="replace") for path in headers if path.is_file())
    parts = dict(re.findall(r"#define TORCH_VERSION_(MAJOR|MINOR|PATCH) (\d+)", text))
    if len(parts) < 3:
        raise MissingToolError(f"{include} is not torch's include folder: it has no version.h")
    install = TorchInstall("{MAJOR}.{MINOR}.{PATCH}".format_map(parts), include)
    if install.version < needed:
        raise MissingToolError(
            f"{include} is from torch {install.label}; {needed} or newer is needed"
        )
    return install


def _interpreter(python: str) -> str:
    """`python` may be a command, a path, or an environment's folder."""
    found = _in_environment(python) if os.path.isdir(python) else shutil.which(python)
    if found is None or not output_of([found, "--version"]).startswith("Python"):
        raise MissingToolError(f"--python {python} is not a Python interpreter")
    return os.path.abspath(found)  # not resolved: a link into a venv is what selects the venv


def _usual_interpreters() -> Iterator[str]:
    """migrate is usually installed apart, so the active environment comes first."""
    active = (os.environ.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX"))
    candidates = [
        *(_in_environment(folder) for folder in active if folder),
        sys.executable,
        shutil.which("python3"),
        shutil.which("python"),
    ]
    return (os.path.abspath(candidate) for candidate in candidates if candidate)


def _in_environment(folder: str) -> str | None:
    places = (os.path.join(folder, sub) for sub in ("bin", "Scripts", ""))
    return shutil.which("python", path=os.pathsep.join(places))


def _installed_for(python: str) -> TorchInstall | None:
    # Run from this folder, so that a `torch` in the user's current one is not found.
    try:
        done = subprocess.run(
            [python, "-c", _LOCATE], capture_output=True, cwd=Path(__file__).parent, check=True
        )
        package = Path(os.fsdecode(done.stdout.strip())).parent
        text = (package / "version.py").read_text(errors="replace") if package.name else ""
    except (OSError, subprocess.CalledProcessError):
        return None
    version = re.search(r"""__version__\s*=\s*['"](\d+\.\d+[^'"]*)""", text)
    return TorchInstall(version[1], package / "include", python) if version else None

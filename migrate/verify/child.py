"""Running a module of `in_torch` under the Python that has torch."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from migrate.verify.torch_install import TorchInstall

_TIMEOUT_SECONDS = 1800


class ChildError(Exception):
    def __init__(self, summary: str, log: str = "") -> None:
        super().__init__(summary)
        self.log = log


def ask(
    torch: TorchInstall, module: str, environment: Mapping[str, str] = {}, **request: Any
) -> Any:
    """The value of `main(**request)` in `in_torch.<module>`."""
    with tempfile.TemporaryDirectory(prefix="migrate-") as scratch:
        # A copy, so that nothing else of our own environment is importable there.
        package = Path(__file__).parent / "in_torch"
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(package, Path(scratch, package.name), ignore=ignore)
        try:
            done = subprocess.run(
                [str(torch.python), "-m", package.name, module],
                input=json.dumps(request, default=str),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=scratch,
                env={**os.environ, "PYTHONSAFEPATH": "", **environment},
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ChildError(str(error)) from None
        answer = Path(scratch, "answer.json")
        if done.returncode < 0:
            raise ChildError(f"killed: {signal.strsignal(-done.returncode)}", done.stdout)
        if done.returncode or not answer.exists():
            raise ChildError(_cause(done.stdout), done.stdout)
        return json.loads(answer.read_bytes())


def _cause(log: str) -> str:
    """A compiler's first error, or else Python's last line."""
    lines = log.strip().splitlines() or ["no output"]
    errors = (re.search(r"[^/\s]+: (fatal )?error.*", line) for line in lines)
    return next((error[0] for error in errors if error), lines[-1])

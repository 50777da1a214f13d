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

from migrate.verify.toolchain.torch_install import TorchInstall

_PACKAGE = Path(__file__).parent.parent / "in_torch"
_TIMEOUT_SECONDS = 1800
# Such as `cpu.cpp:3:2: error: ...`, without the file's folders.
_COMPILER_ERROR = re.compile(r"[^/\s]+: (fatal )?error.*")


class ChildError(Exception):
    """The child process failed. The message is one line, and `log` is all that it printed."""

    def __init__(self, summary: str, log: str = "") -> None:
        super().__init__(summary)
        self.log = log


def call_in_torch(
    torch: TorchInstall, module: str, environment: Mapping[str, str] = {}, **arguments: Any
) -> Any:
    """Return the value of `main(**arguments)` in `in_torch.<module>`, run in a child process.

    The arguments and the value travel as JSON. `environment` is added to our own.
    """
    with tempfile.TemporaryDirectory(prefix="migrate-") as scratch:
        # The child runs a copy, so that nothing else of our own environment is importable there.
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(_PACKAGE, Path(scratch, _PACKAGE.name), ignore=ignore)
        try:
            process = subprocess.run(
                [str(torch.python), "-m", _PACKAGE.name, module],
                input=json.dumps(arguments, default=str),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=scratch,
                # With PYTHONSAFEPATH, Python would not find the copy in its current folder.
                env={**os.environ, "PYTHONSAFEPATH": "", **environment},
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ChildError(str(error)) from None

        log = process.stdout
        if process.returncode < 0:
            raise ChildError(f"killed: {signal.strsignal(-process.returncode)}", log)
        answer = Path(scratch, "answer.json")
        if process.returncode != 0 or not answer.exists():
            raise ChildError(_cause_of_failure(log), log)
        return json.loads(answer.read_bytes())


def _cause_of_failure(log: str) -> str:
    """Return a compiler's first error, or else the last line, which names Python's exception."""
    lines = log.strip().splitlines()
    if not lines:
        return "no output"
    for line in lines:
        if match := _COMPILER_ERROR.search(line):
            return match[0]
    return lines[-1]

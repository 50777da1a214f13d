"""What the commands that read sources share: their input, and running a request on it."""

import math
import os
import sys
from codecs import BOM_UTF8
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from migrate.cli.terminal import progress, write_text
from migrate.core.document import searchable
from migrate.core.errors import ProjectFileError
from migrate.core.results import RunResult
from migrate.core.settings import Settings
from migrate.run.request import Request
from migrate.run.session import run_on_input, run_on_paths

if TYPE_CHECKING:
    from migrate.verify.prover import Prover

_INTERRUPTED = 130
_FEWEST_FILES_FOR_A_BAR = 20


@dataclass(frozen=True, eq=False)
class Input:
    paths: tuple[str, ...]
    data: bytes | None = None  # standard input, which stands for the only path

    @classmethod
    def of(cls, paths: tuple[str, ...], stdin_filename: str | None, default: str | None) -> "Input":
        if "-" not in paths:
            if stdin_filename:
                raise click.UsageError("--stdin-filename needs - as the path")
            return cls(tuple(path for argument in paths for path in _expanded(argument)))
        if len(paths) > 1:
            raise click.UsageError(
                "- reads standard input, and cannot be combined with other paths"
            )
        if not (name := stdin_filename or default):
            raise click.UsageError("- needs --stdin-filename here, to tell the language")
        return cls((name,), sys.stdin.buffer.read())

    @property
    def folder(self) -> Path:
        path = Path(os.path.realpath(next(iter(self.paths), os.curdir)))
        return path if os.path.isdir(path) else path.parent

    def settings(self, request: Request) -> Settings:
        """`format`, `report` and `jobs` hold for the whole run, so the first path decides them."""
        try:
            return request.settings(self.folder)
        except ProjectFileError:
            return Settings(**request.overrides)  # the run itself reports the error

    def run(self, request: Request, quiet: bool, prover: "Prover | None" = None) -> RunResult:
        settings = self.settings(request)
        formats = (settings.format, *(name for name, _ in settings.report))
        if "html" in formats:
            request = replace(request, surveys=True, ranges=True)
        if self.data is not None:
            return run_on_input(request, self.paths[0], self.data, prover)
        bar = progress(math.inf if quiet else _FEWEST_FILES_FOR_A_BAR)
        try:
            return run_on_paths(request, self.paths, settings.jobs, bar, prover)
        except KeyboardInterrupt:
            write_text("\nInterrupted. Each file is wholly old or wholly new.\n", to_stderr=True)
            sys.exit(_INTERRUPTED)


def _expanded(argument: str) -> list[str]:
    """`@FILE` stands for the paths listed in FILE, which is how lintrunner passes them."""
    if os.path.lexists(argument):
        return [argument]
    if not argument.startswith("@"):
        return _as_a_shell_would(argument) if sys.platform == "win32" else [argument]
    try:
        listed = searchable(Path(argument[1:]).read_bytes()).removeprefix(BOM_UTF8)
        lines = map(os.fsdecode, listed.splitlines())
        return [line if os.path.lexists(line) else line.strip() for line in lines if line.strip()]
    except OSError as error:
        raise click.UsageError(f"cannot read {argument}: {error.strerror}") from None


def _as_a_shell_would(pattern: str) -> list[str]:
    """The shells of Windows leave `~` and globs to the program."""
    from glob import glob

    return sorted(glob(os.path.expandvars(os.path.expanduser(pattern)), recursive=True)) or [
        pattern
    ]

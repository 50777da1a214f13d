"""What the commands that read sources share: their input, and running a request on it."""

import os
import sys
from codecs import BOM_UTF8
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from migrate.cli.terminal import no_progress_bar, progress_bar, write_text
from migrate.core.document import searchable
from migrate.core.errors import ProjectFileError
from migrate.core.results import RunResult
from migrate.core.settings import Settings
from migrate.run.request import Request
from migrate.run.session import run_on_input, run_on_paths

if TYPE_CHECKING:
    from migrate.verify.proofs.prover import Prover

INTERRUPTED_STATUS = 130
_FEWEST_FILES_FOR_A_BAR = 20


@dataclass(frozen=True, eq=False)
class Sources:
    """What a command is to read: files and folders, or standard input."""

    paths: tuple[str, ...]
    stdin: bytes | None = None  # if set, `paths` is the one name that this text goes by

    @classmethod
    def from_arguments(
        cls,
        arguments: tuple[str, ...],
        stdin_filename: str | None = None,
        stdin_default: str | None = None,
    ) -> "Sources":
        """Expand the path arguments, or read standard input if the path is `-`.

        `stdin_default` names that text if the user does not. A command for one language has one.
        """
        if "-" not in arguments:
            if stdin_filename:
                raise click.UsageError("--stdin-filename needs - as the path")
            paths = []
            for argument in arguments:
                paths += _expand_argument(argument)
            return cls(tuple(paths))

        if len(arguments) > 1:
            raise click.UsageError(
                "- reads standard input, and cannot be combined with other paths"
            )
        name = stdin_filename or stdin_default
        if not name:
            raise click.UsageError("- needs --stdin-filename here, to tell the language")
        return cls((name,), sys.stdin.buffer.read())

    @property
    def first_folder(self) -> Path:
        """The first path if it is a folder, and otherwise the folder that it is in."""
        first = self.paths[0] if self.paths else os.curdir
        path = Path(os.path.realpath(first))
        return path if os.path.isdir(path) else path.parent

    def run_settings(self, request: Request) -> Settings:
        """Return the first path's settings. Its `format`, `report` and `jobs` hold for the run."""
        try:
            return request.settings(self.first_folder)
        except ProjectFileError:
            return Settings(**request.overrides)  # the run itself reports the error

    def run(self, request: Request, quiet: bool, prover: "Prover | None" = None) -> RunResult:
        """Carry out `request` on these sources. With a `prover`, only proved changes are made."""
        settings = self.run_settings(request)
        report_formats = [format_name for format_name, _ in settings.report]
        if settings.format == "html" or "html" in report_formats:
            # The page also shows what `migrate dtypes` and `migrate range` do.
            request = replace(request, wants_survey=True, wants_limits=True)
        if self.stdin is not None:
            return run_on_input(request, self.paths[0], self.stdin, prover)

        progress = no_progress_bar if quiet else progress_bar(_FEWEST_FILES_FOR_A_BAR)
        try:
            return run_on_paths(request, self.paths, settings.jobs, progress, prover)
        except KeyboardInterrupt:
            write_text("\nInterrupted. Each file is wholly old or wholly new.\n", to_stderr=True)
            sys.exit(INTERRUPTED_STATUS)


def _expand_argument(argument: str) -> list[str]:
    """Return the paths that an argument stands for: itself, unless it is `@FILE` or a glob."""
    if os.path.lexists(argument):
        return [argument]
    if argument.startswith("@"):
        return _read_path_list(argument)
    if sys.platform == "win32":
        return _expand_like_a_shell(argument)
    return [argument]


def _read_path_list(argument: str) -> list[str]:
    """Return the paths that `@FILE` lists, one to a line. That is how lintrunner passes them."""
    try:
        data = Path(argument.removeprefix("@")).read_bytes()
    except OSError as error:
        raise click.UsageError(f"cannot read {argument}: {error.strerror}") from None
    paths = []
    for raw_line in searchable(data).removeprefix(BOM_UTF8).splitlines():
        line = os.fsdecode(raw_line)
        if not line.strip():
            continue
        if os.path.lexists(line):  # any spaces around it are part of the name
            paths.append(line)
        else:
            paths.append(line.strip())
    return paths


def _expand_like_a_shell(pattern: str) -> list[str]:
    """Expand `~`, variables and globs, which the shells of Windows leave to the program."""
    from glob import glob

    expanded = os.path.expandvars(os.path.expanduser(pattern))
    matches = sorted(glob(expanded, recursive=True))
    return matches or [pattern]

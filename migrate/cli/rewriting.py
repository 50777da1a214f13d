"""What `migrate cpp` and `migrate py` share: which stream gets what, and the exit status."""

import math
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from migrate import reports
from migrate.cli.terminal import fail, progress, write_bytes, write_report, write_text
from migrate.core.errors import MissingToolError, ProjectFileError
from migrate.core.results import FileError, RunResult
from migrate.core.settings import Settings
from migrate.reports import text as text_report
from migrate.run.request import Request
from migrate.run.session import run_on_input, run_on_paths

if TYPE_CHECKING:
    from migrate.verify.prover import Prover

_INTERRUPTED = 130
_FEWEST_FILES_FOR_A_BAR = 20


def rewrite(
    language: str,
    default_input_name: str,
    *,
    paths: tuple[str, ...],
    check: bool,
    diff: bool,
    exclude: tuple[str, ...],
    stdin_filename: str | None,
    quiet: bool,
    verbose: bool,
    verify: bool,
    python: str | None,
    torch_include: Path | None = None,
    **flags: Any,
) -> NoReturn:
    is_filter = "-" in paths
    if is_filter and len(paths) > 1:
        raise click.UsageError("- reads standard input, and cannot be combined with other paths")
    if stdin_filename and not is_filter:
        raise click.UsageError("--stdin-filename needs - as the path")
    if (python or torch_include) and not verify:
        raise click.UsageError("--python and --torch-include need --verify")
    overrides = {key: value for key, value in flags.items() if value is not None}
    request = Request((language,), not (check or diff), overrides, exclude)
    first = (stdin_filename or default_input_name) if is_filter else paths[0]
    settings = _run_settings(request, first)
    verbosity = -1 if quiet else int(verbose)

    data = sys.stdin.buffer.read() if is_filter else b""
    try:
        prover = _prover(language, python, torch_include) if verify else None
        if is_filter:
            result = run_on_input(request, first, data, prover)
        else:
            bar = progress(math.inf if quiet else _FEWEST_FILES_FOR_A_BAR)
            result = run_on_paths(request, paths, settings.jobs, bar, prover)
    except MissingToolError as error:
        write_bytes(data if request.write else b"")
        fail(f"cannot verify: {error}")
    except KeyboardInterrupt:
        write_text("\nInterrupted. Each file is wholly old or wholly new.\n", to_stderr=True)
        sys.exit(_INTERRUPTED)
    if is_filter and request.write:  # even after an error, so that an editor keeps its buffer
        write_bytes(next((file.change[1] for file in result.files if file.change), data))
    if diff:
        from migrate.reports import patch

        write_bytes(patch.render(result))

    _write_report_files(result, settings, verbosity)
    stdout_is_taken = diff or (is_filter and request.write)
    if settings.format == "text":
        write_text(text_report.render_errors(result), to_stderr=True)
        write_text(text_report.render(result, verbosity, show_pending=not diff), stdout_is_taken)
    else:
        write_text(reports.render(settings.format, result, verbosity), stdout_is_taken)
    sys.exit(result.exit_status)


def _prover(language: str, python: str | None, torch_include: Path | None) -> "Prover":
    from migrate.verify.prover import CppProver, PythonProver

    return CppProver(python, torch_include) if language == "cpp" else PythonProver(python)


def _run_settings(request: Request, first_path: str) -> Settings:
    """`format`, `report` and `jobs` hold for the whole run, so the first path decides them."""
    path = Path(os.path.realpath(first_path))
    try:
        return request.settings(path if os.path.isdir(path) else path.parent)
    except ProjectFileError:
        return Settings(**request.overrides)  # the run itself reports the error


def _write_report_files(result: RunResult, settings: Settings, verbosity: int) -> None:
    for name, path in settings.report:
        text = reports.render(name, result, verbosity)
        if name == "text":
            text = text_report.render_errors(result) + text
        try:
            write_report(path, text)
        except OSError as error:
            result.add(FileError(str(path), f"cannot write the report: {error.strerror}"))

"""Which stream or file gets which report, and the exit status."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from migrate import reports
from migrate.cli.invocation import current_invocation
from migrate.cli.terminal import write_report, write_text, write_utf8
from migrate.core.results import FileError, RunResult
from migrate.core.settings import Settings
from migrate.reports import Verbosity
from migrate.reports.formats import text as text_format

_LARGEST_JOB_SUMMARY = 1024 * 1024  # GitHub drops a larger one whole


def report_and_exit(
    result: RunResult,
    settings: Settings,
    verbosity: Verbosity,
    *,
    to_stderr: bool = False,
    show_pending: bool = True,
) -> NoReturn:
    """Write the report files, print the main report, and exit with the run's status.

    Pass `to_stderr` when standard output carries a patch or a source. Without `show_pending`, the
    text report only counts the findings that the run would fix.
    """
    result.invocation = current_invocation()
    report_errors = _write_report_files(result, settings, verbosity)
    job_summary = os.environ.get("GITHUB_STEP_SUMMARY")
    if settings.format == "github" and job_summary:
        report_errors += _append_job_summary(Path(job_summary), result)

    if settings.format == "text":
        write_text(text_format.render_file_errors(result.errors + report_errors), to_stderr=True)
        write_text(text_format.render(result, verbosity, show_pending), to_stderr)
    else:  # these formats have the run's own errors in them
        write_text(text_format.render_file_errors(report_errors), to_stderr=True)
        write_utf8(reports.render(settings.format, result, verbosity), to_stderr)

    if report_errors:
        sys.exit(2)
    if settings.format == "lintrunner":
        # It takes any other status for a crash, and reads the failures from the messages.
        sys.exit(0)
    sys.exit(result.exit_status)


def _write_report_files(
    result: RunResult, settings: Settings, verbosity: Verbosity
) -> list[FileError]:
    """Write the files that `--report` asks for, and return an error for each that fails."""
    errors = []
    for format_name, path in settings.report:
        try:
            report = reports.render(format_name, result, verbosity)
            if format_name == "text":
                report = text_format.render_file_errors(result.errors) + report
            write_report(path, report)
        except OSError as error:
            errors.append(FileError(str(path), f"cannot write the report: {error.strerror}"))
    return errors


def _append_job_summary(path: Path, result: RunResult) -> list[FileError]:
    """Add the findings to the summary of a GitHub job, and return an error if that fails."""
    from migrate.reports.formats import markdown

    try:
        with path.open("ab") as file:
            room = _LARGEST_JOB_SUMMARY - file.tell()
            file.write(markdown.render(result, Verbosity.NORMAL, most_bytes=room).encode())
    except OSError as error:
        return [FileError(str(path), f"cannot write the job summary: {error.strerror}")]
    return []

"""The report for people: the warnings, the summary, the errors, and last what to type next."""

from collections.abc import Iterable, Iterator

from click import style

from migrate.core.finding import Level
from migrate.core.results import FileError, RunResult
from migrate.reports import Verbosity
from migrate.reports.findings import FileFinding, all_findings
from migrate.reports.text.errors import error_lines, warning_lines
from migrate.reports.text.places import finding_lines
from migrate.reports.text.summary import closing_lines, notice_lines, skipped_lines, summary_lines
from migrate.reports.text.verdict import cause_lines, verdict_lines
from migrate.reports.wording import escape_github_commands, join_lines, printable


def render(result: RunResult, verbosity: Verbosity, show_pending: bool = True) -> str:
    """Return the text report.

    Without `show_pending`, a finding that the run would fix is only counted, as a patch shows it.
    """
    findings = [finding for finding in all_findings(result) if not finding.diagnostic.fixed]
    if not show_pending:
        findings = [finding for finding in findings if not finding.is_fix_allowed]
    if result.extensions is not None:
        lines = _stable_report(result, verbosity)
    elif verbosity is Verbosity.QUIET:
        lines = _quiet_report(result, findings)
    else:
        lines = _full_report(result, findings, verbose=verbosity is Verbosity.VERBOSE)
    return escape_github_commands(join_lines(lines))


def render_file_errors(errors: Iterable[FileError]) -> str:
    """Return a line for each path that could not be done."""
    label = style("error", fg="red", bold=True)
    lines = [f"{label}: {printable(error.name)}: {printable(error.message)}" for error in errors]
    return join_lines(lines)


def _stable_report(result: RunResult, verbosity: Verbosity) -> Iterator[str]:
    """Yield the report of `migrate stable`, which goes by extension and not by finding."""
    from migrate.reports.text import readiness

    if verbosity is Verbosity.QUIET:
        yield from readiness.quiet_lines(result)
        return
    verbose = verbosity is Verbosity.VERBOSE
    yield from readiness.readiness_lines(result, verbose)
    yield from skipped_lines(result, verbose)
    yield from notice_lines(result)
    yield from readiness.next_step_lines(result)


def _quiet_report(result: RunResult, findings: list[FileFinding]) -> Iterator[str]:
    for finding in findings:
        if finding.fails_run:
            yield from finding_lines(finding)
    if result.verdict and not result.verdict.has_passed:
        yield from cause_lines(result, result.verdict, verbose=False)
        yield from verdict_lines(result, result.verdict, verbose=False)


def _full_report(result: RunResult, findings: list[FileFinding], verbose: bool) -> Iterator[str]:
    errors = []
    warnings = []
    for finding in findings:
        level = finding.diagnostic.level
        if level is Level.ERROR:
            errors.append(finding)
        elif level is Level.WARNING or finding.fails_run:  # other notes are only in the summary
            warnings.append(finding)
    yield from warning_lines(warnings, verbose)
    yield from summary_lines(result, verbose)
    yield from error_lines(errors, verbose)
    yield from closing_lines(result, verbose)

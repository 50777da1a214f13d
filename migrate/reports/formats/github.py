"""Annotations for GitHub Actions. It shows only ten of a level, so the job summary has the rest."""

from migrate.core.finding import Level
from migrate.core.results import RunResult
from migrate.project.project import Project
from migrate.reports import Verbosity
from migrate.reports.open_findings import (
    OpenFinding,
    describe_totals,
    file_errors,
    open_findings,
    repository_path,
)
from migrate.reports.text.requirements import Notice, requirement_notices
from migrate.reports.wording import join_lines, printable

_COMMAND_NAMES = {Level.ERROR: "error", Level.WARNING: "warning", Level.NOTE: "notice"}


def render(result: RunResult, verbosity: Verbosity) -> str:
    is_quiet = verbosity is Verbosity.QUIET
    lines = []
    for error in file_errors(result):
        properties = {"file": error.name, "title": "migrate"}
        lines.append(_workflow_command("error", properties, error.message))
    for finding in open_findings(result):
        if finding.fails_run or not is_quiet:
            lines.append(_annotate_finding(finding))
    if not is_quiet:
        lines += [_annotate_notice(notice) for notice in requirement_notices(result)]
    lines.append(f"migrate: {describe_totals(result)}")
    return join_lines(lines)


def _annotate_finding(finding: OpenFinding) -> str:
    diagnostic = finding.diagnostic
    properties = {
        "file": finding.path,
        "line": str(diagnostic.start.line),
        "endLine": str(diagnostic.end.line),
    }
    if diagnostic.start.line == diagnostic.end.line:  # GitHub drops the columns of a longer range
        properties["col"] = str(diagnostic.start.column)
        properties["endColumn"] = str(diagnostic.end.column)
    properties["title"] = diagnostic.rule
    return _workflow_command(_COMMAND_NAMES[diagnostic.level], properties, finding.message)


def _annotate_notice(notice: Notice) -> str:
    properties = {}
    if notice.bound.path:
        properties["file"] = repository_path(Project(), notice.bound.path)
    properties["title"] = "migrate"
    return _workflow_command("notice", properties, notice.sentence)


def _workflow_command(name: str, properties: dict[str, str], message: str) -> str:
    """Return a line such as `::error file=a.py,line=3::MESSAGE`."""
    pairs = [f"{key}={_escape_property(value)}" for key, value in properties.items()]
    return f"::{name} {','.join(pairs)}::{_escape_message(message)}"


def _escape_message(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _escape_property(text: str) -> str:
    return _escape_message(text).replace(":", "%3A").replace(",", "%2C")

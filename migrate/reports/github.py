"""Annotations for GitHub Actions. It shows only ten of a level, so the job summary has the rest."""

from migrate.core.finding import Level
from migrate.core.results import RunResult
from migrate.project.project import Project
from migrate.reports import requirements
from migrate.reports.names import printable
from migrate.reports.open_findings import Open, open_errors, open_findings, repository_path, totals

_COMMANDS = {Level.ERROR: "error", Level.WARNING: "warning", Level.NOTE: "notice"}


def render(result: RunResult, verbosity: int) -> str:
    lines = [
        _command("error", text, file=path, title="migrate") for path, text in open_errors(result)
    ]
    lines += [
        _annotation(found) for found in open_findings(result) if verbosity >= 0 or found.fails
    ]
    for bound, sentence in requirements.notices(result) if verbosity >= 0 else ():
        place = {"file": repository_path(Project(), bound.path)} if bound.path else {}
        lines.append(_command("notice", sentence, **place, title="migrate"))
    return "".join(f"{line}\n" for line in (*lines, f"migrate: {totals(result)}"))


def _annotation(found: Open) -> str:
    diagnostic = found.diagnostic
    place = {"line": diagnostic.start.line, "endLine": diagnostic.end.line}
    if diagnostic.start.line == diagnostic.end.line:  # GitHub drops the columns of a longer range
        place |= {"col": diagnostic.start.column, "endColumn": diagnostic.end.column}
    return _command(
        _COMMANDS[diagnostic.level], found.message, file=found.path, **place, title=diagnostic.rule
    )


def _command(name: str, message: str, **properties: object) -> str:
    pairs = (
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::{name} {','.join(pairs)}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))

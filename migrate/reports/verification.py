"""The report of `migrate verify`."""

import json
from collections.abc import Iterator

from click import style

from migrate.core.checks import Check, Status, Verification
from migrate.reports.wording import join_lines, printable

JSON_VERSION = 1
_COLOURS = {Status.PASSED: "green", Status.FAILED: "red", Status.NOT_RUN: "yellow"}
_SHOWN_PROBLEMS = 3
_LONGEST_LINE = 240  # a compiler can put pages on one line


def render(format_name: str, result: Verification, verbose: bool) -> str:
    if format_name == "json":
        return _as_json(result)
    lines = [f"torch {result.torch}, from {printable(result.python)}"]
    for check in result.checks:
        lines.extend(_check_lines(check, verbose))
    counts = ", ".join(f"{result.count(status)} {status}" for status in Status)
    lines.append(style(f"Checks: {counts}.", bold=True))
    return join_lines(lines)


def _check_lines(check: Check, verbose: bool) -> Iterator[str]:
    """Yield a check's name and status, and below that its first few problems."""
    heading = f"{check.name}: {style(check.status, fg=_COLOURS[check.status])}"
    if check.detail:
        heading += f" ({_shortened(check.detail, verbose)})"
    yield heading

    shown = check.problems if verbose else check.problems[:_SHOWN_PROBLEMS]
    for problem in shown:
        yield f"  {_shortened(problem, verbose)}"
    if len(shown) < len(check.problems):
        yield f"  and {len(check.problems) - len(shown):,} more (-v)"


def _shortened(text: str, verbose: bool) -> str:
    if len(text) > _LONGEST_LINE and not verbose:
        text = f"{text[:_LONGEST_LINE]}..."
    return printable(text)


def _as_json(result: Verification) -> str:
    checks = [
        {
            "name": check.name,
            "status": check.status,
            "detail": check.detail,
            "problems": check.problems,
        }
        for check in result.checks
    ]
    document = {
        "version": JSON_VERSION,
        "torch": result.torch,
        "python": result.python,
        "checks": checks,
        "summary": {status.name.lower(): result.count(status) for status in Status},
    }
    return json.dumps(document, indent=2) + "\n"

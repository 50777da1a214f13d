"""The report of `migrate verify`."""

import json
from collections.abc import Iterator

from click import style

from migrate.core.checks import Check, Status, Verification
from migrate.reports.names import printable

VERSION = 1
_COLOURS = {Status.PASSED: "green", Status.FAILED: "red", Status.NOT_RUN: "yellow"}
_SHOWN_PROBLEMS = 3
_LONGEST = 240  # a compiler can put pages on one line


def render(format_name: str, result: Verification, verbose: bool) -> str:
    if format_name == "json":
        return _json(result)
    lines = [f"torch {result.torch}, from {printable(result.python)}"]
    lines += [line for check in result.checks for line in _lines(check, verbose)]
    counts = ", ".join(f"{result.count(status)} {status}" for status in Status)
    return "".join(f"{line}\n" for line in (*lines, style(f"Checks: {counts}.", bold=True)))


def _lines(check: Check, verbose: bool) -> Iterator[str]:
    def shortened(text: str) -> str:
        is_long = len(text) > _LONGEST and not verbose
        return printable(f"{text[:_LONGEST]}..." if is_long else text)

    detail = f" ({shortened(check.detail)})" if check.detail else ""
    yield f"{check.name}: {style(check.status, fg=_COLOURS[check.status])}{detail}"
    shown = check.problems if verbose else check.problems[:_SHOWN_PROBLEMS]
    yield from (f"  {shortened(problem)}" for problem in shown)
    if len(shown) < len(check.problems):
        yield f"  and {len(check.problems) - len(shown):,} more (-v)"


def _json(result: Verification) -> str:
    document = {
        "version": VERSION,
        "torch": result.torch,
        "python": result.python,
        "checks": [
            {
                "name": check.name,
                "status": check.status,
                "detail": check.detail,
                "problems": check.problems,
            }
            for check in result.checks
        ],
        "summary": {status.name.lower(): result.count(status) for status in Status},
    }
    return json.dumps(document, indent=2) + "\n"

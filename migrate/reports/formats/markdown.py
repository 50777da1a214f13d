"""A table for a pull request or a job summary."""

import math
import re

from migrate.core.results import RunResult
from migrate.reports import Verbosity
from migrate.reports.open_findings import describe_totals, file_errors, open_findings
from migrate.reports.wording import join_lines, printable

_BYTES_AROUND_THE_ROWS = 1000  # kept free for the heading and the last line
_SPECIAL_CHARACTER = re.compile(
    r"""
    [\\`*\[\]<>&|~$@#]
    # An underscore inside a word is plain, and names here have many. So escape only one that
    | (?<![^\W_])_  # follows no letter or digit,
    | _(?![^\W_])   # or is followed by none.
    """,
    re.VERBOSE,
)


def render(result: RunResult, verbosity: Verbosity, most_bytes: float = math.inf) -> str:
    """Return the table, without the last rows if they would make it larger than `most_bytes`."""
    rows = [_row("error", error.name, "", error.message) for error in file_errors(result)]
    for finding in open_findings(result):
        diagnostic = finding.diagnostic
        place = f"{finding.path}:{diagnostic.start.line}"
        rows.append(_row(str(diagnostic.level), place, diagnostic.rule, finding.message))
    shown = _rows_that_fit(rows, most_bytes - _BYTES_AROUND_THE_ROWS)

    lines = ["### migrate", "", f"{describe_totals(result)}."]
    if shown:
        lines += ["", "| Level | Place | Rule | Finding |", "|---|---|---|---|", *shown]
    if len(shown) < len(rows):
        lines += ["", f"{len(rows) - len(shown):,} more did not fit."]
    return join_lines(lines)


def _rows_that_fit(rows: list[str], most_bytes: float) -> list[str]:
    size = 0
    for index, row in enumerate(rows):
        size += len(row.encode()) + len("\n")
        if size >= most_bytes:
            return rows[:index]
    return rows


def _row(level: str, place: str, rule: str, message: str) -> str:
    # In a code element, a path is never taken for a link or a mention.
    return f"| {level} | <code>{_escape(place)}</code> | {rule} | {_escape(message)} |"


def _escape(text: str) -> str:
    """Write each character that Markdown would act on as a number, such as `&#124;` for `|`."""
    return _SPECIAL_CHARACTER.sub(lambda match: f"&#{ord(match[0])};", printable(text))

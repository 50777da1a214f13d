"""A table for a pull request or a job summary."""

import re
from itertools import accumulate, takewhile

from migrate.core.results import RunResult
from migrate.reports.names import printable
from migrate.reports.open_findings import open_errors, open_findings, totals

_ROOM_FOR_THE_REST = 1000


def render(result: RunResult, verbosity: int, most_bytes: float = float("inf")) -> str:
    rows = [_row("error", path, "", text) for path, text in open_errors(result)]
    for found in open_findings(result):
        diagnostic = found.diagnostic
        rows.append(
            _row(
                str(diagnostic.level),
                f"{found.path}:{diagnostic.start.line}",
                diagnostic.rule,
                found.message,
            )
        )
    sizes = accumulate(len(row.encode()) + 1 for row in rows)
    shown = sum(1 for _ in takewhile(lambda size: size < most_bytes - _ROOM_FOR_THE_REST, sizes))
    lines = ["### migrate", "", f"{totals(result)}."]
    if shown:
        lines += ["", "| Level | Place | Rule | Finding |", "|---|---|---|---|", *rows[:shown]]
    if shown < len(rows):
        lines += ["", f"{len(rows) - shown:,} more did not fit."]
    return "".join(f"{line}\n" for line in lines)


def _row(level: str, place: str, rule: str, message: str) -> str:
    return f"| {level} | {_code(place)} | {rule} | {_text(message)} |"


def _code(text: str) -> str:
    """In a code element, so that a path is never taken for a link or a mention."""
    return f"<code>{_text(text)}</code>"


def _text(text: str) -> str:
    # An underscore inside a word is plain, and names here have many.
    special = r"[\\`*\[\]<>&|~$@#]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, lambda match: f"&#{ord(match[0])};", printable(text))

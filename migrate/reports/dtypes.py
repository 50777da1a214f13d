"""The report of `migrate dtypes`."""

import json

from migrate.core.results import Dispatch, RunResult
from migrate.reports.names import counted, inert, portable, printable

VERSION = 1


def render(format_name: str, result: RunResult, missing: frozenset[str]) -> str:
    """With `missing`, only the dispatches that lack one of those dtypes, or may."""
    found = [
        (file.name, each) for file in result.files if file.survey for each in file.survey.dispatches
    ]
    shown = [(name, each) for name, each in found if not missing or not missing <= {*each.dtypes}]
    if format_name == "json":
        return _json(result, shown)
    rows = [("PLACE", "FUNCTION", "NAME", "DTYPES")] * bool(shown) + [
        (f"{name}:{each.line}", each.function or "-", each.label or "-", _dtypes(each))
        for name, each in shown
    ]
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(len(row[column]) for row in cells) for column in range(3) if cells]
    lines = ["  ".join([*map(str.ljust, row, widths), row[-1]]) for row in cells]
    total = counted(len(found), "dispatch")
    lines.append(
        f"{len(shown):,} of {total} lack {' or '.join(sorted(missing))}."
        if missing
        else f"{total}."
    )
    if any(each.unresolved for _, each in shown):
        lines.append("A dtype marked ? is not known without compiling.")
    return inert("".join(f"{line}\n" for line in lines))


def _dtypes(dispatch: Dispatch) -> str:
    return " ".join([*dispatch.dtypes, *(f"{each}?" for each in dispatch.unresolved)])


def _json(result: RunResult, shown: list[tuple[str, Dispatch]]) -> str:
    dispatches = [
        {
            "path": portable(name),
            "line": each.line,
            "function": each.function or None,
            "name": each.label or None,
            "macro": each.macro,
            "dtypes": each.dtypes,
            "unresolved": each.unresolved,
        }
        for name, each in shown
    ]
    errors = [{"path": portable(name), "message": text} for name, text in result.errors]
    return (
        json.dumps({"version": VERSION, "dispatches": dispatches, "errors": errors}, indent=2)
        + "\n"
    )

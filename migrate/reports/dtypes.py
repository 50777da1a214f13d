"""The report of `migrate dtypes`.

A dispatch is one call of a macro such as `AT_DISPATCH_V2`. An index dispatch picks the type of a
tensor of indices, so it is never said to lack a dtype. A dtype is unresolved if only a compiler
could tell it, as with a template parameter.
"""

import json
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.results import Dispatch, RunResult
from migrate.reports.formats.json import errors_as_json
from migrate.reports.wording import (
    counted,
    escape_github_commands,
    join_lines,
    portable_path,
    printable,
)

JSON_VERSION = 1
_HEADINGS = ("PLACE", "FUNCTION", "NAME", "DTYPES")


class _Row(NamedTuple):
    file_name: str
    dispatch: Dispatch


def render(format_name: str, result: RunResult, missing: frozenset[str]) -> str:
    """List every dispatch or, given `missing`, those that may lack one of these dtypes."""
    rows = _all_rows(result)
    shown = rows
    if missing:
        shown = [row for row in rows if _may_lack(row.dispatch, missing)]
    if format_name == "json":
        return _as_json(result, shown)

    lines = _table(shown)
    if missing:
        lines.extend(_count_lacking([row.dispatch for row in rows], missing))
    else:
        lines.append(f"{counted(len(rows), 'dispatch')}.")
    if any(row.dispatch.unresolved for row in shown):
        lines.append("A dtype marked ? is not known without compiling.")
    return escape_github_commands(join_lines(lines))


def _all_rows(result: RunResult) -> list[_Row]:
    rows = []
    for file in result.files:
        if file.survey:
            rows += [_Row(file.name, dispatch) for dispatch in file.survey.dispatches]
    return rows


def _may_lack(dispatch: Dispatch, dtypes: frozenset[str]) -> bool:
    return not dispatch.is_index and not dtypes.issubset(dispatch.dtypes)


def _certainly_lacks(dispatch: Dispatch, dtypes: frozenset[str]) -> bool:
    if dispatch.is_index or dispatch.is_open:  # an open one has something that may be any dtype
        return False
    return not dtypes.issubset(dispatch.dtypes + dispatch.unresolved)


def _table(rows: list[_Row]) -> list[str]:
    """Return the lines of a table in aligned columns, or none if there is no row."""
    if not rows:
        return []
    table = [_HEADINGS, *(_cells(row) for row in rows)]
    place_width = max(len(cells[0]) for cells in table)
    function_width = max(len(cells[1]) for cells in table)
    name_width = max(len(cells[2]) for cells in table)
    return [
        f"{place:{place_width}}  {function:{function_width}}  {name:{name_width}}  {dtypes}"
        for place, function, name, dtypes in table
    ]


def _cells(row: _Row) -> tuple[str, ...]:
    dispatch = row.dispatch
    unresolved = [f"{name}?" for name in dispatch.unresolved]
    return (
        printable(f"{row.file_name}:{dispatch.line}"),
        printable(dispatch.function or "-"),
        printable(dispatch.label or "-"),
        printable(" ".join([*dispatch.dtypes, *unresolved])),
    )


def _count_lacking(dispatches: list[Dispatch], missing: frozenset[str]) -> Iterator[str]:
    """Yield the closing lines, such as `2 of 4 dispatches lack Half, and 1 more may.`"""
    index_count = sum(dispatch.is_index for dispatch in dispatches)
    certain_count = sum(_certainly_lacks(dispatch, missing) for dispatch in dispatches)
    possible_count = sum(_may_lack(dispatch, missing) for dispatch in dispatches)

    total = counted(len(dispatches) - index_count, "dispatch")
    verb = "lacks" if certain_count == 1 else "lack"
    sentence = f"{certain_count:,} of {total} {verb} {' or '.join(sorted(missing))}"
    if possible_count > certain_count:
        sentence += f", and {possible_count - certain_count:,} more may"
    yield f"{sentence}."
    if index_count:
        yield f"That leaves out {counted(index_count, 'index dispatch')}."


def _as_json(result: RunResult, rows: list[_Row]) -> str:
    dispatches = [
        {
            "path": portable_path(file_name),
            "line": dispatch.line,
            "function": dispatch.function or None,
            "name": dispatch.label or None,
            "macro": dispatch.macro,
            "dtypes": dispatch.dtypes,
            "unresolved": dispatch.unresolved,
            "is_index": dispatch.is_index,
        }
        for file_name, dispatch in rows
    ]
    document = {"version": JSON_VERSION, "dispatches": dispatches, "errors": errors_as_json(result)}
    return json.dumps(document, indent=2) + "\n"

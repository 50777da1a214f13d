"""Messages for lintrunner, PyTorch's own runner: one JSON object to a line."""

import json
import os
from collections.abc import Iterator

from migrate.core.finding import Level
from migrate.core.results import FileResult, RunResult
from migrate.reports.messages import full_message
from migrate.reports.names import encodable

CODE = "MIGRATE"
_SEVERITIES = {Level.ERROR: "error", Level.WARNING: "warning", Level.NOTE: "advice"}


def render(result: RunResult, verbosity: int) -> str:
    messages: list[dict[str, object]] = [
        {
            "path": os.path.abspath(name),
            "name": "file-error",
            "severity": "error",
            "description": text,
        }
        for name, text in result.errors
    ]
    messages += [each for file in result.files for each in _messages(file)]
    return "".join(json.dumps({"code": CODE, **_valid(each)}) + "\n" for each in messages)


def _messages(file: FileResult) -> Iterator[dict[str, object]]:
    """Only what fails the run, since for lintrunner even advice does."""
    patch, is_sent = _patch(file), False
    for each in file.diagnostics:
        if each.fixed or each.level < file.fail_on:
            continue
        message: dict[str, object] = {
            "path": str(file.path),
            "line": each.start.line,
            "char": each.start.column,
            "name": each.rule,
            "severity": _SEVERITIES[each.level],
            "description": full_message(each),
        }
        if not (each.applicable and patch):
            yield message
        elif not is_sent:
            # One patch fixes them all. A second would make `lintrunner -a` fail, and so would a
            # message without one.
            yield message | patch
            is_sent = True


def _patch(file: FileResult) -> dict[str, object]:
    try:
        before, after = (each.decode() for each in file.change or ())
    except ValueError:  # no change, or not UTF-8, which is all that lintrunner can patch
        return {}
    return {"original": before, "replacement": after}


def _valid(message: dict[str, object]) -> dict[str, object]:
    return {
        key: encodable(value) if isinstance(value, str) else value for key, value in message.items()
    }

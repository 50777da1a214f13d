"""Messages for lintrunner, PyTorch's own runner: one JSON object to a line."""

import json
import os
from collections.abc import Iterator

from migrate.core.finding import Level
from migrate.core.results import Diagnostic, FileResult, RunResult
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
    messages += [message for file in result.files for message in _messages(file)]
    return "".join(json.dumps({"code": CODE, **_valid(message)}) + "\n" for message in messages)


def _messages(file: FileResult) -> Iterator[dict[str, object]]:
    """Only what fails the run, since for lintrunner even advice does."""
    failing = [
        found for found in file.diagnostics if not found.fixed and found.level >= file.fail_on
    ]
    patch = _patch(file)
    if patch and (fixable := [found for found in failing if found.applicable]):
        # One message has the patch for them all. A second patch would make `lintrunner -a` fail,
        # and so would a message without one.
        lines = (
            f"line {found.start.line}: {full_message(found)} [{found.rule}]" for found in fixable
        )
        worst = max(fixable, key=lambda found: found.level)
        yield _message(file, worst) | patch | {"description": "\n".join(lines)}
    yield from (_message(file, found) for found in failing if not (patch and found.applicable))


def _message(file: FileResult, diagnostic: Diagnostic) -> dict[str, object]:
    return {
        "path": str(file.path),
        "line": diagnostic.start.line,
        "char": diagnostic.start.column,
        "name": diagnostic.rule,
        "severity": _SEVERITIES[diagnostic.level],
        "description": full_message(diagnostic),
    }


def _patch(file: FileResult) -> dict[str, object]:
    try:
        before, after = (text.decode() for text in file.change or ())
    except ValueError:  # no change, or not UTF-8, which is all that lintrunner can patch
        return {}
    return {"original": before, "replacement": after}


def _valid(message: dict[str, object]) -> dict[str, object]:
    return {
        key: encodable(value) if isinstance(value, str) else value for key, value in message.items()
    }

"""Messages for lintrunner, PyTorch's own runner: one JSON object to a line."""

import json
import os
from collections.abc import Iterator

from migrate.core.finding import Level
from migrate.core.results import Diagnostic, FileError, FileResult, RunResult
from migrate.reports import Verbosity
from migrate.reports.wording import escape_surrogates, full_message, join_lines

Message = dict[str, object]

_LINTER_CODE = "MIGRATE"
_SEVERITIES = {Level.ERROR: "error", Level.WARNING: "warning", Level.NOTE: "advice"}


def render(result: RunResult, verbosity: Verbosity) -> str:
    messages = [_error_message(error) for error in result.errors]
    for file in result.files:
        messages.extend(_file_messages(file))
    return join_lines(_as_json(message) for message in messages)


def _file_messages(file: FileResult) -> Iterator[Message]:
    """Yield only the findings that fail the run, since for lintrunner even advice does."""
    patch = _patch_fields(file)
    patched = []
    others = []
    for diagnostic in file.diagnostics:
        if diagnostic.fixed or diagnostic.level < file.fail_on:
            continue
        is_fixed_by_patch = bool(patch) and diagnostic.applicable
        if is_fixed_by_patch:
            patched.append(diagnostic)
        else:
            others.append(diagnostic)

    # One message stands for all that the patch fixes. A second patch would make `lintrunner -a`
    # fail, and so would a message without one.
    if patched:
        yield _combined_message(file, patched) | patch
    for diagnostic in others:
        yield _finding_message(file, diagnostic)


def _error_message(error: FileError) -> Message:
    return {
        "path": os.path.abspath(error.name),
        "name": "file-error",
        "severity": "error",
        "description": error.message,
    }


def _finding_message(file: FileResult, diagnostic: Diagnostic) -> Message:
    return {
        "path": str(file.path),
        "line": diagnostic.start.line,
        "char": diagnostic.start.column,
        "name": diagnostic.rule,
        "severity": _SEVERITIES[diagnostic.level],
        "description": full_message(diagnostic),
    }


def _combined_message(file: FileResult, diagnostics: list[Diagnostic]) -> Message:
    """Return one message, at the most severe of these findings, that describes them all."""
    worst = max(diagnostics, key=lambda diagnostic: diagnostic.level)
    message = _finding_message(file, worst)
    message["description"] = "\n".join(
        f"line {diagnostic.start.line}: {full_message(diagnostic)} [{diagnostic.rule}]"
        for diagnostic in diagnostics
    )
    return message


def _patch_fields(file: FileResult) -> Message:
    """Return the file's old and new text, or nothing if lintrunner has nothing to patch."""
    if file.change is None:
        return {}
    old, new = file.change
    try:
        return {"original": old.decode(), "replacement": new.decode()}
    except UnicodeDecodeError:  # lintrunner can patch only UTF-8
        return {}


def _as_json(message: Message) -> str:
    fields: Message = {"code": _LINTER_CODE}
    for key, value in message.items():
        if isinstance(value, str):
            value = escape_surrogates(value)
        fields[key] = value
    return json.dumps(fields)

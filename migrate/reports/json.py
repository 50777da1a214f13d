"""One JSON object. Keys may be added in later releases; none is taken away."""

import json

from migrate.core.results import Diagnostic, FileResult, RunResult
from migrate.core.version import ANY_TORCH
from migrate.reports import requirements
from migrate.reports.messages import full_message
from migrate.reports.names import portable, short_path

VERSION = 1


def render(result: RunResult, verbosity: int) -> str:
    findings = [_finding(file, found) for file, found in result.diagnostics()]
    fixed = sum(found.fixed for _, found in result.diagnostics())
    document = {
        "version": VERSION,
        "findings": findings,
        "errors": [{"path": portable(name), "message": text} for name, text in result.errors],
        "notices": [
            {"path": portable(file.name), "message": file.notice}
            for file in result.files
            if file.notice
        ]
        + [
            {"path": portable(short_path(bound.path)) if bound.path else "", "message": sentence}
            for bound, sentence in requirements.notices(result)
        ],
        "skipped": [
            {"path": portable(skipped.name), "reason": skipped.kind} for skipped in result.skipped
        ],
        "summary": {
            "files": sum(not file.is_declaration for file in result.files),
            "changed": len(result.changed),
            "fixed": fixed,
            "left": len(findings) - fixed,
            "baselined": sum(len(file.baselined) for file in result.files),
        },
    }
    if result.verified_with:
        proof = result.proof
        document["verified"] = {
            "torch": result.verified_with,
            "proved": proof.proved,
            "repairs": proof.repairs,
            "unproved": proof.unproved,
        }
    members = (f"  {json.dumps(key)}: {_in_rows(value)}" for key, value in document.items())
    return "{\n" + ",\n".join(members) + "\n}\n"


def _in_rows(value: object) -> str:
    """One item to a line. With `indent`, `json` would fall back to its slow encoder."""
    if not value or not isinstance(value, list):
        return json.dumps(value)
    return "[\n" + ",\n".join(f"    {json.dumps(item)}" for item in value) + "\n  ]"


def _finding(file: FileResult, diagnostic: Diagnostic) -> dict[str, object]:
    finding: dict[str, object] = {
        "path": portable(file.name),
        "line": diagnostic.start.line,
        "column": diagnostic.start.column,
        "end_line": diagnostic.end.line,
        "end_column": diagnostic.end.column,
        "rule": diagnostic.rule,
        "level": str(diagnostic.level),
        "message": full_message(diagnostic),
        "fix": diagnostic.safety,
        "fixed": diagnostic.fixed,
        "needs_torch": str(diagnostic.needs) if diagnostic.needs not in (None, ANY_TORCH) else None,
        "held_back": diagnostic.held_by is not None,
    }
    if diagnostic.excerpt.cell:
        finding |= {"cell": diagnostic.excerpt.cell, "cell_line": diagnostic.excerpt.start.line}
    return finding

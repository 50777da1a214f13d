"""One JSON object. Keys may be added in later releases; none is taken away."""

import json

from migrate.core.readiness import Place, Readiness
from migrate.core.results import Diagnostic, FileResult, RunResult
from migrate.core.verdict import Cause, Verdict
from migrate.core.version import ANY_TORCH
from migrate.reports import Verbosity
from migrate.reports.text.requirements import requirement_notices
from migrate.reports.wording import full_message, portable_path, short_path

JSON_VERSION = 1


def render(result: RunResult, verbosity: Verbosity) -> str:
    findings = [_finding_as_json(file, diagnostic) for file, diagnostic in result.diagnostics()]
    fixed_count = sum(diagnostic.fixed for _, diagnostic in result.diagnostics())
    skipped = [{"path": portable_path(path.name), "reason": path.kind} for path in result.skipped]
    document = {
        "version": JSON_VERSION,
        "findings": findings,
        "errors": errors_as_json(result),
        "notices": _notices_as_json(result),
        "skipped": skipped,
        "summary": {
            "files": sum(not file.is_declaration for file in result.files),
            "changed": len(result.changed),
            "fixed": fixed_count,
            "left": len(findings) - fixed_count,
            "baselined": sum(len(file.baselined) for file in result.files),
        },
    }
    if result.verified_with and result.extensions is None:
        proof = result.proof
        document["verified"] = {
            "torch": result.verified_with,
            "proved": proof.proved,
            "repairs": proof.repairs,
            "unproved": proof.unproved,
        }
    if result.verdict:
        document["run"] = _verdict_as_json(result.verdict)
    if result.extensions is not None:
        document["extensions"] = [_extension_as_json(extension) for extension in result.extensions]
    return _dump_in_rows(document)


def errors_as_json(result: RunResult) -> list[dict[str, str]]:
    """List the paths that could not be done, as every JSON report does."""
    return [{"path": portable_path(name), "message": message} for name, message in result.errors]


def _notices_as_json(result: RunResult) -> list[dict[str, str]]:
    notices = []
    for file in result.files:
        if file.notice:
            notices.append({"path": portable_path(file.name), "message": file.notice})
    for notice in requirement_notices(result):
        path = ""  # for a bound from the command line
        if notice.bound.path:
            path = portable_path(short_path(notice.bound.path))
        notices.append({"path": path, "message": notice.sentence})
    return notices


def _finding_as_json(file: FileResult, diagnostic: Diagnostic) -> dict[str, object]:
    needs_torch = None
    if diagnostic.needs not in (None, ANY_TORCH):
        needs_torch = str(diagnostic.needs)
    finding: dict[str, object] = {
        "path": portable_path(file.name),
        "line": diagnostic.start.line,
        "column": diagnostic.start.column,
        "end_line": diagnostic.end.line,
        "end_column": diagnostic.end.column,
        "rule": diagnostic.rule,
        "level": str(diagnostic.level),
        "message": full_message(diagnostic),
        "fix": diagnostic.safety,
        "fixed": diagnostic.fixed,
        "needs_torch": needs_torch,
        "held_back": diagnostic.held_by is not None,
    }
    if diagnostic.excerpt.cell:
        finding["cell"] = diagnostic.excerpt.cell
        finding["cell_line"] = diagnostic.excerpt.start.line
    return finding


def _verdict_as_json(verdict: Verdict) -> dict[str, object]:
    return {
        "command": verdict.command,
        "passed": verdict.has_passed,
        "status": verdict.status,
        "rounds": verdict.rounds,
        "torch": str(verdict.torch) if verdict.torch else None,
        "log": str(verdict.log),
        "failures": [_cause_as_json(cause) for cause in verdict.causes],
    }


def _cause_as_json(cause: Cause) -> dict[str, object]:
    return {
        "path": portable_path(short_path(cause.place.path)),
        "line": cause.place.line,
        "package": cause.place.package or None,
        "kind": cause.kind,
        "message": cause.message,
        "from_torch": cause.is_of_torch,
        "explanation": cause.explanation or None,
        "tests": list(cause.tests),
    }


def _extension_as_json(extension: Readiness) -> dict[str, object]:
    return {
        "name": extension.name,
        "state": extension.state.value,
        "builds": [_place_as_json(build, "name") for build in extension.builds],
        "target_torch": extension.target and str(extension.target),
        "oldest_torch": extension.oldest and str(extension.oldest),
        "limits": [_place_as_json(limit, "message") for limit in extension.limits],
        "rewrites": dict(extension.rewrites),
        "blockers": [_place_as_json(blocker, "message") for blocker in extension.blockers],
        "verified": extension.is_proved,
    }


def _place_as_json(place: Place, key_for_message: str) -> dict[str, object]:
    path = portable_path(place.name)
    return {
        "path": path,
        "line": place.line,
        "column": place.column,
        key_for_message: place.message,
    }


def _dump_in_rows(document: dict[str, object]) -> str:
    """Write each key, and each item of a list, on a line of its own.

    With `indent`, the `json` module would fall back to its slow encoder.
    """
    members = []
    for key, value in document.items():
        if isinstance(value, list) and value:
            rows = ",\n".join(f"    {json.dumps(item)}" for item in value)
            members.append(f"  {json.dumps(key)}: [\n{rows}\n  ]")
        else:
            members.append(f"  {json.dumps(key)}: {json.dumps(value)}")
    return "{\n" + ",\n".join(members) + "\n}\n"

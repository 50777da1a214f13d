"""SARIF 2.1.0, within the limits of GitHub code scanning."""

import json
import os
from urllib.parse import quote

from migrate import __version__
from migrate.core.catalogue import Rule, rules
from migrate.core.results import RunResult
from migrate.reports import Verbosity
from migrate.reports.explanation import rule_as_markdown, rule_as_text
from migrate.reports.open_findings import OpenFinding, file_errors, open_findings

MOST_RESULTS = 5_000  # GitHub accepts more, but then picks this many of them itself
_LONGEST_DESCRIPTION = 1024
_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# In a SARIF message, brackets make links and braces make placeholders.
_MESSAGE_ESCAPES = str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def render(result: RunResult, verbosity: Verbosity) -> str:
    findings = open_findings(result)
    rule_names = list(rules())
    driver = {
        "name": "migrate",
        "version": __version__,
        "rules": [_rule_object(rule) for rule in rules().values()],
    }
    invocation = {
        # GitHub drops every result of a run that failed, so one bad file must not make it so.
        "executionSuccessful": bool(result.files) or not result.errors,
        "toolExecutionNotifications": _notifications(result, len(findings)),
    }
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": [_result_object(finding, rule_names) for finding in findings[:MOST_RESULTS]],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _notifications(result: RunResult, finding_count: int) -> list[dict[str, object]]:
    """Report the paths that could not be done, and the findings that there is no room for."""
    notifications: list[dict[str, object]] = []
    for error in file_errors(result):
        message = _message_object(error.message)
        location = _location_object(error.name)
        notifications.append({"level": "error", "message": message, "locations": [location]})
    dropped_count = finding_count - MOST_RESULTS
    if dropped_count > 0:
        text = f"{dropped_count} less severe results were left out, as GitHub keeps {MOST_RESULTS}."
        notifications.append({"level": "warning", "message": _message_object(text)})
    return notifications


def _rule_object(rule: Rule) -> dict[str, object]:
    explanation_on_one_line = " ".join(rule.text.explanation.split())
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.text.summary},
        "fullDescription": {"text": explanation_on_one_line[:_LONGEST_DESCRIPTION]},
        "help": {"text": rule_as_text(rule), "markdown": rule_as_markdown(rule)},
    }


def _result_object(finding: OpenFinding, rule_names: list[str]) -> dict[str, object]:
    diagnostic = finding.diagnostic
    region = {
        "startLine": diagnostic.start.line,
        "startColumn": diagnostic.start.column,
        "endLine": diagnostic.end.line,
        "endColumn": diagnostic.end.column,
    }
    # It has no fingerprint: the upload action computes its own, and warns about any that differs.
    return {
        "ruleId": diagnostic.rule,
        "ruleIndex": rule_names.index(diagnostic.rule),
        "level": str(diagnostic.level),
        "message": _message_object(finding.message),
        "locations": [_location_object(finding.path, region)],
    }


def _location_object(path: str, region: dict[str, int] | None = None) -> dict[str, object]:
    """Describe a region of a file or, without one, the whole file."""
    location: dict[str, object] = {"artifactLocation": {"uri": quote(os.fsencode(path))}}
    if region:
        location["region"] = region
    return {"physicalLocation": location}


def _message_object(text: str) -> dict[str, str]:
    return {"text": text.translate(_MESSAGE_ESCAPES)}

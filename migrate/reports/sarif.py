"""SARIF 2.1.0, within the limits of GitHub code scanning."""

import json
import os
from urllib.parse import quote

from migrate import __version__
from migrate.core.catalogue import Rule, rules
from migrate.core.results import RunResult
from migrate.reports.explanation import as_markdown, as_text
from migrate.reports.open_findings import Open, open_errors, open_findings

MOST_RESULTS = 5_000  # GitHub accepts more, but then picks this many of them itself
_LONGEST_DESCRIPTION = 1024


def render(result: RunResult, verbosity: int) -> str:
    findings, names = open_findings(result), list(rules())
    notifications: list[dict[str, object]] = [
        {"level": "error", "message": _message(text), "locations": [_location(path)]}
        for path, text in open_errors(result)
    ]
    if (dropped := len(findings) - MOST_RESULTS) > 0:
        text = f"{dropped} less severe results were left out, as GitHub keeps {MOST_RESULTS}."
        notifications.append({"level": "warning", "message": _message(text)})
    driver = {"name": "migrate", "version": __version__, "rules": [*map(_rule, rules().values())]}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "invocations": [
            {"executionSuccessful": not result.errors, "toolExecutionNotifications": notifications}
        ],
        # No fingerprints: the upload action computes its own, and warns about any that differ.
        "results": [_result(found, names) for found in findings[:MOST_RESULTS]],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _rule(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.text.summary},
        "fullDescription": {"text": " ".join(rule.text.explanation.split())[:_LONGEST_DESCRIPTION]},
        "help": {"text": as_text(rule), "markdown": as_markdown(rule)},
    }


def _result(found: Open, rule_names: list[str]) -> dict[str, object]:
    diagnostic = found.diagnostic
    region = {
        "startLine": diagnostic.start.line,
        "startColumn": diagnostic.start.column,
        "endLine": diagnostic.end.line,
        "endColumn": diagnostic.end.column,
    }
    return {
        "ruleId": diagnostic.rule,
        "ruleIndex": rule_names.index(diagnostic.rule),
        "level": str(diagnostic.level),
        "message": _message(found.message),
        "locations": [_location(found.path, region=region)],
    }


def _location(path: str, **more: object) -> dict[str, object]:
    return {"physicalLocation": {"artifactLocation": {"uri": quote(os.fsencode(path))}, **more}}


def _message(text: str) -> dict[str, str]:
    """In a SARIF message, brackets make links and braces make placeholders."""
    escapes = {"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": "".join(escapes.get(char, char) for char in text)}

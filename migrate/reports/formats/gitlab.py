"""GitLab's Code Quality report."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.finding import Level
from migrate.core.results import RunResult
from migrate.reports import Verbosity
from migrate.reports.open_findings import file_errors, open_findings
from migrate.reports.wording import escape_surrogates

_SEVERITIES = {Level.ERROR: "critical", Level.WARNING: "minor", Level.NOTE: "info"}


class _Issue(NamedTuple):
    rule: str
    severity: str
    path: str
    line: int
    description: str
    code: str  # the text that the finding is about


def render(result: RunResult, verbosity: Verbosity) -> str:
    occurrences: Counter[tuple[str, str, str]] = Counter()
    items = []
    for issue in _issues(result):
        # GitLab takes a changed fingerprint for a new finding, so it has no line number. And it
        # merges equal ones, so repeats of the same code are numbered.
        identity = (issue.rule, issue.path, issue.code)
        occurrences[identity] += 1
        numbered = ascii((*identity, occurrences[identity]))
        item = {
            "description": escape_surrogates(issue.description),
            "check_name": issue.rule,
            "fingerprint": hashlib.sha256(numbered.encode()).hexdigest(),
            "severity": issue.severity,
            "location": {"path": escape_surrogates(issue.path), "lines": {"begin": issue.line}},
        }
        items.append(item)
    return json.dumps(items, indent=1) + "\n"


def _issues(result: RunResult) -> Iterator[_Issue]:
    """Yield the paths that could not be done, and then the findings that are not fixed."""
    for error in file_errors(result):
        yield _Issue(
            rule="file-error",
            severity="blocker",
            path=error.name,
            line=1,
            description=error.message,
            code="",
        )
    for finding in open_findings(result):
        diagnostic = finding.diagnostic
        yield _Issue(
            rule=diagnostic.rule,
            severity=_SEVERITIES[diagnostic.level],
            path=finding.path,
            line=diagnostic.start.line,
            description=finding.message,
            code=diagnostic.fingerprint.code,
        )

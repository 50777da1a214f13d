"""GitLab's Code Quality report."""

import hashlib
import json
from collections import Counter

from migrate.core.finding import Level
from migrate.core.results import RunResult
from migrate.reports.names import encodable
from migrate.reports.open_findings import open_errors, open_findings

_SEVERITIES = {Level.ERROR: "critical", Level.WARNING: "minor", Level.NOTE: "info"}


def render(result: RunResult, verbosity: int) -> str:
    seen: Counter[tuple[str, str, str]] = Counter()

    def item(rule: str, severity: str, path: str, line: int, text: str, code: str) -> object:
        # GitLab merges equal fingerprints, and treats a changed one as a new finding.
        seen[rule, path, code] += 1
        identity = ascii((rule, path, code, seen[rule, path, code]))
        return {
            "description": encodable(text),
            "check_name": rule,
            "fingerprint": hashlib.sha256(identity.encode()).hexdigest(),
            "severity": severity,
            "location": {"path": encodable(path), "lines": {"begin": line}},
        }

    items = [item("file-error", "blocker", path, 1, text, "") for path, text in open_errors(result)]
    for found in open_findings(result):
        diagnostic = found.diagnostic
        place = found.path, diagnostic.start.line
        items.append(
            item(
                diagnostic.rule,
                _SEVERITIES[diagnostic.level],
                *place,
                found.message,
                diagnostic.fingerprint.code,
            )
        )
    return json.dumps(items, indent=1) + "\n"

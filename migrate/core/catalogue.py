"""The rules under rules/."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from migrate.core.tables import data_folder
from migrate.core.triggers import mentions_a_row


@dataclass(frozen=True)
class Rule:
    """Its logic is the module `migrate.<language>.rules.<name>`."""

    name: str
    language: str  # cpp, py or any
    triggers: tuple[str, ...]  # a file with none of these has no finding, so it is never parsed
    summary: str
    explanation: str
    before: str
    after: str  # what the fix gives, or for a rule without one, what a person would write
    pattern: str = ""  # a regular expression that such a file must match as well
    table: str = ""  # or a table of names, one of which it must mention
    has_fix: bool = True
    is_default: bool = True  # False if it runs only when selected
    is_silent_in_torch: bool = False
    is_migration: bool = False  # its fixes keep the behaviour; other rules' fixes repair it
    is_proved: bool = False  # --verify can check its fixes
    is_about_building: bool = False  # so the rewrite commands run it even without a fix
    target: str | None = None  # the oldest torch of the examples, if it matters

    def is_triggered_by(self, text: bytes) -> bool:
        return (
            any(each.encode() in text for each in self.triggers)
            and (not self.pattern or re.search(self.pattern.encode(), text, re.VERBOSE) is not None)
            and (not self.table or mentions_a_row(self.table, text))
        )

    def reads(self, language: str) -> bool:
        return self.language in (language, "any")

    @property
    def runs_when_rewriting(self) -> bool:
        return self.has_fix or self.is_about_building


@cache
def rules() -> dict[str, Rule]:
    paths = sorted(data_folder("rules").glob("*.toml"))
    rows = {path.stem: _read(path) for path in paths}
    for row in rows.values():
        row["triggers"] = tuple(row["triggers"])
    return {name: Rule(name, **row) for name, row in rows.items()}


def rule_names(values: Iterable[str]) -> frozenset[str]:
    """Validate rule names that may be comma-separated."""
    names = [name.strip() for value in values for name in value.split(",") if name.strip()]
    for name in names:
        if name not in rules():
            raise ValueError(f"unknown rule {name!r}; {suggestion(name, rules())}")
    return frozenset(names)


def suggestion(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    known = sorted(choices)
    close = get_close_matches(word, known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))

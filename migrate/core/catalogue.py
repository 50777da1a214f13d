"""The rules under rules/."""

import os
import re
import tomllib
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from migrate.core.tables import data_folder
from migrate.core.triggers import may_reach, mentions_a_row


class RuleText(NamedTuple):
    summary: str
    explanation: str
    before: str
    after: str  # what the fix gives, or for a rule without one, what a person would write


class Rule(NamedTuple):
    """Its logic is the module `migrate.<language>.rules.<name>`."""

    name: str
    language: str  # cpp, py or any
    # A file is parsed only if it has a trigger, and passes those of the next three that are set.
    triggers: tuple[bytes, ...]
    triggers_are_names: bool = False  # and so count only where torch's name could stand
    pattern: str = ""
    table: str = ""  # of dotted names, one of which the file must mention
    has_fix: bool = True
    is_default: bool = True  # False if it runs only when selected
    is_silent_in_torch: bool = False
    is_migration: bool = False  # its fixes keep the behaviour; other rules' fixes repair it
    is_proved: bool = False  # --verify can check its fixes
    is_about_building: bool = False  # so the rewrite commands run it even without a fix
    target: str | None = None  # the oldest torch of the examples, if it matters

    def has_trigger_in(self, data: bytes) -> bool:
        """The test for a host, such as a notebook, in which the code may be escaped."""
        return any(each in data for each in self.triggers)

    def is_triggered_by(self, code: bytes) -> bool:
        return (
            self.has_trigger_in(code)
            and (not self.triggers_are_names or any(may_reach(code, e) for e in self.triggers))
            and (not self.pattern or bool(re.search(self.pattern.encode(), code, re.VERBOSE)))
            and (not self.table or mentions_a_row(code, self.table))
        )

    def reads(self, language: str) -> bool:
        return self.language in (language, "any")

    @property
    def runs_when_rewriting(self) -> bool:
        return self.has_fix or self.is_about_building

    @property
    def text(self) -> RuleText:
        return _text(self.name)


@cache
def rules() -> dict[str, Rule]:
    """Every run pays for this, so only what stands above each file's `summary` is parsed."""
    files = sorted(each for each in os.listdir(data_folder("rules")) if each.endswith(".toml"))
    heads = {(name := each.removesuffix(".toml")): _parts(name)[0] for each in files}
    rows: dict[str, Any] = tomllib.loads("".join(f"[{n}]\n{head}\n" for n, head in heads.items()))
    for row in rows.values():
        row["triggers"] = tuple(each.encode() for each in row["triggers"])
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


@cache
def _text(name: str) -> RuleText:
    return RuleText(**tomllib.loads("".join(_parts(name)[1:])))


def _parts(name: str) -> tuple[str, str, str]:
    with open(os.path.join(data_folder("rules"), f"{name}.toml"), "rb") as file:
        return file.read().decode().partition("\nsummary =")

"""The rules under rules/."""

import os
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

RULES_FOLDER = Path(__file__).parent.parent / "rules"
BUILD_FILES = "buildfiles"


class RuleText(NamedTuple):
    summary: str
    explanation: str
    before: str
    after: str  # what the fix gives, or for a rule without one, what a person would write


class Rule(NamedTuple):
    """Its logic is the module `migrate.<language>.<subject>.rules.<name>`."""

    name: str
    language: str  # cpp, py, or any for the engine's own rule on suppressions
    subject: str = ""
    # The rule runs on a file that passes those of the next three that are set.
    triggers: tuple[bytes, ...] = ()  # the file holds one of these texts
    table: str = ""  # the file holds the word of one of its rows
    patterns: str = ""  # the file matches one of the keys of this section of a table
    build_triggers: tuple[bytes, ...] = ()  # if set, it also reads the build files that hold one
    has_fix: bool = True
    is_default: bool = True  # False if it runs only when selected
    is_silent_in_torch: bool = False
    is_migration: bool = False  # its fixes keep the behaviour; other rules' fixes repair it
    # `migrate repair` takes all that it finds, so that must be broken or deprecated on the newest
    # supported torch. Of any other rule it takes the errors alone.
    is_repair: bool = False
    has_errors: bool = True  # False if it never finds one, so that other commands can skip it
    needs_raise_floor: bool = False  # it runs only under --raise-floor
    adds_dtype: bool = False  # it runs only under `migrate add-dtype`, and then alone
    is_proved: bool = False  # --verify can check its fixes
    is_about_building: bool = False  # so the rewrite commands run it even without a fix
    target: str | None = None  # the oldest torch of the examples, if it matters

    def reads(self, language: str) -> bool:
        return self.language in (language, "any")

    def for_language(self, language: str) -> "Rule | None":
        """The rule as it runs on that language, where build files have logic of their own."""
        if language == BUILD_FILES and self.build_triggers:
            return self._replace(
                language=language, subject="", triggers=self.build_triggers, table="", patterns=""
            )
        return self if self.reads(language) else None

    @property
    def is_about_suppressions(self) -> bool:
        return self.language == "any"

    @property
    def runs_when_rewriting(self) -> bool:
        return self.has_fix or self.is_about_building

    @property
    def text(self) -> RuleText:
        return _text(self.name)


@cache
def rules() -> dict[str, Rule]:
    """Every run pays for this, so only what stands above each file's `summary` is parsed."""
    files = sorted(file for file in os.listdir(RULES_FOLDER) if file.endswith(".toml"))
    heads = {(name := file.removesuffix(".toml")): _parts(name)[0] for file in files}
    rows: dict[str, Any] = tomllib.loads("".join(f"[{n}]\n{head}\n" for n, head in heads.items()))
    for row in rows.values():
        for key in ("triggers", "build_triggers"):
            row[key] = tuple(text.encode() for text in row.get(key, ()))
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
    with open(os.path.join(RULES_FOLDER, f"{name}.toml"), "rb") as file:
        return file.read().decode().partition("\nsummary =")

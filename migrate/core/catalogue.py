"""The rules and tables under rules/."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Rule:
    """Its logic is the module `migrate.<language>.rules.<name>`."""

    name: str
    language: str  # cpp, py or any
    trigger: str  # a file without this text has no finding, so it is never parsed
    summary: str
    explanation: str
    before: str
    after: str  # what the fix gives, or for a rule without one, what a person would write
    has_fix: bool = True
    is_migration: bool = False  # its fixes keep the behaviour; other rules' fixes repair it
    target: str | None = None  # the oldest torch of the examples, if it matters

    def reads(self, language: str) -> bool:
        return self.language in (language, "any")

    @property
    def runs_when_rewriting(self) -> bool:
        """`migrate cpp` also reports what stops a build, and every C++ rule without a fix does."""
        return self.has_fix or self.language == "cpp"


def data_folder(name: str) -> Path:
    """`rules` or `fixtures`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


@cache
def rules() -> dict[str, Rule]:
    paths = sorted(data_folder("rules").glob("*.toml"))
    return {path.stem: Rule(name=path.stem, **_read(path)) for path in paths}


def table(name: str) -> dict[str, Any]:
    return _read(data_folder("rules") / "tables" / f"{name}.toml")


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

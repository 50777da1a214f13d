"""The choices that apply to one file, and what its rules may know about the project."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from migrate.core.finding import Level
from migrate.core.version import Bound, Target

FORMATS = ("text", "json")


@dataclass(frozen=True)
class Settings:
    """Each field is a key of `[tool.migrate]`, with `-` for `_`."""

    select: frozenset[str] | None = None
    ignore: frozenset[str] = frozenset()
    exclude: tuple[str, ...] = ()
    target_torch: Bound | None = None
    unsafe_fixes: bool = False
    fail_on: Level = Level.WARNING
    cpp_suffixes: frozenset[str] = frozenset()
    clang_format: bool = False
    format: str = "text"
    report: tuple[tuple[str, Path], ...] = ()
    jobs: int | None = None

    def enables(self, rule: str) -> bool:
        return (self.select is None or rule in self.select) and rule not in self.ignore


# Given a file's text and some macro names: those that its headers define, and in which header.
HeaderLookup = Callable[[bytes, Collection[str]], Mapping[str, str]]


@dataclass(frozen=True)
class Context:
    path: Path
    target: Target = field(default_factory=Target)
    column_limit: int | None = None
    defined_in_headers: HeaderLookup = lambda text, names: {}

"""What the command line asked for."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from migrate.core.catalogue import Rule, rules
from migrate.core.errors import ProjectFileError
from migrate.core.results import FileError, FileResult, Fingerprint
from migrate.core.settings import Settings
from migrate.engine.languages import CPP, KIND_BY_SUFFIX, FileKind
from migrate.project.baseline import baseline_path, key_of, read_baseline
from migrate.project.modules import is_in_torch
from migrate.project.settings import settings_in
from migrate.reports.names import short_path
from migrate.run.patterns import exclude_patterns, is_excluded


@dataclass(frozen=True)
class Task:
    """One file to migrate."""

    name: str
    path: Path  # absolute, with links resolved
    kind: FileKind
    settings: Settings
    rules: tuple[Rule, ...]
    inline_rules: tuple[Rule, ...]  # for the C++ in a Python file's strings
    baseline: tuple[Fingerprint, ...]  # its entries, for these rules

    def has_inline_cpp(self, text: bytes) -> bool:
        return b"load_inline" in text and any(r.is_triggered_by(text) for r in self.inline_rules)

    def result(self, baselined: tuple[Fingerprint, ...] = (), **found: Any) -> FileResult:
        return FileResult(
            self.name,
            self.path,
            fail_on=self.settings.fail_on,
            rules=frozenset(rule.name for rule in (*self.rules, *self.inline_rules)),
            baselined=baselined,
            stale=max(len(self.baseline) - len(baselined), 0),
            **found,
        )


@dataclass(frozen=True)
class Request:
    languages: tuple[str, ...]
    write: bool
    overrides: Mapping[str, Any] = field(default_factory=dict)  # fields of Settings
    exclude: tuple[str, ...] = ()  # added to the settings' own
    is_lint: bool = False  # every rule runs by default, not only those of a rewrite
    uses_baseline: bool = True
    fixes: bool = True  # False to see each file as it is
    surveys: bool = False

    def settings(self, folder: Path) -> Settings:
        stored, _ = settings_in(folder)
        if "select" in self.overrides:
            stored = replace(stored, extend_select=frozenset())
        for key in {"select", "extend_select"} & self.overrides.keys():
            # A flag wins, so it also lifts a stored `ignore`.
            stored = replace(stored, ignore=stored.ignore - self.overrides[key])
        return replace(stored, **self.overrides)

    def kind_of(self, name: str, settings: Settings) -> FileKind | None:
        name = name.lower()
        is_extra = name.endswith(tuple(settings.cpp_suffixes))
        kind = CPP if is_extra else KIND_BY_SUFFIX.get(os.path.splitext(name)[1])
        return kind if kind and kind.language in self.languages else None

    def task(self, name: str, path: Path, kind: FileKind, settings: Settings) -> Task | FileError:
        ignored = settings.ignore.union(*_ignored_for(path, settings))
        chosen = [
            r for r in rules().values() if r.name not in ignored and self._selects(r, settings)
        ]
        if any(rule.is_silent_in_torch for rule in chosen) and is_in_torch(path.parent):
            chosen = [rule for rule in chosen if not rule.is_silent_in_torch]
        own = tuple(rule for rule in chosen if rule.reads(kind.language))
        inline = (
            tuple(rule for rule in chosen if rule.reads("cpp")) if kind.language == "py" else ()
        )
        enabled = {rule.name for rule in (*own, *inline)}
        stored = baseline_path(path.parent, settings) if self.uses_baseline else None
        try:
            entries = read_baseline(stored).get(key_of(path, stored), []) if stored else []
        except ProjectFileError as error:
            return project_error(error)
        known = tuple(each for each in entries if each.rule in enabled)
        return Task(name, path, kind, settings, own, inline, known)

    def _selects(self, rule: Rule, settings: Settings) -> bool:
        if rule.name in settings.extend_select:
            return True
        if settings.select is None:
            return rule.is_default and (self.is_lint or rule.runs_when_rewriting)
        return rule.name in settings.select


def project_error(error: ProjectFileError) -> FileError:
    return FileError(short_path(error.path), error.message)


def _ignored_for(path: Path, settings: Settings) -> list[frozenset[str]]:
    base = settings_in(path.parent)[1] if settings.per_file_ignores else None
    return [
        names
        for glob, names in settings.per_file_ignores
        if base and is_excluded(exclude_patterns([glob], [base]), path, is_folder=False)
    ]

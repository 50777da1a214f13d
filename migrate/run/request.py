"""What the command line asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from migrate.core.catalogue import BUILD_FILES
from migrate.core.errors import ProjectFileError
from migrate.core.results import Diagnostic, FileError, FileResult, Fingerprint
from migrate.core.settings import Settings
from migrate.engine.languages import CPP, FileKind, kind_by_name
from migrate.engine.prefilter import may_be_triggered
from migrate.project.baseline import baseline_path, key_of, read_baseline
from migrate.project.context import Addition
from migrate.project.packages import is_in_torch
from migrate.project.project import Project, remembered
from migrate.project.settings import settings_in
from migrate.reports.names import short_path
from migrate.run.patterns import exclude_patterns, is_excluded
from migrate.run.selection import Choices, Purpose, Selection, select

EVERY_LANGUAGE = ("cpp", "py", BUILD_FILES)


@dataclass(eq=False)
class Task:
    """One file to migrate."""

    name: str
    path: Path  # absolute, with links resolved
    kind: FileKind
    settings: Settings
    rules: Selection
    baseline: tuple[Fingerprint, ...]  # its entries, for these rules

    def has_inline_cpp(self, text: bytes) -> bool:
        mark = self.kind.language.embeds_cpp
        return bool(mark and mark in text) and any(may_be_triggered(self.rules.inline, text))

    def result(self, baselined: tuple[Fingerprint, ...] = (), **found: Any) -> FileResult:
        return FileResult(
            self.name,
            self.path,
            fail_on=self.settings.fail_on,
            rules=self.rules.names,
            baselined=baselined,
            stale=max(len(self.baseline) - len(baselined), 0),
            **found,
        )


@dataclass(frozen=True, eq=False)
class Request:
    languages: tuple[str, ...]
    write: bool
    overrides: Mapping[str, Any] = field(default_factory=dict)  # fields of Settings
    exclude: tuple[str, ...] = ()  # added to the settings' own
    purpose: Purpose = Purpose.MODERNISE
    raises_floor: bool = False
    uses_baseline: bool = True
    fixes: bool = True  # False to see each file as it is
    surveys: bool = False
    ranges: bool = False
    uses_cache: bool = False
    only: Diagnostic | None = None  # the one finding to fix
    addition: Addition | None = None
    project: Project = field(default_factory=Project)

    @property
    def is_lint(self) -> bool:
        return self.purpose is Purpose.CHECK

    def settings(self, folder: Path) -> Settings:
        stored, _ = settings_in(self.project, folder)
        if stored not in self._with_flags:
            self._with_flags[stored] = self._overridden(stored)
        return self._with_flags[stored]

    @cached_property
    def _with_flags(self) -> dict[Settings, Settings]:
        return {}

    def _overridden(self, stored: Settings) -> Settings:
        if "select" in self.overrides:
            stored = replace(stored, extend_select=frozenset())
        for key in {"select", "extend_select"} & self.overrides.keys():
            # A flag wins, so it also lifts a stored `ignore`.
            stored = replace(stored, ignore=stored.ignore - self.overrides[key])
        return replace(stored, **self.overrides)

    def kind_of(self, name: str, settings: Settings) -> FileKind | None:
        name = name.lower()
        is_extra = settings.cpp_suffixes and name.endswith(tuple(settings.cpp_suffixes))
        kind = CPP if is_extra else kind_by_name(name)
        return kind if kind and kind.language.name in self.languages else None

    def task(
        self, name: str, folder: Path, path: Path, kind: FileKind, settings: Settings
    ) -> Task | FileError:
        """`folder` is the parent of `path`, which a walk has at hand."""
        ignored = settings.ignore
        if settings.per_file_ignores:
            ignored = ignored.union(*_ignored_for(self.project, path, settings))
        choices = Choices(
            kind.language.name,
            self.purpose,
            settings.select,
            settings.extend_select,
            ignored,
            is_in_torch(self.project, folder),
            self.raises_floor and settings.target_torch is not None,
        )
        selection = _selection(self.project, choices)
        stored = baseline_path(self.project, folder, settings) if self.uses_baseline else None
        try:
            entries = (
                read_baseline(self.project, stored).get(key_of(path, stored), []) if stored else []
            )
        except ProjectFileError as error:
            return project_error(error)
        known = tuple(filter(selection.can_find, entries))
        return Task(name, path, kind, settings, selection, known)


@remembered
def _selection(project: Project, choices: Choices) -> Selection:
    return select(choices)


def project_error(error: ProjectFileError) -> FileError:
    return FileError(short_path(error.path), error.message)


def _ignored_for(project: Project, path: Path, settings: Settings) -> list[frozenset[str]]:
    base = settings_in(project, path.parent)[1]
    return [
        names
        for glob, names in settings.per_file_ignores
        if base and is_excluded(exclude_patterns([glob], [base]), path, is_folder=False)
    ]

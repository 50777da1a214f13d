"""What the command line asked for."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from migrate.core.catalogue import Rule, rules
from migrate.core.errors import ProjectFileError
from migrate.core.results import FileError
from migrate.core.settings import Settings
from migrate.engine.languages import CPP, KIND_BY_SUFFIX, FileKind
from migrate.project.settings import settings_in
from migrate.reports.names import short_path


@dataclass(frozen=True)
class Request:
    languages: tuple[str, ...]
    write: bool
    overrides: Mapping[str, Any] = field(default_factory=dict)  # fields of Settings
    exclude: tuple[str, ...] = ()  # added to the settings' own

    def settings(self, folder: Path) -> Settings:
        stored, _ = settings_in(folder)
        if "select" in self.overrides:  # a flag wins, so it also lifts a stored `ignore`
            stored = replace(stored, ignore=stored.ignore - self.overrides["select"])
        return replace(stored, **self.overrides)

    def kind_of(self, name: str, settings: Settings) -> FileKind | None:
        name = name.lower()
        is_extra = name.endswith(tuple(settings.cpp_suffixes))
        kind = CPP if is_extra else KIND_BY_SUFFIX.get(os.path.splitext(name)[1])
        return kind if kind and kind.language in self.languages else None


@dataclass(frozen=True)
class Task:
    """One file to migrate."""

    name: str
    path: Path  # absolute, with links resolved
    kind: FileKind
    settings: Settings

    @property
    def rules(self) -> list[Rule]:
        own = (rule for rule in rules().values() if rule.language == self.kind.language)
        return [rule for rule in own if self.settings.enables(rule.name)]


def project_error(error: ProjectFileError) -> FileError:
    return FileError(short_path(error.path), error.message)

"""What the command line asked for, and the task that this makes of each file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from migrate.core.catalogue import BUILD_FILES
from migrate.core.errors import ProjectFileError
from migrate.core.observations import Observations
from migrate.core.results import Diagnostic, FileError, FileResult, Fingerprint
from migrate.core.settings import Settings
from migrate.core.version import TorchVersion
from migrate.engine.languages import CPP, FileKind, kind_by_name
from migrate.engine.prefilter import may_be_triggered
from migrate.project.baseline import baseline_path, key_of, read_baseline
from migrate.project.context import Addition
from migrate.project.packages import is_in_torch
from migrate.project.project import Project, remembered
from migrate.project.settings import settings_in
from migrate.reports.wording import short_path
from migrate.run.files import disk
from migrate.run.files.patterns import exclude_patterns, is_excluded
from migrate.run.selection import Choices, Purpose, Selection, select_rules

EVERY_LANGUAGE = ("cpp", "py", BUILD_FILES)


@dataclass(eq=False)
class Task:
    """One file to migrate."""

    name: str  # as the user would type it
    path: Path  # absolute, with links resolved
    kind: FileKind
    settings: Settings
    rules: Selection
    baseline: tuple[Fingerprint, ...]  # the baseline's entries for this file and these rules
    observations: Observations = field(default_factory=Observations)

    def has_inline_cpp(self, text: bytes) -> bool:
        """Tell whether the file's strings may hold C++ that one of the rules has to look at."""
        marker = self.kind.language.embeds_cpp
        if not marker or marker not in text:
            return False
        return any(may_be_triggered(self.rules.inline, text))

    def result(self, baselined: tuple[Fingerprint, ...] = (), **fields: Any) -> FileResult:
        """Return this file's result. `baselined` has the baseline's entries that matched."""
        expected = [entry for entry in self.baseline if self.rules.can_find(entry)]
        stale = (Counter(expected) - Counter(baselined)).total() if expected else 0
        return FileResult(
            self.name,
            self.path,
            fail_on=self.settings.fail_on,
            keeps_older_torch=bool(self.settings.compat),
            rules=self.rules.names,
            baselined=baselined,
            stale=stale,
            **fields,
        )


@dataclass(frozen=True, eq=False)
class Request:
    """What one run is to do."""

    languages: tuple[str, ...]
    write: bool  # False to report the changes without making them
    overrides: Mapping[str, Any] = field(default_factory=dict)  # fields of Settings, from flags
    exclude: tuple[str, ...] = ()  # globs, in addition to those of the settings
    purpose: Purpose = Purpose.MODERNISE
    raises_floor: bool = False
    uses_baseline: bool = True
    makes_fixes: bool = True  # False to see each file as it is, without working out its new text
    wants_survey: bool = False  # also list the dispatches, and count the calls already migrated
    wants_limits: bool = False  # also list the uses that limit the range of torch releases
    only_finding: Diagnostic | None = None  # the one finding to fix, for an editor
    addition: Addition | None = None  # what `migrate add-dtype` is to add, and where
    project: Project = field(default_factory=Project)
    trusts_checkpoints: bool = False
    has_a_run: bool = False
    # What the command of `--run` has shown so far:
    torch_in_use: TorchVersion | None = None
    are_warnings_errors: bool = False
    observations: Mapping[Path, Observations] = field(default_factory=dict)
    # What an earlier round wrote to each file. The project's `buffers` have what it held before.
    written: Mapping[Path, bytes] = field(default_factory=dict)

    @property
    def is_lint(self) -> bool:
        return self.purpose is Purpose.CHECK

    @property
    def is_a_repair(self) -> bool:
        return self.purpose in (Purpose.REPAIR, Purpose.REPAIR_ERRORS)

    def settings(self, folder: Path) -> Settings:
        """Return the settings for the files in `folder`, with the command line's flags on top."""
        stored, _ = settings_in(self.project, folder)
        return _with_overrides(self.project, self, stored)

    def kind_of(self, name: str, settings: Settings) -> FileKind | None:
        """Return the kind of source that a file's name shows, or None if this run reads no such."""
        name = name.lower()
        kind = kind_by_name(name)
        if settings.cpp_suffixes and name.endswith(tuple(settings.cpp_suffixes)):
            kind = CPP
        if kind is None or kind.language.name not in self.languages:
            return None
        return kind

    def make_task(
        self, name: str, folder: Path, path: Path, kind: FileKind, settings: Settings
    ) -> Task | FileError:
        """Return the task for one source, or the error in its baseline.

        `folder` is the parent of `path`, which a walk has at hand.
        """
        choices = Choices(
            language=kind.language.name,
            purpose=self.purpose,
            select=settings.select,
            extend_select=settings.extend_select,
            ignored=self._ignored_rules(path, settings),
            is_in_torch=is_in_torch(self.project, folder),
            raises_floor=self.raises_floor and settings.target_torch is not None,
        )
        selection = select_rules(choices)
        try:
            entries = self._baseline_entries(folder, path, settings)
        except ProjectFileError as error:
            return project_error(error)
        relevant = [entry for entry in entries if selection.can_match(entry)]
        task = Task(name, path, kind, settings, selection, tuple(relevant))
        if path in self.observations:
            task.observations = self.observations[path]
        return task

    def is_cached(self, task: Task) -> bool:
        """Tell whether the cache may give and keep a file's result."""
        return self.project.uses_cache and task.observations.is_empty

    def read(self, path: Path) -> bytes:
        """Return the bytes of a file that this run starts from, or raise MigrateError."""
        if path in self.project.buffers:
            return self.project.buffers[path]
        return disk.read(path)

    def _ignored_rules(self, path: Path, settings: Settings) -> frozenset[str]:
        """Return the rules that `ignore` and `per-file-ignores` turn off for one file."""
        ignored = settings.ignore
        if not settings.per_file_ignores:
            return ignored
        _, base = settings_in(self.project, path.parent)
        for glob, rule_names in settings.per_file_ignores:
            if base and is_excluded(exclude_patterns([glob], [base]), path, is_folder=False):
                ignored |= rule_names
        return ignored

    def _baseline_entries(self, folder: Path, path: Path, settings: Settings) -> list[Fingerprint]:
        if not self.uses_baseline:
            return []
        baseline = baseline_path(self.project, folder, settings)
        if baseline is None:
            return []
        return read_baseline(self.project, baseline).get(key_of(path, baseline), [])


def project_error(error: ProjectFileError) -> FileError:
    """Turn the failure of a settings, requirements or baseline file into a line of the report."""
    return FileError(short_path(error.path), error.message)


@remembered
def _with_overrides(project: Project, request: Request, stored: Settings) -> Settings:
    """Return the settings of a file, overridden by the flags of `request`."""
    overrides = request.overrides
    if "select" in overrides:
        stored = replace(stored, extend_select=frozenset())
    for name in ("select", "extend_select"):
        if name in overrides:  # a flag wins, so it also lifts a stored `ignore`
            stored = replace(stored, ignore=stored.ignore - overrides[name])
    return replace(stored, **overrides)

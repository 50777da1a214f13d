"""From the paths on the command line to the files to migrate.

A path is excluded if `--exclude` or the setting `exclude` matches it, and then it is skipped even
if the user names it. It is ignored if git ignores it, which only keeps a walk away from it.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.core.errors import ProjectFileError
from migrate.core.results import FileError, Skipped
from migrate.core.settings import Settings
from migrate.engine.languages import PYTHON, FileKind
from migrate.project.files import (
    entries_in,
    is_environment,
    is_python_script,
    is_submodule,
    is_tool_folder,
    repository_root,
    upwards,
)
from migrate.project.project import Project, remembered
from migrate.project.settings import settings_in
from migrate.run.files.git import tracked_paths
from migrate.run.files.patterns import (
    Patterns,
    at_any_depth,
    exclude_patterns,
    gitignore_in,
    ignore_files_above,
    is_excluded,
    is_ignored,
)
from migrate.run.request import Request, Task, project_error

Discovered = Task | Skipped | FileError


def discover(request: Request, arguments: Sequence[str]) -> Iterator[Discovered]:
    """Yield a task for each source under `arguments`, and what was skipped or failed, each once."""
    seen: set[object] = set()
    for argument in arguments:
        for discovered in _Search(request, argument).run():
            key = str(discovered.path) if isinstance(discovered, Task) else discovered
            if key not in seen:
                seen.add(key)
                yield discovered


def discover_named(request: Request, name: str) -> Discovered:
    """Return the task for the one file `name`, which need not exist, or why there is none."""
    return _Search(request, name).named_file()


class _Folder(NamedTuple):
    """A folder that a walk has yet to list."""

    path: Path
    name: str  # as the user would type it
    outer_gitignores: list[Patterns] | None  # those of the folders above; None where a walk starts
    is_ignored: bool = False  # then it is walked only for the files that git tracks


class _FolderRules(NamedTuple):
    """What decides about the entries of one folder."""

    settings: Settings
    settings_error: FileError | None  # if set, `settings` has only the command line's choices
    excludes: tuple[Patterns, ...]
    gitignores: list[Patterns]  # the outermost first


class _Search:
    """The search for sources under one path from the command line."""

    def __init__(self, request: Request, argument: str) -> None:
        self._request = request
        self._project = request.project
        self._argument = argument
        self._name = os.path.normpath(argument)
        self._top = Path(os.path.realpath(argument))
        self._is_folder = os.path.isdir(argument)
        globs = [at_any_depth(glob) for glob in request.exclude]
        self._flag_excludes = exclude_patterns(globs, self._bases_for_exclude_flag())

    def run(self) -> Iterator[Discovered]:
        """Yield the files that the argument stands for, or an error if it does not exist."""
        if not os.path.exists(self._argument):
            yield FileError(self._name, "no such file or folder")
        elif self._is_folder:
            yield from self._walk()
        else:
            yield self.named_file()

    def named_file(self) -> Discovered:
        """Decide about a file that the user named. It may be a Python script with no suffix."""
        # If it is a link, then the link's own place can exclude it too.
        folder_name, file_name = os.path.split(self._argument)
        own_place = Path(os.path.realpath(folder_name), file_name)
        try:
            settings = self._request.settings(self._top.parent)
            if any(self._is_file_excluded(path) for path in {self._top, own_place}):
                return Skipped(self._name, "excluded path", expected=True)
        except ProjectFileError as error:
            return project_error(error)

        kind = self._request.kind_of(self._name, settings)
        reads_python = PYTHON.language.name in self._request.languages
        if kind is None and reads_python and is_python_script(self._top):
            kind = PYTHON
        if kind is None:
            return Skipped(self._name, "file with another suffix")
        return self._request.make_task(self._name, self._top.parent, self._top, kind, settings)

    def _bases_for_exclude_flag(self) -> list[Path]:
        """Return the folders from which `--exclude` counts: the current one and the repository's.

        For a path that is in neither, it counts from the named folder, or the file system's root.
        """
        folder = self._top if self._is_folder else self._top.parent
        candidates = (Path.cwd(), repository_root(self._project, folder))
        if bases := [base for base in candidates if base and folder.is_relative_to(base)]:
            return bases
        if self._is_folder:
            return [folder]
        return [Path(folder.anchor)]

    def _walk(self) -> Iterator[Discovered]:
        """Yield what is in the named folder and below it. An error costs only its own folder."""
        pending = [_Folder(self._top, self._name, outer_gitignores=None)]
        while pending:
            folder = pending.pop()
            try:
                rules = self._rules_in(folder)
                for entry in entries_in(self._project, folder.path):
                    outcome = self._visit(entry, folder, rules)
                    if isinstance(outcome, _Folder):
                        pending.append(outcome)
                    elif outcome is not None:
                        yield outcome
            except ProjectFileError as error:
                yield project_error(error)
            except OSError as error:
                yield FileError(folder.name, f"cannot read: {error.strerror}")

    def _rules_in(self, folder: _Folder) -> _FolderRules:
        """Gather the settings, the excludes and the .gitignore files that govern a folder."""
        outer = folder.outer_gitignores
        if outer is None:
            outer = ignore_files_above(self._project, folder.path)
        own = gitignore_in(self._project, folder.path)
        gitignores = [patterns for patterns in (*outer, own) if patterns.lines]

        settings_error = None
        try:
            settings = self._request.settings(folder.path)
        except ProjectFileError as error:  # it is reported only if it governs a source
            settings = Settings(**self._request.overrides)
            settings_error = project_error(error)
        return _FolderRules(settings, settings_error, self._excludes_in(folder.path), gitignores)

    def _visit(
        self, entry: os.DirEntry[str], folder: _Folder, rules: _FolderRules
    ) -> Discovered | _Folder | None:
        """Decide about one entry of a folder. None means that it is not worth a mention."""
        is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
        kind = None
        if not is_folder:
            kind = self._request.kind_of(entry.name, rules.settings)
            if kind is None:
                return None
        if is_tool_folder(entry.name):
            return None

        path = folder.path / entry.name
        name = entry.name if folder.name == os.curdir else os.path.join(folder.name, entry.name)
        if is_excluded(rules.excludes, path, is_folder):
            return Skipped(name, "excluded path", expected=True)
        git_ignores_it = folder.is_ignored or is_ignored(rules.gitignores, path, is_folder)
        if git_ignores_it and not self._is_tracked(path):
            return self._skip_ignored(path, name, is_folder)
        if kind and rules.settings_error:
            return rules.settings_error
        if entry.is_symlink():
            return self._visit_link(path, name, kind)
        if kind:
            return self._request.make_task(name, folder.path, path, kind, rules.settings)
        if is_environment(self._project, path):
            return Skipped(name, "virtual environment", expected=True)
        if is_submodule(self._project, path):
            return Skipped(name, "submodule")
        return _Folder(path, name, rules.gitignores, git_ignores_it)

    def _is_tracked(self, path: Path) -> bool | None:
        """Tell whether git tracks a file, or any file in a folder. None if git cannot say."""
        root = repository_root(self._project, path.parent)
        if root is None:
            return False
        tracked = tracked_paths(self._project, root)
        if tracked is None:
            return None
        return path.relative_to(root).as_posix() in tracked

    def _skip_ignored(self, path: Path, name: str, is_folder: bool) -> Skipped:
        if not is_folder:
            return Skipped(name, "ignored file")
        # Where git cannot say, the folder may have tracked sources, so the user is told.
        return Skipped(name, "ignored folder", expected=self._is_tracked(path) is not None)

    def _visit_link(self, link: Path, name: str, kind: FileKind | None) -> Discovered | None:
        """Decide about a link to a source of that `kind` or, without one, to a folder.

        What it points at inside the tree is done, or left, under its own name. So the link gets a
        task only if the name of its target does not show that to be a source.
        """
        target = Path(os.path.realpath(link))
        if not target.is_relative_to(self._top):
            return Skipped(name, "outward link")
        if not os.path.exists(target):
            return Skipped(name, "broken link")
        if kind is None:
            return None
        if self._is_left_out_of_walk(target):
            return Skipped(name, "link to a skipped file")
        if self._is_file_excluded(target):
            return None
        settings = self._request.settings(target.parent)
        if self._request.kind_of(target.name, settings):
            return None
        return self._request.make_task(name, target.parent, target, kind, settings)

    def _is_left_out_of_walk(self, file: Path) -> bool:
        """Tell whether the walk leaves out `file`, or a folder on the way to it."""
        project = self._project
        gitignores = ignore_files_above(project, self._top)
        path = self._top
        for part in file.relative_to(self._top).parts:
            gitignores.append(gitignore_in(project, path))
            path = path / part
            is_folder = path != file
            if is_ignored(gitignores, path, is_folder) or is_tool_folder(part):
                return True
            if is_folder and (is_environment(project, path) or is_submodule(project, path)):
                return True
        return False

    def _is_file_excluded(self, file: Path) -> bool:
        return is_excluded(self._excludes_in(file.parent), file, is_folder=False)

    def _excludes_in(self, folder: Path) -> tuple[Patterns, ...]:
        return (*self._flag_excludes, *_excludes_from_settings(self._project, folder))


@remembered
def _excludes_from_settings(project: Project, folder: Path) -> tuple[Patterns, ...]:
    """Return the `exclude` patterns of every settings file in or above `folder`.

    Outer settings count too, or a file would be excluded in a walk but not when it is named.
    """
    try:
        settings, settings_folder = settings_in(project, folder)
    except ProjectFileError:
        settings = Settings()
        settings_folder = folder
    if settings_folder is None:
        return ()
    excludes = exclude_patterns(settings.exclude, [settings_folder])
    is_outermost = len(upwards(project, settings_folder)) == 1
    if not is_outermost:
        excludes += _excludes_from_settings(project, settings_folder.parent)
    return tuple(excludes)

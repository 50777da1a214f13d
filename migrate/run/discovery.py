"""From the paths on the command line to the files to migrate."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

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
from migrate.run.git import tracked
from migrate.run.patterns import (
    Patterns,
    at_any_depth,
    exclude_patterns,
    gitignore_in,
    ignore_files_above,
    is_excluded,
    is_ignored,
)
from migrate.run.request import Request, Task, project_error

Found = Task | Skipped | FileError


def discover(request: Request, arguments: Sequence[str]) -> Iterator[Found]:
    seen: set[object] = set()
    for argument in arguments:
        for found in _Walk(request, argument).start():
            key = str(found.path) if isinstance(found, Task) else found
            if key not in seen:
                seen.add(key)
                yield found


def discover_named(request: Request, name: str) -> Found:
    """The file that `name` stands for, which need not exist."""
    return _Walk(request, name).named_file()


@dataclass(frozen=True, eq=False)
class _Folder:
    path: Path
    name: str
    ignores: list[Patterns] | None  # those of its parents; None where the walk starts
    is_ignored: bool = False  # then it is walked only for the files that git tracks


class _Walk:
    def __init__(self, request: Request, argument: str) -> None:
        self.request, self.project = request, request.project
        self.name = os.path.normpath(argument)
        self.exists = os.path.exists(argument)
        self.top = Path(os.path.realpath(argument))
        self.is_folder = os.path.isdir(argument)
        folder = self.top if self.is_folder else self.top.parent
        self.link = Path(os.path.realpath(os.path.dirname(argument)), os.path.basename(argument))
        bases = [
            base
            for base in (Path.cwd(), repository_root(self.project, folder))
            if base and folder.is_relative_to(base)
        ]
        bases = bases or [folder if self.is_folder else Path(folder.anchor)]
        self.flag_excludes = exclude_patterns([*map(at_any_depth, request.exclude)], bases)

    def start(self) -> Iterator[Found]:
        if not self.exists:
            yield FileError(self.name, "no such file or folder")
        elif not self.is_folder:
            yield self.named_file()
        else:
            yield from self._tree()

    def named_file(self) -> Found:
        try:
            settings = self.request.settings(self.top.parent)
            if any(self._is_excluded(path, is_folder=False) for path in {self.top, self.link}):
                return Skipped(self.name, "excluded path", expected=True)
        except ProjectFileError as error:
            return project_error(error)
        kind = self.request.kind_of(self.name, settings)
        if (
            not kind
            and PYTHON.language.name in self.request.languages
            and is_python_script(self.top)
        ):
            kind = PYTHON
        if kind is None:
            return Skipped(self.name, "file with another suffix")
        return self.request.task(self.name, self.top.parent, self.top, kind, settings)

    def _tree(self) -> Iterator[Found]:
        pending = [_Folder(self.top, self.name, None)]
        while pending:
            folder = pending.pop()
            try:
                for found in self._entries(folder):
                    if isinstance(found, _Folder):
                        pending.append(found)
                    else:
                        yield found
            except ProjectFileError as error:
                yield project_error(error)
            except OSError as error:
                yield FileError(folder.name, f"cannot read: {error.strerror}")

    def _entries(self, folder: _Folder) -> Iterator[Found | _Folder]:
        ignores = (
            ignore_files_above(self.project, folder.path)
            if folder.ignores is None
            else folder.ignores
        )
        ignores = [
            patterns
            for patterns in (*ignores, gitignore_in(self.project, folder.path))
            if patterns.lines
        ]
        try:
            settings, problem = self.request.settings(folder.path), None
        except ProjectFileError as error:  # it matters only if it governs a source
            settings, problem = Settings(**self.request.overrides), project_error(error)
        excludes = (*self.flag_excludes, *_stored_excludes(self.project, folder.path))
        for entry in entries_in(self.project, folder.path):
            is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
            kind = None if is_folder else self.request.kind_of(entry.name, settings)
            if not (is_folder or kind) or is_tool_folder(entry.name):
                continue
            path = folder.path / entry.name
            name = entry.name if folder.name == os.curdir else os.path.join(folder.name, entry.name)
            ignored = folder.is_ignored or (bool(ignores) and is_ignored(ignores, path, is_folder))
            if excludes and is_excluded(excludes, path, is_folder):
                yield Skipped(name, "excluded path", expected=True)
            elif ignored and not (is_tracked := self._is_tracked(path)):
                is_expected = is_folder and is_tracked is not None
                yield Skipped(name, f"ignored {'folder' if is_folder else 'file'}", is_expected)
            elif kind and problem:
                yield problem
            elif entry.is_symlink():
                yield from self._link(path, name, kind)
            elif kind:
                yield self.request.task(name, folder.path, path, kind, settings)
            elif is_environment(self.project, path):
                yield Skipped(name, "virtual environment", expected=True)
            elif is_submodule(self.project, path):
                yield Skipped(name, "submodule")
            else:
                yield _Folder(path, name, ignores, ignored)

    def _is_tracked(self, path: Path) -> bool | None:
        """None if git cannot say."""
        if (root := repository_root(self.project, path.parent)) is None:
            return False
        names = tracked(self.project, root)
        return None if names is None else path.relative_to(root).as_posix() in names

    def _link(self, link: Path, name: str, kind: FileKind | None) -> Iterator[Found]:
        """What a link points at inside the tree is done, or left, under its own name."""
        path = Path(os.path.realpath(link))
        if not path.is_relative_to(self.top):
            yield Skipped(name, "outward link")
        elif not os.path.exists(path):
            yield Skipped(name, "broken link")
        elif kind and self._is_hidden(path):
            yield Skipped(name, "link to a skipped file")
        elif kind and not self._is_excluded(path, is_folder=False):
            settings = self.request.settings(path.parent)
            if self.request.kind_of(path.name, settings) is None:
                yield self.request.task(name, path.parent, path, kind, settings)

    def _is_hidden(self, file: Path) -> bool:
        """Whether the walk leaves out `file`, or a folder on the way to it."""
        ignores, path = ignore_files_above(self.project, self.top), self.top
        for part in file.relative_to(self.top).parts:
            ignores, path = [*ignores, gitignore_in(self.project, path)], path / part
            if is_ignored(ignores, path, path != file) or is_tool_folder(part):
                return True
            if path != file and (
                is_environment(self.project, path) or is_submodule(self.project, path)
            ):
                return True
        return False

    def _is_excluded(self, path: Path, is_folder: bool) -> bool:
        excludes = (*self.flag_excludes, *_stored_excludes(self.project, path.parent))
        return is_excluded(excludes, path, is_folder)


@remembered
def _stored_excludes(project: Project, folder: Path) -> tuple[Patterns, ...]:
    """Outer settings count too, or a file would be excluded in a walk but not when named."""
    try:
        settings, base = settings_in(project, folder)
    except ProjectFileError:
        settings, base = Settings(), folder
    if base is None:
        return ()
    outer = (
        patterns
        for above in upwards(project, base)[1:2]
        for patterns in _stored_excludes(project, above)
    )
    return (*exclude_patterns(settings.exclude, [base]), *outer)

"""Finding a project's extensions.

A *group* is the builds that must be ported together, as they share a file that uses torch. Mostly
that is one extension, or the two ways to build it: in setup.py, and on import.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from migrate.buildfiles.cmake import extensions as cmake_extensions
from migrate.buildfiles.cmake.unit import CMakeUnit
from migrate.core.errors import MigrateError
from migrate.core.results import FileError, RunResult, Skipped
from migrate.cpp.stable.reading.extension import (
    compiled_with,
    includes_header,
    is_old_header,
    is_stable_header,
    mentions_torch,
)
from migrate.engine.draft import Draft
from migrate.engine.languages import CMAKE, CPP, PYTHON
from migrate.project.builds import ExtensionBuild
from migrate.project.context import Context
from migrate.project.files import text_of
from migrate.project.index import index_root
from migrate.project.project import Project
from migrate.py.build import extensions as python_extensions
from migrate.py.model.unit import PyUnit
from migrate.releases.toolchains import CUDA, CXX
from migrate.run.files import disk
from migrate.run.files.discovery import discover
from migrate.run.request import Request, Task


class Build(NamedTuple):
    """An extension's build, and the file that has it."""

    script: Task
    details: ExtensionBuild


@dataclass(eq=False)
class Group:
    """The builds that are ported together, and their sources."""

    builds: list[Build] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # those that use torch, with links resolved
    links: list[str] = field(default_factory=list)  # the sources that a build names by a link


class Inventory(NamedTuple):
    """What a search of the project has found."""

    tasks: dict[str, Task]  # by path, the files that may be changed
    groups: list[Group]  # those that the user's paths ask for


def find_groups(request: Request, paths: Sequence[str], result: RunResult) -> Inventory:
    """Find the extensions that have a file under `paths`. Add what fails to `result`.

    The whole project is searched, as a header may be shared with an extension elsewhere in it.
    """
    project = request.project
    asked = [Path(os.path.realpath(path)) for path in paths]
    tasks = _discover(request, paths, asked, result)

    builds = []
    for task in tasks.values():
        try:
            builds += [Build(task, details) for details in _builds_in(project, task)]
        except MigrateError as error:
            if _is_under(task.path, asked):
                result.add(FileError(task.name, str(error)))
    groups = _grouped(project, builds)
    strays = _adopt_strays(project, tasks, groups)
    for path in strays:
        if _is_under(Path(path), asked):
            result.add(Skipped(tasks[path].name, "source with no build that can be read"))

    wanted = []
    for group in groups:
        files = [build.script.path for build in group.builds]
        files += [Path(path) for path in group.sources]
        if any(_is_under(path, asked) for path in files):
            wanted.append(group)
    return Inventory(tasks, wanted)


def _discover(
    request: Request, paths: Sequence[str], asked: list[Path], result: RunResult
) -> dict[str, Task]:
    """Return the files under `paths`, and the others of their projects."""
    tasks = {}
    for discovered in discover(request, paths):
        if isinstance(discovered, Task):
            tasks[str(discovered.path)] = discovered
        elif isinstance(discovered, FileError):
            result.add(discovered)
    roots = {index_root(request.project, path if path.is_dir() else path.parent) for path in asked}
    others = sorted(os.path.relpath(root) for root in roots if root and root not in asked)
    for discovered in discover(request, others):
        if isinstance(discovered, Task):
            tasks.setdefault(str(discovered.path), discovered)
    return tasks


def _is_under(path: Path, folders: list[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _builds_in(project: Project, task: Task) -> list[ExtensionBuild]:
    """Return the builds in one file, or raise MigrateError if it has some and cannot be read."""
    text = text_of(project, str(task.path))
    is_script = task.kind == PYTHON and b"cpp_extension" in text
    if not is_script and task.kind != CMAKE:
        return []
    unit = Draft.of(disk.read(task.path), task.kind, Context(task.path, project=project)).unit
    if isinstance(unit, PyUnit):
        return python_extensions.extension_builds(unit)
    assert isinstance(unit, CMakeUnit)
    return [build for build in cmake_extensions.extension_builds(unit) if build.sources]


def _uses_torch(project: Project, source: str) -> bool:
    if includes_header(project, source, is_old_header):
        return True
    return includes_header(project, source, is_stable_header)


def _shared_files(project: Project, sources: list[str]) -> set[str]:
    """Return the files of some sources that a port may change."""
    files = set(sources)
    for source in sources:
        for path in compiled_with(project, source):
            if mentions_torch(project, path):
                files.add(path)
    return files


def _grouped(project: Project, builds: list[Build]) -> list[Group]:
    """Sort the builds that use torch into groups."""
    groups: dict[Group, set[str]] = {}  # each with its files, and its names for linking
    for build in builds:
        real_paths = {path: os.path.realpath(path) for path in build.details.sources}
        sources = [real for real in real_paths.values() if _uses_torch(project, real)]
        is_unread = build.details.refusal is not None and not build.details.link_group
        if not sources and not is_unread:
            continue
        links = [path for path in real_paths if os.path.islink(path)]
        group = Group([build], sources, links)
        keys = _shared_files(project, sources)
        if build.details.link_group:
            keys.add(build.details.link_group)
        sharing = [other for other in groups if not keys.isdisjoint(groups[other])]
        for other in sharing:
            keys |= groups.pop(other)
            group = _merged(other, group)
        groups[group] = keys
    return list(groups)


def _merged(first: Group, second: Group) -> Group:
    sources = list(dict.fromkeys(first.sources + second.sources))
    return Group(first.builds + second.builds, sources, first.links + second.links)


def _adopt_strays(project: Project, tasks: dict[str, Task], groups: list[Group]) -> list[str]:
    """Add each source that is in no build to the group whose headers it shares. Return the rest."""
    built = {source for group in groups for source in group.sources}
    files = {group: _shared_files(project, group.sources) for group in groups}
    strays = []
    for path, task in tasks.items():
        is_source = task.kind == CPP and path.endswith(CXX + CUDA) and path not in built
        if not is_source or any(path in shared for shared in files.values()):
            continue
        if not includes_header(project, path, is_old_header):
            continue
        own = _shared_files(project, [path])
        sharing = [group for group in groups if not own.isdisjoint(files[group])]
        if not sharing:
            strays.append(path)
            continue
        merged = Group(sources=[path])
        for group in sharing:
            groups.remove(group)
            own |= files.pop(group)
            merged = _merged(group, merged)
        groups.append(merged)
        files[merged] = own
    return strays

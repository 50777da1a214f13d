"""Every file of a project, for finding what one file includes or is imported by."""

import os
import re
from pathlib import Path

from migrate.project.files import (
    entries_in,
    has_file,
    is_environment,
    is_tool_folder,
    repository_root,
    upwards,
)
from migrate.project.project import Project, fact, remembered

_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "migrate.toml", "CMakeLists.txt")
_MOST_STARS = 5  # each more can multiply the time of a match


@fact
def index_root(project: Project, folder: Path) -> Path | None:
    """The repository, or else the outermost folder that looks like a project."""
    marked = (
        above
        for above in reversed(upwards(project, folder))
        if any(has_file(project, above, marker) for marker in _PROJECT_MARKERS)
    )
    return repository_root(project, folder) or next(marked, None)


@remembered
def files_by_name(project: Project, root: Path) -> dict[str, list[str]]:
    """Ignored files and submodules are here too, since the compiler reads them. For facts only."""
    with project.recording():  # or each answer would rest on every folder
        return _walk(project, root)


@fact
def files_like(project: Project, folder: Path, pattern: str) -> tuple[str, ...]:
    """The files at a path from `folder`, in which `*` is any name and `**/` any folders."""
    full = os.path.normpath(os.path.join(folder, pattern))
    if "*" not in pattern:
        return (full,) if os.path.isfile(full) else ()
    if pattern.count("*") > _MOST_STARS:
        return ()
    expression = re.escape(full.replace(os.sep, "/")).replace(r"\*\*/", "(?:[^/]+/){0,}")
    matches = re.compile(expression.replace(r"\*", "[^/]*")).fullmatch
    ending = os.path.basename(full).rpartition("*")[2]
    named = files_by_name(project, index_root(project, folder) or folder).items()
    paths = (path for name, paths in named if name.endswith(ending) for path in paths)
    return tuple(sorted(path for path in paths if matches(path.replace(os.sep, "/"))))


def _walk(project: Project, root: Path) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    followed = set()
    pending = [root]
    while pending:
        folder = pending.pop()
        for entry in _entries(project, folder):
            if not (os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()):
                index.setdefault(entry.name, []).append(entry.path)
                continue
            path = folder / entry.name
            if entry.is_symlink():  # each once and within the project, so that no walk is endless
                link, target = folder.resolve() / entry.name, path.resolve()
                if link in followed or not target.is_relative_to(root) or target in link.parents:
                    continue
                followed.add(link)
            if not is_tool_folder(entry.name) and not is_environment(project, path):
                pending.append(path)
    return index


def _entries(project: Project, folder: Path) -> list[os.DirEntry[str]]:
    try:
        return entries_in(project, folder)
    except OSError:
        return []

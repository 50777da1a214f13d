"""An index of every file in a project, for finding the files that one includes or imports."""

import os
import re
from pathlib import Path

from migrate.project.files import (
    entries_if_possible,
    has_file,
    is_environment,
    is_tool_folder,
    repository_root,
    upwards,
)
from migrate.project.project import Project, fact, remembered

_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "migrate.toml", "CMakeLists.txt")
_MOST_STARS = 5  # in a pattern; each further one can multiply the time of a match


@fact
def index_root(project: Project, folder: Path) -> Path | None:
    """Return the top of the project that `folder` is in, or None if it seems to be in none.

    That is the repository's root, or else the outermost folder with a file such as setup.py.
    """
    if root := repository_root(project, folder):
        return root
    for candidate in reversed(upwards(project, folder)):
        if any(has_file(project, candidate, marker) for marker in _PROJECT_MARKERS):
            return candidate
    return None


@remembered
def files_by_name(project: Project, root: Path) -> dict[str, list[str]]:
    """Map each file name below `root` to the paths that have it.

    Ignored files and submodules are here too, since the compiler reads them. No read is recorded,
    so only a fact may rely on the index.
    """
    with project.unrecorded():  # or each answer would rest on every folder
        return _walk(project, root)


@fact
def files_like(project: Project, folder: Path, pattern: str) -> tuple[str, ...]:
    """Return the files that match a path from `folder`. `*` is any name, and `**/` any folders."""
    full_pattern = os.path.normpath(os.path.join(folder, pattern))
    if "*" not in pattern:
        return (full_pattern,) if os.path.isfile(full_pattern) else ()
    if pattern.count("*") > _MOST_STARS:
        return ()
    expression = _compile_glob(full_pattern)
    name_ending = os.path.basename(full_pattern).rpartition("*")[2]
    root = index_root(project, folder) or folder
    matching = []
    for name, paths in files_by_name(project, root).items():
        if name.endswith(name_ending):
            matching += [path for path in paths if expression.fullmatch(path.replace(os.sep, "/"))]
    return tuple(sorted(matching))


def _compile_glob(pattern: str) -> re.Pattern[str]:
    """Translate a pattern with `*` and `**/` into an expression for paths that use `/`."""
    expression = re.escape(pattern.replace(os.sep, "/"))
    expression = expression.replace(r"\*\*/", "(?:[^/]+/)*")
    expression = expression.replace(r"\*", "[^/]*")
    return re.compile(expression)


def _walk(project: Project, root: Path) -> dict[str, list[str]]:
    """Index the files below `root` by name, but not those of tools or environments."""
    index: dict[str, list[str]] = {}
    followed_links = set()
    pending = [root]
    while pending:
        folder = pending.pop()
        for entry in entries_if_possible(project, folder):
            # `entry.is_dir` raises for a link that loops.
            is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
            if not is_folder:
                index.setdefault(entry.name, []).append(entry.path)
                continue
            subfolder = folder / entry.name
            if entry.is_symlink():
                link = folder.resolve() / entry.name
                if link in followed_links or not _is_safe_to_follow(link, root):
                    continue
                followed_links.add(link)  # each only once, so that no walk is endless
            if not is_tool_folder(entry.name) and not is_environment(project, subfolder):
                pending.append(subfolder)
    return index


def _is_safe_to_follow(link: Path, root: Path) -> bool:
    """Tell whether a link leads to a folder inside `root` that is not one of its own parents."""
    target = link.resolve()
    return target.is_relative_to(root) and target not in link.parents

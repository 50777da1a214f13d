"""Every file of a project, for finding what one file includes or is imported by."""

import os
from functools import cache
from pathlib import Path

from migrate.project.files import is_environment, is_tool_folder, repository_root, upwards

_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "migrate.toml", "CMakeLists.txt")


@cache
def index_root(folder: Path) -> Path | None:
    """The repository, or else the outermost folder that looks like a project."""
    marked = (
        each
        for each in reversed(upwards(folder))
        if any(os.path.isfile(each / marker) for marker in _PROJECT_MARKERS)
    )
    return repository_root(folder) or next(marked, None)


@cache
def files_by_name(root: Path) -> dict[str, list[str]]:
    """Ignored files and submodules are here too, since the compiler reads them."""
    index: dict[str, list[str]] = {}
    followed = set()

    def is_wanted(path: Path) -> bool:
        if path.is_symlink():  # each once and within the project, so that no walk is endless
            link, target = path.parent.resolve() / path.name, Path(os.path.realpath(path))
            if link in followed or not target.is_relative_to(root) or target in link.parents:
                return False
            followed.add(link)
        return not is_tool_folder(path.name) and not is_environment(path)

    for folder, folders, files in os.walk(root, followlinks=True):
        folders[:] = [name for name in sorted(folders) if is_wanted(Path(folder, name))]
        for name in files:
            index.setdefault(name, []).append(os.path.join(folder, name))
    return index

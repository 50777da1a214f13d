"""The packages that are installed in an environment, read from their metadata. Nothing is run."""

import os
import re
from importlib.metadata import Distribution, distributions
from pathlib import Path

from migrate.project.project import Project, remembered

_PACKAGE_FOLDERS = ("site-packages", "dist-packages")


def package_holding(project: Project, path: Path) -> str | None:
    """Return the name and version of the installed package that has a file, such as `timm 0.4.5`.

    Without metadata it is the name of its folder. None means that the file is not installed.
    """
    for folder in path.parents:
        if folder.name not in _PACKAGE_FOLDERS:
            continue
        relative = path.relative_to(folder)
        owner = _owners_in(project, folder).get(relative.as_posix())
        return owner or re.sub(r"\.py$", "", relative.parts[0])
    return None


@remembered
def _owners_in(project: Project, folder: Path) -> dict[str, str]:
    """Return the package's name and version for each Python file in a folder of packages."""
    owners = {}
    for distribution in distributions(path=[os.fspath(folder)]):
        label = f"{distribution.name} {distribution.version}"
        for file in python_files(distribution):
            owners[file] = label
    return owners


def python_files(distribution: Distribution) -> list[str]:
    """Return a package's Python files, as paths with `/` from its folder of packages."""
    return [file.as_posix() for file in distribution.files or [] if file.suffix == ".py"]

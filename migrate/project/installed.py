"""The packages that are installed in an environment, read from their metadata. Nothing is run."""

import json
import os
from dataclasses import dataclass
from importlib.metadata import Distribution, distributions
from pathlib import Path, PurePosixPath

from migrate.project.project import Project, remembered

_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_WHERE_PACKAGES_ARE = (
    "lib*/python*/*-packages",
    "Lib/site-packages",
    "local/lib/python*/*-packages",
)


@dataclass(frozen=True, eq=False)
class Installed:
    """One distribution, such as `scikit-learn`, which may have several packages to import."""

    name: str
    version: str
    folder: Path  # the site-packages that it is in
    files: list[PurePosixPath]  # from that folder
    requirements: list[str]  # as its metadata has them
    editable_source: str  # where its code is if it was installed with `-e`, and else empty


def package_folders(environment: Path) -> list[Path]:
    """Return the site-packages of an environment, given its folder, its Python, or one of them."""
    if environment.is_file():
        environment = environment.absolute().parent
        if environment.name in ("bin", "Scripts"):
            environment = environment.parent
    folders = []
    for pattern in _WHERE_PACKAGES_ARE:
        folders += sorted(environment.glob(pattern))
    if not folders and any(environment.glob("*.*-info")):
        folders = [environment]
    return list(dict.fromkeys(folder.resolve() for folder in folders))  # lib64 is a link to lib


@remembered
def installed_in(project: Project, folder: Path) -> list[Installed]:
    """Return the distributions in a folder of packages, but for any whose metadata is damaged."""
    installed = []
    for distribution in distributions(path=[os.fspath(folder)]):
        try:
            installed.append(_describe(distribution, folder))
        except (OSError, ValueError, TypeError):
            continue
    return sorted(installed, key=lambda package: package.name.lower())


def package_holding(project: Project, path: Path) -> str | None:
    """Return the name and version of the installed package that has a file, such as `timm 0.4.5`.

    Without metadata it is the name of its folder. None means that the file is not installed.
    """
    for folder in path.parents:
        if folder.name not in _PACKAGE_FOLDERS:
            continue
        relative = PurePosixPath(path.relative_to(folder).as_posix())
        if owner := _owners_in(project, folder).get(relative):
            return f"{owner.name} {owner.version}"
        return relative.parts[0].removesuffix(".py")
    return None


@remembered
def _owners_in(project: Project, folder: Path) -> dict[PurePosixPath, Installed]:
    owners = {}
    for package in installed_in(project, folder):
        owners.update(dict.fromkeys(package.files, package))
    return owners


def _describe(distribution: Distribution, folder: Path) -> Installed:
    """Read an installed package's metadata. Raise ValueError if it has no name."""
    fields = distribution.metadata.json
    if "name" not in fields:
        raise ValueError("no name")
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    editable_source = ""
    if origin.get("dir_info", {}).get("editable"):
        editable_source = origin.get("url", "").removeprefix("file://")
    return Installed(
        name=str(fields["name"]),
        version=str(fields.get("version", "")),
        folder=folder,
        files=_files(distribution, folder),
        requirements=distribution.requires or [],
        editable_source=editable_source,
    )


def _files(distribution: Distribution, folder: Path) -> list[PurePosixPath]:
    """Return a distribution's files. An egg has no list of them, and only names its packages."""
    if distribution.read_text("RECORD"):
        return [PurePosixPath(file) for file in distribution.files or []]
    paths = []
    for name in (distribution.read_text("top_level.txt") or "").split():
        paths += [*folder.glob(f"{name}.py"), *folder.glob(f"{name}/**/*.*")]
    return [PurePosixPath(path.relative_to(folder).as_posix()) for path in paths]

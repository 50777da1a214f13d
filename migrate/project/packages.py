"""Which package a folder is, and which file an import gets."""

import os
from pathlib import Path

from migrate.project.files import has_entry, has_file, upwards
from migrate.project.index import index_root
from migrate.project.project import Project, fact, remembered

_SOURCE_FOLDERS = ("", "src", "python", "lib")


@remembered
def package_of(project: Project, folder: Path) -> tuple[str, ...]:
    if folder.parent == folder:
        return ()
    above = package_of(project, folder.parent)
    return (*above, folder.name) if above or has_file(project, folder, "__init__.py") else ()


@remembered
def is_in_torch(project: Project, folder: Path) -> bool:
    """In the package itself, or anywhere in a checkout of PyTorch."""
    parts = ("aten/src/ATen", "torch/__init__.py")
    if has_entry(project, folder, "aten") and all((folder / part).exists() for part in parts):
        return True
    is_package = package_of(project, folder)[:1] == ("torch",)
    return is_package or any(is_in_torch(project, up) for up in upwards(project, folder)[1:2])


@fact
def module_file(project: Project, folder: Path, module: str) -> Path | None:
    """The file that a file in `folder` gets by importing `module`, if it is the project's."""
    parts = module.lstrip(".").split(".")
    for base in _bases(project, folder, module):
        stem = os.path.join(base, *parts)
        for file in (os.path.join(stem, "__init__.py"), *([f"{stem}.py"] if parts[0] else [])):
            if os.path.isfile(file):
                return Path(file)
    return None


@fact
def module_home(project: Project, folder: Path, module: str) -> Path | None:
    """Where the file of `module` is or belongs, seen from a file in `folder`."""
    *package, last = module.split(".")
    paths = [base.joinpath(*package, f"{last}.py") for base in _bases(project, folder, module)]
    if not package:  # a module without a package goes beside the project's packages
        home = index_root(project, folder) or folder
        home = home / "src" if folder.is_relative_to(home / "src") else home
        return next(filter(os.path.isfile, paths), home / f"{last}.py")
    for marker in (f"{last}.py", "__init__.py", os.curdir):
        if found := [path for path in paths if os.path.exists(path.parent / marker)]:
            return found[0]
    return None


def _bases(project: Project, folder: Path, module: str) -> list[Path]:
    if level := len(module) - len(module.lstrip(".")):
        return [folder, *folder.parents][level - 1 : level]
    return _import_roots(project, folder)


@remembered
def _import_roots(project: Project, folder: Path) -> list[Path]:
    places = ((above, source) for above in upwards(project, folder) for source in _SOURCE_FOLDERS)
    return [above / name for above, name in places if not name or has_entry(project, above, name)]

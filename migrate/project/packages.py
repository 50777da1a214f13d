"""Which package a folder is, and which file an import gets."""

import os
from pathlib import Path

from migrate.core.file_names import NOTEBOOK_SUFFIX
from migrate.project.files import entries_in, has_entry, has_file, upwards
from migrate.project.index import files_by_name, index_root
from migrate.project.project import Project, fact, remembered

_SOURCE_FOLDERS = ("src", "python", "lib")


@remembered
def package_of(project: Project, folder: Path) -> tuple[str, ...]:
    """Return the parts of the dotted name of the package that `folder` is; none if it is none."""
    if folder.parent == folder:
        return ()
    above = package_of(project, folder.parent)
    if above or has_file(project, folder, "__init__.py"):
        return (*above, folder.name)
    return ()


@remembered
def is_in_torch(project: Project, folder: Path) -> bool:
    """Tell whether `folder` is in the torch package, or anywhere in a checkout of PyTorch."""
    landmarks = ("aten/src/ATen", "torch/__init__.py")
    if has_entry(project, folder, "aten") and all((folder / path).exists() for path in landmarks):
        return True
    if package_of(project, folder)[:1] == ("torch",):
        return True
    return len(upwards(project, folder)) > 1 and is_in_torch(project, folder.parent)


@remembered
def module_file(project: Project, folder: Path, module: str) -> Path | None:
    """Return the project's file that a file in `folder` gets by importing `module`, if any."""
    name = module.lstrip(".")
    if name == module:
        bases = _roots_having(project, folder, name.partition(".")[0])
    else:
        bases = _search_path(project, folder, module)
    for base in bases:
        if file := _module_below(project, base, name):
            return file
    return None


@remembered
def _roots_having(project: Project, folder: Path, top: str) -> list[Path]:
    """Return the import roots of a file in `folder` that have a module or a folder called `top`."""
    roots = []
    for root in _import_roots(project, folder):
        if has_entry(project, root, top) or has_file(project, root, f"{top}.py"):
            roots.append(root)
    return roots


@fact
def _module_below(project: Project, base: Path, module: str) -> Path | None:
    """Return the file of a module, if `base` has it. An empty name means the package `base`."""
    stem = os.path.join(base, *module.split("."))
    if os.path.isfile(os.path.join(stem, "__init__.py")):
        return Path(stem, "__init__.py")
    if module and os.path.isfile(f"{stem}.py"):
        return Path(f"{stem}.py")
    return None


@fact
def top_level_names(project: Project, folder: Path) -> frozenset[str]:
    """Return the project's top-level modules and packages, as a file in `folder` sees them."""
    names = set()
    for base in _import_roots(project, folder):
        names |= _importable_in(project, base)
    return frozenset(names)


@remembered
def _importable_in(project: Project, folder: Path) -> set[str]:
    """Return the names of the modules and packages that stand directly in a folder."""
    try:
        entries = entries_in(project, folder)
    except OSError:
        return set()
    names = set()
    for entry in entries:
        name = entry.name.removesuffix(".py")
        if name.isidentifier() and (name != entry.name or os.path.isdir(entry)):
            names.add(name)
    return names


@fact
def folders_holding(project: Project, root: Path, name: str) -> tuple[Path, ...]:
    """Return each folder under `root` that has a module, a package or a notebook called `name`."""
    files = files_by_name(project, root)
    folders = set()
    for path in (*files.get(f"{name}.py", ()), *files.get(name + NOTEBOOK_SUFFIX, ())):
        folders.add(Path(path).parent)
    for path in files.get("__init__.py", ()):
        if os.path.basename(os.path.dirname(path)) == name:
            folders.add(Path(path).parent.parent)
    return tuple(sorted(folders))


@fact
def module_home(project: Project, folder: Path, module: str) -> Path | None:
    """Return where the file of `module` is, or belongs, as seen from a file in `folder`.

    Return None if the module's package is not there.
    """
    *package, last = module.split(".")
    paths = [
        base.joinpath(*package, f"{last}.py") for base in _search_path(project, folder, module)
    ]
    if not package:
        for path in paths:
            if os.path.isfile(path):
                return path
        # A module without a package goes beside the project's packages.
        home = index_root(project, folder) or folder
        if folder.is_relative_to(home / "src"):
            home = home / "src"
        return home / f"{last}.py"
    # Best is a folder that has the module, then one that is a package, then any of the right name.
    for marker in (f"{last}.py", "__init__.py", os.curdir):
        for path in paths:
            if os.path.exists(path.parent / marker):
                return path
    return None


def _search_path(project: Project, folder: Path, module: str) -> list[Path]:
    """Return the folders in which an import of `module` from `folder` is looked for."""
    level = len(module) - len(module.lstrip("."))
    if level == 0:
        return _import_roots(project, folder)
    folders = [folder, *folder.parents]
    return [folders[level - 1]] if level <= len(folders) else []


@remembered
def _import_roots(project: Project, folder: Path) -> list[Path]:
    """Return the folders that may be on `sys.path` when a file in `folder` runs, nearest first."""
    roots = []
    for above in upwards(project, folder):
        roots.append(above)
        roots.extend(above / name for name in _SOURCE_FOLDERS if has_entry(project, above, name))
    return roots

"""Finding and reading the files that describe a project."""

import os
import re
import tomllib
from operator import attrgetter
from pathlib import Path
from typing import Any

from migrate.core.document import searchable
from migrate.core.errors import ProjectFileError
from migrate.project.project import Project, fact, remembered

_TOOL_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".ipynb_checkpoints", ".eggs", "__pycache__", "node_modules"}
)


@remembered
def entries_in(project: Project, folder: Path) -> list[os.DirEntry[str]]:
    """For discovery and for facts: it records no read of its own."""
    with os.scandir(folder) as scan:
        return sorted(scan, key=attrgetter("name"))


@remembered
def names_in(project: Project, folder: Path) -> frozenset[str] | None:
    """In lower case. One listing answers the dozen questions that are asked of each folder."""
    try:
        return frozenset([entry.name.lower() for entry in entries_in(project, folder)])
    except OSError:
        return None


def may_have(project: Project, folder: Path, name: str) -> bool:
    names = names_in(project, folder)
    return names is None or name.lower() in names


@fact
def has_file(project: Project, folder: Path, name: str) -> bool:
    return may_have(project, folder, name) and os.path.isfile(os.path.join(folder, name))


@fact
def has_entry(project: Project, folder: Path, name: str) -> bool:
    return may_have(project, folder, name) and os.path.exists(os.path.join(folder, name))


@fact
def text_of(project: Project, path: str) -> bytes:
    """A file that is only searched. What cannot be read cannot be compiled or imported."""
    if project.buffers and Path(path) in project.buffers:
        return searchable(project.buffers[Path(path)])
    return read_if_possible(path)


@fact
def repository_root(project: Project, folder: Path) -> Path | None:
    if any(has_entry(project, folder, name) for name in (".git", ".hg")):
        return folder
    return None if (parent := folder.parent) == folder else repository_root(project, parent)


@remembered
def upwards(project: Project, folder: Path) -> tuple[Path, ...]:
    """`folder` and its parents, as far as the repository's root."""
    is_last = repository_root(project, folder) == folder or folder.parent == folder
    return (folder,) if is_last else (folder, *upwards(project, folder.parent))


def is_tool_folder(name: str) -> bool:
    return name in _TOOL_FOLDERS


def is_environment(project: Project, folder: Path) -> bool:
    is_installed = folder.name in ("site-packages", "dist-packages")
    return is_installed or any(
        has_entry(project, folder, name) for name in ("pyvenv.cfg", "conda-meta")
    )


def read_text(path: Path) -> str:
    try:
        return as_text(path.read_bytes())
    except OSError as error:
        raise ProjectFileError(path, f"cannot read: {error.strerror}") from None


def as_text(data: bytes) -> str:
    """Editors on Windows add byte order marks, and `pip freeze >` there writes UTF-16."""
    text = searchable(data).decode("utf-8-sig", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ProjectFileError(path, f"invalid TOML: {error}") from None


def subtable(table: object, *keys: str) -> dict[str, Any]:
    """A nested table, or an empty one if the path is missing or holds something else."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def is_submodule(project: Project, folder: Path) -> bool:
    # Clones side by side are not submodules of the plain folder that holds them.
    is_clone = repository_root(project, folder) == folder and os.path.isdir(folder / ".git")
    if has_file(project, folder, ".git") or (is_clone and repository_root(project, folder.parent)):
        return True
    return folder in _listed_submodules(project, folder.parent)


@remembered
def outermost_root(project: Project, folder: Path) -> Path | None:
    """The root of the repository, or of the one that has it as a submodule."""
    root = repository_root(project, folder)
    if root and root in _listed_submodules(project, root.parent):
        return outermost_root(project, root.parent) or root
    return root


@remembered
def _listed_submodules(project: Project, folder: Path) -> frozenset[Path]:
    """Those of `folder` and of the folders above it."""
    text = read_text(folder / ".gitmodules") if has_file(project, folder, ".gitmodules") else ""
    names = re.findall(r"^\s*path\s*=\s*\"?(.*?)\"?\s*$", text, re.MULTILINE)
    above = frozenset[Path]().union(
        *(_listed_submodules(project, up) for up in upwards(project, folder)[1:2])
    )
    return above.union(folder / name for name in names) if names else above


def is_python_script(path: Path) -> bool:
    if path.suffix or not os.path.isfile(path):
        return False
    try:
        with path.open("rb") as file:
            first_line = file.readline(200)
    except OSError:
        return False
    return first_line.startswith(b"#!") and b"python" in first_line


def read_if_possible(path: str | Path) -> bytes:
    try:
        if os.path.isfile(path):
            with open(path, "rb", buffering=0) as file:
                return searchable(file.read())
    except OSError:
        pass
    return b""

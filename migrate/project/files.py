"""Finding and reading the files that describe a project."""

import os
import re
import tomllib
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from migrate.core.errors import ProjectFileError
from migrate.engine.document import searchable

_TOOL_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".ipynb_checkpoints", ".eggs", "__pycache__", "node_modules"}
)


@cache
def entries_in(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as scan:
        return sorted(scan, key=attrgetter("name"))


@cache
def names_in(folder: Path) -> frozenset[str] | None:
    """One listing answers the dozen questions that are asked of each folder."""
    try:
        return frozenset([each.name.lower() for each in entries_in(folder)])
    except OSError:
        return None


def may_have(folder: Path, name: str) -> bool:
    names = names_in(folder)
    return names is None or name.lower() in names


def has_file(folder: Path, name: str) -> bool:
    return may_have(folder, name) and os.path.isfile(os.path.join(folder, name))


@cache
def repository_root(folder: Path) -> Path | None:
    if any(may_have(folder, each) and os.path.exists(folder / each) for each in (".git", ".hg")):
        return folder
    return None if (parent := folder.parent) == folder else repository_root(parent)


@cache
def upwards(folder: Path) -> tuple[Path, ...]:
    """`folder` and its parents, as far as the repository's root."""
    is_last = repository_root(folder) == folder or folder.parent == folder
    return (folder,) if is_last else (folder, *upwards(folder.parent))


def is_tool_folder(name: str) -> bool:
    return name in _TOOL_FOLDERS


def is_environment(folder: Path) -> bool:
    markers = ("pyvenv.cfg", "conda-meta")
    is_installed = folder.name in ("site-packages", "dist-packages")
    return is_installed or any(
        may_have(folder, each) and os.path.exists(folder / each) for each in markers
    )


def read_text(path: Path) -> str:
    """Editors on Windows add byte order marks, and `pip freeze >` there writes UTF-16."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ProjectFileError(path, f"cannot read: {error.strerror}") from None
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


def is_submodule(folder: Path) -> bool:
    # Clones side by side are not submodules of the plain folder that holds them.
    is_clone = repository_root(folder) == folder and os.path.isdir(folder / ".git")
    if has_file(folder, ".git") or (is_clone and repository_root(folder.parent)):
        return True
    return folder in _listed_submodules(folder.parent)


@cache
def _listed_submodules(folder: Path) -> frozenset[Path]:
    """Those of `folder` and of the folders above it."""
    text = read_text(folder / ".gitmodules") if has_file(folder, ".gitmodules") else ""
    names = re.findall(r"^\s*path\s*=\s*\"?(.*?)\"?\s*$", text, re.MULTILINE)
    above = next(map(_listed_submodules, upwards(folder)[1:2]), frozenset())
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
    """For a file that is only searched. What cannot be read cannot be compiled or imported."""
    try:
        if os.path.isfile(path):
            with open(path, "rb", buffering=0) as file:
                return searchable(file.read())
    except OSError:
        pass
    return b""

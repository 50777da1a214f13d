"""Finding and reading the files that describe a project."""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from migrate.core.errors import ProjectFileError
from migrate.engine.document import searchable

_TOOL_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".ipynb_checkpoints", ".eggs", "__pycache__", "node_modules"}
)


@cache
def repository_root(folder: Path) -> Path | None:
    if (folder / ".git").exists() or (folder / ".hg").is_dir():
        return folder
    return None if folder.parent == folder else repository_root(folder.parent)


def upwards(folder: Path) -> list[Path]:
    """`folder` and its parents, as far as the repository's root."""
    folders = [folder, *folder.parents]
    root = repository_root(folder)
    return folders[: folders.index(root) + 1] if root else folders


def is_tool_folder(name: str) -> bool:
    return name in _TOOL_FOLDERS


def is_environment(folder: Path) -> bool:
    markers = ("pyvenv.cfg", "conda-meta")
    is_installed = folder.name in ("site-packages", "dist-packages")
    return is_installed or any(os.path.exists(folder / marker) for marker in markers)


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

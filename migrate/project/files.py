"""Looking at a project's folders and reading its files.

`@fact` and `@remembered` both keep a function's answers for the run. A fact also records that it
was asked, so that a cached result is dropped once the answer changes.
"""

import os
import re
from operator import attrgetter
from pathlib import Path
from typing import Any

import tomli

from migrate.core.document import searchable
from migrate.core.errors import ProjectFileError
from migrate.project.project import Project, fact, remembered

_TOOL_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".ipynb_checkpoints", ".eggs", "__pycache__", "node_modules"}
)
# A line of .gitmodules such as `path = third_party/cutlass`.
_SUBMODULE_PATH = re.compile(r'^\s*path\s*=\s*"?(.*?)"?\s*$', re.MULTILINE)
_LONGEST_SHEBANG = 200


@remembered
def entries_in(project: Project, folder: Path) -> list[os.DirEntry[str]]:
    """List a folder, sorted by name, or raise OSError.

    No read is recorded, so only discovery and facts may rely on the listing.
    """
    with os.scandir(folder) as scan:
        return sorted(scan, key=attrgetter("name"))


def entries_if_possible(project: Project, folder: Path) -> list[os.DirEntry[str]]:
    """List a folder as `entries_in` does, but return nothing if it cannot be read."""
    try:
        return entries_in(project, folder)
    except OSError:
        return []


@remembered
def _lowercase_names_in(project: Project, folder: Path) -> frozenset[str] | None:
    """Return the names in a folder, in lower case, or None if it cannot be listed."""
    try:
        return frozenset([entry.name.lower() for entry in entries_in(project, folder)])
    except OSError:
        return None


def may_have(project: Project, folder: Path, name: str) -> bool:
    """Return False if a folder surely has nothing of that name, in upper or lower case.

    So one listing answers most of the dozen questions that are asked of each folder.
    """
    names = _lowercase_names_in(project, folder)
    return names is None or name.lower() in names


@fact
def has_file(project: Project, folder: Path, name: str) -> bool:
    return may_have(project, folder, name) and os.path.isfile(os.path.join(folder, name))


@fact
def has_entry(project: Project, folder: Path, name: str) -> bool:
    """Tell whether a folder has a file or a subfolder of that name."""
    return may_have(project, folder, name) and os.path.exists(os.path.join(folder, name))


@fact
def text_of(project: Project, path: str) -> bytes:
    """Return a file's text for searching. An editor's unsaved text takes the place of the file.

    A file that cannot be read counts as empty, since it cannot be compiled or imported either.
    """
    if project.buffers and Path(path) in project.buffers:
        return searchable(project.buffers[Path(path)])
    return read_if_possible(path)


@fact
def repository_root(project: Project, folder: Path) -> Path | None:
    """Return the root of the nearest git or Mercurial repository, or None if there is none."""
    if has_entry(project, folder, ".git") or has_entry(project, folder, ".hg"):
        return folder
    if folder.parent == folder:
        return None
    return repository_root(project, folder.parent)


@remembered
def upwards(project: Project, folder: Path) -> tuple[Path, ...]:
    """Return `folder` and its parents, nearest first, as far as the repository's root."""
    if repository_root(project, folder) == folder or folder.parent == folder:
        return (folder,)
    return (folder, *upwards(project, folder.parent))


def folder_above(project: Project, folder: Path) -> Path | None:
    """Return the parent of `folder`, or None at the root of the repository or the file system."""
    if len(upwards(project, folder)) == 1:
        return None
    return folder.parent


def is_tool_folder(name: str) -> bool:
    """Tell whether a folder of that name belongs to a tool, as `.git` does."""
    return name in _TOOL_FOLDERS


def is_environment(project: Project, folder: Path) -> bool:
    """Tell whether a folder is a virtual or conda environment, or has installed packages."""
    if folder.name in ("site-packages", "dist-packages"):
        return True
    return has_entry(project, folder, "pyvenv.cfg") or has_entry(project, folder, "conda-meta")


def is_submodule(project: Project, folder: Path) -> bool:
    """Tell whether a folder is a git submodule, or a clone inside another repository."""
    if has_file(project, folder, ".git"):
        return True
    is_clone = repository_root(project, folder) == folder and os.path.isdir(folder / ".git")
    # Clones side by side are not submodules of the plain folder that contains them.
    if is_clone and repository_root(project, folder.parent):
        return True
    return folder in _listed_submodules(project, folder.parent)


@remembered
def outermost_root(project: Project, folder: Path) -> Path | None:
    """Return the root of the repository, or of the outermost one that has it as a submodule."""
    root = repository_root(project, folder)
    if root and root in _listed_submodules(project, root.parent):
        return outermost_root(project, root.parent) or root
    return root


@remembered
def _listed_submodules(project: Project, folder: Path) -> frozenset[Path]:
    """Return the paths that a .gitmodules in `folder`, or in a folder above it, lists."""
    names = []
    if has_file(project, folder, ".gitmodules"):
        names = _SUBMODULE_PATH.findall(read_text(folder / ".gitmodules"))
    listed = frozenset(folder / name for name in names)
    if parent := folder_above(project, folder):
        listed |= _listed_submodules(project, parent)
    return listed


def is_python_script(path: Path) -> bool:
    """Tell whether a file has no suffix, and starts with a `#!` line that names Python."""
    if path.suffix or not os.path.isfile(path):
        return False
    try:
        with path.open("rb") as file:
            first_line = file.readline(_LONGEST_SHEBANG)
    except OSError:
        return False
    return first_line.startswith(b"#!") and b"python" in first_line


def read_if_possible(path: str | Path) -> bytes:
    """Return a file's text for searching, or nothing if it cannot be read. No read is recorded."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb", buffering=0) as file:
            return searchable(file.read())
    except OSError:
        return b""


def read_text(path: Path) -> str:
    """Read a file that configures the project, or raise ProjectFileError."""
    try:
        return as_text(path.read_bytes())
    except OSError as error:
        raise ProjectFileError(path, f"cannot read: {error.strerror}") from None


def as_text(data: bytes) -> str:
    """Decode a file that configures the project, and end each line with LF.

    Editors on Windows add byte order marks, and `pip freeze >` there writes UTF-16.
    """
    text = searchable(data).decode("utf-8-sig", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_toml(text: str) -> dict[str, Any]:
    """Parse TOML, or raise a ValueError with a message for the user."""
    try:
        return tomli.loads(text)
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"invalid TOML: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file, or raise ProjectFileError."""
    try:
        return parse_toml(read_text(path))
    except ValueError as error:
        raise ProjectFileError(path, str(error)) from None


def subtable(table: object, *keys: str) -> dict[str, Any]:
    """Follow keys into nested tables. Return an empty table if one is missing or is no table."""
    if not isinstance(table, dict):
        return {}
    if not keys:
        return table
    return subtable(table.get(keys[0]), *keys[1:])

"""Where statements about torch stand: in a folder's project files, or in a source itself."""

import os
import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

from migrate.core.errors import ProjectFileError
from migrate.project.files import as_text, entries_in, read_text
from migrate.project.project import Project, fact, remembered
from migrate.requirements import (
    conda_format,
    lock_formats,
    pip_formats,
    setup_formats,
    toml_formats,
)
from migrate.requirements.constraints import Constraint, unread
from migrate.requirements.statements import Include, Reader, Role

PACKAGE_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_READERS: dict[str, Reader] = {
    r"pyproject\.toml": toml_formats.pyproject,
    r"setup\.cfg": setup_formats.setup_cfg,
    r"setup\.py": setup_formats.setup_py,
    r"pixi\.toml": toml_formats.pixi,
    r"pipfile": toml_formats.pipfile,
    r"(?:uv|poetry|pdm)\.lock|pylock\.(?:[^.]+\.)?toml": lock_formats.packages,
    r"pipfile\.lock": lock_formats.pipenv,
    r"pixi\.lock|.*conda-lock\.ya?ml|conda-.*\.lock": lock_formats.addresses,
    r".*\.ya?ml": conda_format.environment,
    r"(?:.*requirement|constraints|reqs).*\.(?:txt|in|pip|lock)": pip_formats.requirements_file,
}
_KNOWN_NAME = re.compile("|".join(_READERS))
_SUBFOLDERS = ("requirements", "reqs", "conda", "envs", "environments")
_CONDA_KEY = re.compile(r"^dependencies\s*:", re.MULTILINE)
_LARGEST_CONDA_FILE = 1 << 20


class Stated(NamedTuple):
    constraint: Constraint
    role: Role
    path: Path


def reader_for(path: Path, is_source: bool = False) -> Reader:
    """A file under an unknown name is one that another includes, and so in pip's format."""
    name = path.name.lower()
    if is_source:
        return pip_formats.notebook if name.endswith(".ipynb") else toml_formats.script
    readers = (reader for pattern, reader in _READERS.items() if re.fullmatch(pattern, name))
    return next(readers, pip_formats.requirements_file)


def stated_by(path: Path, data: bytes) -> tuple[Stated, ...]:
    """What a script or notebook asks for itself."""
    is_notebook = path.suffix.lower() == ".ipynb"
    if (b"install" if is_notebook else b"# /// script") not in data:
        return ()
    try:
        found = list(reader_for(path, is_source=True)(as_text(data)))
    except ValueError as error:
        return (Stated(unread(str(error)), Role.RUNTIME, path),)
    return tuple(Stated(*stated, path) for stated in found if not isinstance(stated, Include))


@remembered
def stated_in(project: Project, folder: Path) -> tuple[Stated, ...]:
    """By the project files of one folder, and the files that they include."""
    stated: list[Stated] = []
    pending = [
        (path, reader_for(path), _role_of(path, folder)) for path in declaring(project, folder)
    ]
    seen = set()
    for path, reader, lesser in pending:
        try:
            found = list(reader(project_text(project, path) or ""))
        except ValueError as error:
            if path.suffix in (".yml", ".yaml") and path.stem != "environment":
                # It only looked like conda's, and may be a template or another tool's.
                is_named_so = re.search("env|conda", str(path.relative_to(folder)).lower())
                role = lesser if lesser and is_named_so else Role.OPTIONAL
                stated.append(Stated(unread(str(error)), role, path))
                continue
            raise ProjectFileError(path, str(error)) from None
        for item in found:
            role = lesser if lesser and item.role is Role.ENVIRONMENT else item.role
            if not isinstance(item, Include):
                stated.append(Stated(item.constraint, role, path))
            elif project_text(project, named := resolved(project, path, item.name)) is None:
                missing = unread(f"it includes {item.name}, which is not there")
                stated.append(Stated(missing, role, path))
            elif (named, role) not in seen:
                seen.add((named, role))
                pending.append((named, partial(pip_formats.requirements_file, role=role), None))
    return tuple(dict.fromkeys(stated))


@fact
def declaring(project: Project, folder: Path) -> tuple[Path, ...]:
    """The files that may state what the sources in and below `folder` need."""
    names = _names(project, folder)
    paths = [folder / name for name in names if _KNOWN_NAME.fullmatch(name.lower())]
    for sub in (folder / name for name in _SUBFOLDERS if name in names):
        inner = [sub / name for name in _names(project, sub)]
        inner += [deeper / name for deeper in inner for name in _names(project, deeper)]
        suffixes = (".txt", ".in") if sub.name.startswith("req") else ()
        paths += [path for path in inner if path.suffix in (*suffixes, ".yml", ".yaml")]
    return tuple(path for path in paths if os.path.isfile(path) and not _is_other_yaml(path))


@fact
def project_text(project: Project, path: Path) -> str | None:
    if path in project.buffers:
        return as_text(project.buffers[path])
    return read_text(path) if os.path.isfile(path) else None


def _names(project: Project, folder: Path) -> list[str]:
    try:
        return [entry.name for entry in entries_in(project, folder)]
    except OSError:
        return []


def _is_other_yaml(path: Path) -> bool:
    """conda's files go by any name, so they are known by their key."""
    if reader_for(path) is not conda_format.environment or path.stem == "environment":
        return False
    try:
        with path.open("rb") as file:
            head = as_text(file.read(_LARGEST_CONDA_FILE))
    except OSError:
        return True
    return not (_CONDA_KEY.search(head) and ("torch" in head or "pip" in head))


def _role_of(path: Path, folder: Path) -> Role | None:
    """The lesser role that the name of a file, or a folder of docs around it, gives its text."""
    if path.name in PACKAGE_FILES:
        return None
    is_docs = folder.name in ("doc", "docs")
    return Role.DOCS if is_docs else Role.ENVIRONMENT.narrowed_by(str(path.relative_to(folder)))


@fact
def resolved(project: Project, includer: Path, name: str) -> Path:
    return Path(os.path.realpath(includer.parent / name.replace("\0", "")))

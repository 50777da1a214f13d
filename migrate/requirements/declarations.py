"""Finding a project's declarations: its statements about torch, each with the file that makes it.

They stand in a folder's project files, such as pyproject.toml, or in a script or notebook itself.
A "reader" turns the text of one format into statements. A statement's "role" says whom it applies
to, such as all users or only developers. One that is "unread" has no version that can be made out.
"""

import os
import re
from collections import deque
from functools import partial
from pathlib import Path
from typing import NamedTuple

from migrate.core.errors import ProjectFileError
from migrate.project.files import as_text, entries_if_possible, is_environment, read_text
from migrate.project.project import Project, fact, remembered
from migrate.requirements import (
    ci_formats,
    conda_formats,
    docker_formats,
    libtorch_formats,
    lock_formats,
    pip_formats,
    setup_formats,
    toml_formats,
)
from migrate.requirements.constraints import Constraint, unread
from migrate.requirements.statements import Include, Reader, Role, Statement

PACKAGE_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
# By a pattern for the file's name in lower case. The first that matches wins.
_READERS: dict[str, Reader] = {
    r"pyproject\.toml": toml_formats.read_pyproject,
    r"setup\.cfg": setup_formats.read_setup_cfg,
    r"setup\.py": setup_formats.read_setup_py,
    r"pixi\.toml": toml_formats.read_pixi_toml,
    r"pipfile": toml_formats.read_pipfile,
    r"(?:uv|poetry|pdm)\.lock|pylock\.(?:[^.]+\.)?toml": lock_formats.read_toml_lock,
    r"pipfile\.lock": lock_formats.read_pipfile_lock,
    r"pixi\.lock|.*conda-lock\.ya?ml": lock_formats.read_yaml_lock,
    r"conda-.*\.lock": lock_formats.read_explicit_lock,
    r"\.gitlab-ci\.yml": ci_formats.read_workflow,
    r"(?:meta|recipe)\.ya?ml": conda_formats.read_recipe,
    r".*\.ya?ml": conda_formats.read_environment,
    r"(?:.*requirement|constraints|reqs).*\.(?:txt|in|pip|lock)": (
        pip_formats.read_requirements_file
    ),
    # Also Dockerfile.gpu and gpu.dockerfile, but not a Dockerfile.dockerignore or a script.
    r"(?:.*[._-])?(?:docker|container)file(?![\w.-]*(?:ignore|\.py|\.md)$)(?:[._-].*)?": (
        docker_formats.read_dockerfile
    ),
    r"tox\.ini": ci_formats.read_tox_ini,
    r"makefile|.*\.sh": ci_formats.read_shell_script,
    r"cmakelists\.txt": libtorch_formats.read_cmake_lists,
    r"\.python-version": pip_formats.read_python_version,
}
_KNOWN_NAME = re.compile("|".join(_READERS))
_YAML_SUFFIXES = (".yml", ".yaml")
_LIST_SUFFIXES = (".txt", ".in", *_YAML_SUFFIXES)
# The subfolders in which any file with one of these suffixes counts, whatever its name. So does any
# Dockerfile there.
_SUFFIXES_BY_SUBFOLDER = {
    "requirements": _LIST_SUFFIXES,
    "reqs": _LIST_SUFFIXES,
    "env": _LIST_SUFFIXES,
    "environment": _LIST_SUFFIXES,
    "docker": _LIST_SUFFIXES,
    "dockerfiles": _LIST_SUFFIXES,
    ".docker": _LIST_SUFFIXES,
    ".devcontainer": _LIST_SUFFIXES,
    # In reinforcement learning, the first two hold packages with requirements of their own.
    "envs": _YAML_SUFFIXES,
    "environments": _YAML_SUFFIXES,
    "conda": _YAML_SUFFIXES,
    ".conda": _YAML_SUFFIXES,
    "conda.recipe": _YAML_SUFFIXES,
    "conda-recipe": _YAML_SUFFIXES,
    "conda_recipe": _YAML_SUFFIXES,
    "recipe": _YAML_SUFFIXES,
}
_WORKFLOWS = (".github", "workflows")
_CI_READERS = (ci_formats.read_tox_ini, ci_formats.read_shell_script, ci_formats.read_workflow)
_CONDA_KEY = re.compile(r"""^["']?dependencies["']?\s*:""", re.MULTILINE)
_TORCH_WITH_A_VERSION = re.compile(r"torch(?:vision|audio)? ?[=<>~$:]|libtorch-")
_MOST_BYTES_SEARCHED = 1024 * 1024  # of a file, for such a sign


class Declaration(NamedTuple):
    """A statement about torch, and the file that makes it."""

    constraint: Constraint
    role: Role
    path: Path


class _FileToRead(NamedTuple):
    path: Path
    reader: Reader
    # The role that its ENVIRONMENT statements really have, such as DOCS for docs/requirements.txt.
    environment_role: Role = Role.ENVIRONMENT


def reader_for(path: Path, is_source: bool = False) -> Reader:
    """Return the reader for a project file, or with `is_source` for a script or a notebook."""
    name = path.name.lower()
    if is_source:
        if name.endswith(".ipynb"):
            return pip_formats.read_notebook
        return toml_formats.read_script_metadata
    if path.parent.parts[-2:] == _WORKFLOWS:
        return ci_formats.read_workflow
    for pattern, reader in _READERS.items():
        if re.fullmatch(pattern, name):
            return reader
    # A file under an unknown name is one that another includes, and so is in pip's format.
    return pip_formats.read_requirements_file


def declared_in_source(project: Project, path: Path, data: bytes) -> tuple[Declaration, ...]:
    """Return what the script or notebook `data` asks for itself, and in the files it installs."""
    telltale = b"install" if path.suffix.lower() == ".ipynb" else b"# /// script"
    if telltale not in data:
        return ()
    try:
        items = list(reader_for(path, is_source=True)(as_text(data)))
    except ValueError as error:
        return (Declaration(unread(str(error)), Role.RUNTIME, path),)
    declarations = []
    files = []
    for item in items:
        if isinstance(item, Statement):
            declarations.append(Declaration(item.constraint, item.role, path))
        elif included := _find_included(project, path, item, path.parent):
            files.append(_FileToRead(included, pip_formats.read_requirements_file))
    return (*declarations, *_declared_in_files(project, files, path.parent))


@remembered
def declared_in_folder(project: Project, folder: Path) -> tuple[Declaration, ...]:
    """Return what the project files of one folder declare, with the files that they include.

    Raise ProjectFileError if one of them is malformed.
    """
    files = []
    for path in requirement_files(project, folder):
        files.append(_FileToRead(path, reader_for(path), _environment_role(path, folder)))
    return _declared_in_files(project, files, folder)


def _declared_in_files(
    project: Project, files: list[_FileToRead], folder: Path
) -> tuple[Declaration, ...]:
    """Read some project files of `folder`, and those that they include."""
    pending = deque(files)
    included = set()
    declarations = []
    while pending:
        file = pending.popleft()
        for item in _read_file(project, file, folder):
            role = file.environment_role if item.role is Role.ENVIRONMENT else item.role
            if isinstance(item, Statement):
                declarations.append(Declaration(item.constraint, role, file.path))
                continue
            path = _find_included(project, file.path, item, folder)
            if path is None and not item.may_be_absent:
                missing = unread(f"it includes {item.name}, which is not there")
                declarations.append(Declaration(missing, role, file.path))
            elif path and (path, role) not in included:
                included.add((path, role))
                reader = partial(pip_formats.read_requirements_file, role=role)
                pending.append(_FileToRead(path, reader))
    return tuple(dict.fromkeys(declarations))


def _find_included(project: Project, includer: Path, include: Include, folder: Path) -> Path | None:
    """Return the file that `includer` names, or None if it is not there.

    A command's file is looked for from the project's `folder` too, which is where Docker copies
    from. An absolute name there means a file of the container, and not one of this machine.
    """
    if not include.may_be_absent:
        candidates = [included_path(project, includer.parent, include.name)]
    else:
        name = include.name
        if name.startswith("/") or os.path.isabs(name):
            name = os.path.basename(name)
        candidates = [included_path(project, base, name) for base in (includer.parent, folder)]
    for path in candidates:
        if requirement_text(project, path) is not None:
            return path
    return None


@fact
def requirement_files(project: Project, folder: Path) -> tuple[Path, ...]:
    """Return the files that may state what the sources in and below `folder` need."""
    names = _names_in(project, folder)
    candidates = [folder / name for name in names if _KNOWN_NAME.fullmatch(name.lower())]
    for subfolder, suffixes in _SUFFIXES_BY_SUBFOLDER.items():
        if subfolder not in names or is_environment(project, folder / subfolder):
            continue
        for path in _two_levels_below(project, folder / subfolder):
            if path.suffix in suffixes or reader_for(path) is docker_formats.read_dockerfile:
                candidates.append(path)
    if _WORKFLOWS[0] in names:
        workflows = folder.joinpath(*_WORKFLOWS)
        paths = [workflows / name for name in _names_in(project, workflows)]
        candidates += [path for path in paths if path.suffix in _YAML_SUFFIXES]
    return tuple(path for path in candidates if os.path.isfile(path) and _is_worth_reading(path))


@fact
def requirement_text(project: Project, path: Path) -> str | None:
    """Return a file's text, or an editor's unsaved text of it. Return None if it is not there."""
    if path in project.buffers:
        return as_text(project.buffers[path])
    if os.path.isfile(path):
        return read_text(path)
    return None


@fact
def included_path(project: Project, folder: Path, name: str) -> Path:
    """Return the file that `-r name` means in a file of `folder`, with links resolved."""
    name = name.replace("\0", "")  # `realpath` would raise
    return Path(os.path.realpath(folder / name))


def _read_file(project: Project, file: _FileToRead, folder: Path) -> list[Statement | Include]:
    """Read one project file of `folder`. Raise ProjectFileError if it is malformed."""
    path = file.path
    try:
        return list(file.reader(requirement_text(project, path) or ""))
    except ValueError as error:
        if path.suffix not in _YAML_SUFFIXES or path.stem == "environment":
            raise ProjectFileError(path, str(error)) from None
        # It only looked like conda's, and may be a template or another tool's. So it stops no run.
        is_named_like_conda = re.search("env|conda", str(path.relative_to(folder)).lower())
        role = Role.ENVIRONMENT if is_named_like_conda else Role.OPTIONAL
        return [Statement(unread(str(error)), role)]


def _environment_role(path: Path, folder: Path) -> Role:
    """Return ENVIRONMENT, or DOCS or OPTIONAL if the file's name or its `folder` says so."""
    if path.name in PACKAGE_FILES:
        return Role.ENVIRONMENT
    if folder.name in ("doc", "docs"):
        return Role.DOCS
    if reader_for(path) in _CI_READERS:
        return Role.OPTIONAL.narrowed_by(path.name)
    return Role.ENVIRONMENT.narrowed_by(str(path.relative_to(folder)))


def _is_worth_reading(path: Path) -> bool:
    """Return False for a file of a kind that seldom names a torch, if it has no sign of one.

    conda's files go by any name. The search picks them out, so that other YAML is never parsed.
    """
    reader = reader_for(path)
    if reader is libtorch_formats.read_cmake_lists:
        return libtorch_formats.may_name_a_libtorch(_start_of(path))
    if reader in _CI_READERS:
        return _TORCH_WITH_A_VERSION.search(_start_of(path)) is not None
    if reader is not conda_formats.read_environment or path.stem == "environment":
        return True
    start = _start_of(path)
    may_bring_torch = "torch" in start or "pip" in start
    return may_bring_torch and _CONDA_KEY.search(start) is not None


def _start_of(path: Path) -> str:
    """Return as much of a file as is searched, or nothing if it cannot be read."""
    try:
        with path.open("rb") as file:
            return as_text(file.read(_MOST_BYTES_SEARCHED))
    except OSError:
        return ""


def _two_levels_below(project: Project, folder: Path) -> list[Path]:
    """Return the paths in `folder`, and then those in its subfolders."""
    children = [folder / name for name in _names_in(project, folder)]
    grandchildren = []
    for child in children:
        grandchildren += [child / name for name in _names_in(project, child)]
    return children + grandchildren


def _names_in(project: Project, folder: Path) -> list[str]:
    return [entry.name for entry in entries_if_possible(project, folder)]

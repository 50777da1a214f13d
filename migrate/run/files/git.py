"""What git knows about a checkout, beyond its .gitignore files."""

import os
from pathlib import Path

from migrate.project.files import read_if_possible
from migrate.project.project import Project, remembered

_TIMEOUT_SECONDS = 60
# A hook's variables describe the repository that runs it, which may not be this one.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def exclude_file(root: Path) -> Path:
    """Return the path of `info/exclude`, which all the worktrees of a repository share."""
    git_folder = _git_folder(root)
    # A linked worktree names the shared folder in `commondir`. Elsewhere that adds nothing.
    shared_folder = git_folder / _first_line(git_folder / "commondir")
    return shared_folder / "info" / "exclude"


@remembered
def tracked_paths(project: Project, root: Path) -> frozenset[str] | None:
    """Return the files that git tracks and the folders above them, or None if git cannot say.

    Each is spelled from `root`, as in `a/b`.
    """
    if not os.path.isfile(_git_folder(root) / "index"):
        return frozenset()
    files = _list_files(root)
    if files is None:
        return None
    paths: set[str] = set()
    for path in files:
        while path and path not in paths:
            paths.add(path)
            path = path.rpartition("/")[0]
    return frozenset(paths)


def _list_files(root: Path) -> list[str] | None:
    """Run `git ls-files`. None if git is missing or fails."""
    import subprocess

    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    try:
        process = subprocess.run(
            # A repository's `core.fsmonitor` would name a program for git to run.
            ["git", "-c", "core.fsmonitor=", "-C", root, "ls-files", "-z"],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(process.stdout).split("\0")


def _git_folder(root: Path) -> Path:
    """Return git's own folder. In a linked worktree or a submodule, the file `.git` names it."""
    named_folder = _first_line(root / ".git").removeprefix("gitdir: ")
    return root / (named_folder or ".git")


def _first_line(path: Path) -> str:
    """Return a file's first line as a path's name, or "" if there is no such file."""
    line = read_if_possible(path).partition(b"\n")[0]
    return os.fsdecode(line.replace(b"\0", b"").strip())

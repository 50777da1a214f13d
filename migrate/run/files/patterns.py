"""Exclude globs and .gitignore files, which share git's pattern syntax."""

import os
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from migrate.project.files import may_have, read_text, repository_root, upwards
from migrate.project.project import Project
from migrate.run.files.git import exclude_file

# pathspec does not know the named classes, as in `[[:digit:]]`.
_NAMED_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "lower": "a-z",
    "upper": "A-Z",
    "xdigit": "a-fA-F0-9",
}
_fold_case = str.lower if os.name == "nt" else str  # git ignores case on Windows


class _Pattern(NamedTuple):
    line: str
    literal: str  # the longest text that any path it matches must have


@dataclass(frozen=True, eq=False)
class Patterns:
    """The lines of one ignore file or list of globs, and the folder that they are relative to."""

    base: Path
    lines: tuple[str, ...]

    def verdict(self, path: Path, is_folder: bool) -> bool | None:
        """Return what the last line that matches `path` says, or None if no line does.

        That is False if the line starts with `!`, and otherwise True.
        """
        full = str(path)
        prefix = self._base_prefix
        if len(full) <= len(prefix) or not os.path.normcase(full).startswith(prefix):
            return None
        relative = _fold_case(full[len(prefix) :].replace(os.sep, "/"))
        # Most paths have the literal of no pattern, and so need no pattern compiled.
        candidates = [line for line, literal in self._patterns if literal in relative]
        for line in reversed(candidates):
            is_for_folders = line.rstrip().endswith("/")
            if is_for_folders and not is_folder:
                continue
            if _matches(line, relative):
                return not line.startswith("!")
        return None

    @cached_property
    def _base_prefix(self) -> str:
        """What the paths below `base` start with, up to and with the separator."""
        return os.path.normcase(os.path.join(self.base, ""))

    @cached_property
    def _patterns(self) -> list[_Pattern]:
        patterns = []
        for line in self.lines:
            if line.strip() and not line.startswith("#"):
                folded = _fold_case(line)
                patterns.append(_Pattern(folded, _longest_literal(folded)))
        return patterns


def exclude_patterns(globs: Sequence[str], bases: Iterable[Path]) -> list[Patterns]:
    """Return the patterns for `globs`, as seen from each of `bases`.

    A glob that is absolute, or has `..` in it, also counts as a path from the current folder.
    """
    if not globs:
        return []
    globs = [_with_slashes(glob) for glob in globs]
    lines = tuple(_as_git_pattern(glob) for glob in globs)
    excludes = [Patterns(base, lines) for base in dict.fromkeys(bases)]
    for glob in globs:
        path = Path(glob)
        if path.is_absolute() or ".." in path.parts:
            anchor, *parts = path.resolve().parts
            excludes.append(Patterns(Path(anchor), ("/" + "/".join(parts),)))
    return excludes


def at_any_depth(glob: str) -> str:
    """Make a glob match below any folder, unless it says where it starts, as `./` does.

    That is for a flag, which has no file to be relative to.
    """
    glob = _with_slashes(glob)
    if glob.startswith(("./", "../", "/", "!", "**/")) or Path(glob).is_absolute():
        return glob
    return f"**/{glob}"


def is_excluded(excludes: Iterable[Patterns], path: Path, is_folder: bool) -> bool:
    """Tell whether any of `excludes` matches `path`, or a folder above it.

    As in git, nothing in an excluded folder can be included again.
    """
    for patterns in excludes:
        if patterns.verdict(path, is_folder):
            return True
        if any(patterns.verdict(folder, is_folder=True) for folder in path.parents):
            return True
    return False


def is_ignored(outermost_first: Sequence[Patterns], path: Path, is_folder: bool) -> bool:
    """Tell whether git ignores `path` itself. The innermost file that mentions it decides."""
    for patterns in reversed(outermost_first):
        verdict = patterns.verdict(path, is_folder)
        if verdict is not None:
            return verdict
    return False


def ignore_files_above(project: Project, folder: Path) -> list[Patterns]:
    """Return the ignore files that reach into `folder` from its repository, outermost first.

    They do not count if they ignore the folder itself: someone who names it wants it done.
    """
    root = repository_root(project, folder)
    if root is None:
        return []
    ignore_files = [_read_ignore_file(exclude_file(root), root)]
    parents = upwards(project, folder)[1:]
    for parent in reversed(parents):
        ignore_files.append(gitignore_in(project, parent))
    if is_ignored(ignore_files, folder, is_folder=True):
        return []
    return ignore_files


def gitignore_in(project: Project, folder: Path) -> Patterns:
    """Return the patterns of the folder's .gitignore, which have no lines if there is none."""
    if not may_have(project, folder, ".gitignore"):
        return Patterns(folder, ())
    return _read_ignore_file(folder / ".gitignore", folder)


def _read_ignore_file(path: Path, base: Path) -> Patterns:
    if not path.is_file():
        return Patterns(base, ())
    return Patterns(base, tuple(read_text(path).split("\n")))


def _with_slashes(glob: str) -> str:
    """Take a backslash for Windows's separator, on any system, unless git has it as an escape.

    That is before a bracket, `#`, `!` or a space.
    """
    return re.sub(r"\\(?![][#! ])", "/", glob)


def _as_git_pattern(glob: str) -> str:
    """Turn `./build` into `/build`, which is how git ties a pattern to its base."""
    if glob.startswith("./"):
        return glob.removeprefix(".")
    return glob


def _longest_literal(line: str) -> str:
    """Return the longest plain text in one part of a pattern: `_gen.py` for `src/*_gen.py`."""
    # A bracket expression or an escaped character is as good as a wildcard here.
    simplified = re.sub(r"\[.*\]|\\.", "*", line).lstrip("!").strip()
    literals = re.split(r"[*?/\[\\]", simplified)
    return max(literals, key=len)


def _matches(line: str, relative_path: str) -> bool:
    """Tell whether a pattern matches the path itself, and not just a folder above it."""
    regex = _compile(line)
    if regex is None:
        return False
    match = regex.search(relative_path)
    if match is None:
        return False
    # pathspec also matches what is inside a folder, which would undo a `!` pattern. It marks such
    # a match with a named group.
    return not any(match.groupdict().values())


@cache
def _compile(line: str) -> re.Pattern[str] | None:
    """Compile one pattern, without any slash at its end. None if it is malformed."""
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    line = re.sub(r"\[:(\w+):\]", lambda match: _NAMED_CLASSES.get(match[1], "0"), line)
    line = re.sub(r"(?<=.)/\s*$", "", line)
    try:
        with warnings.catch_warnings(action="ignore"):
            return GitIgnoreSpecPattern(line).regex
    except (ValueError, re.error):
        return None  # git, too, lets a malformed pattern match nothing

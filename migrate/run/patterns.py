"""Exclude globs and .gitignore files, which share git's pattern syntax."""

import os
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from migrate.project.files import may_have, read_text, repository_root, upwards
from migrate.project.project import Project
from migrate.run.git import exclude_file

_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "lower": "a-z",
    "upper": "A-Z",
    "xdigit": "a-fA-F0-9",
}
_folded = str.lower if os.name == "nt" else str  # as git does there


@dataclass(frozen=True, eq=False)
class Patterns:
    base: Path
    lines: tuple[str, ...]

    def verdict(self, path: Path, is_folder: bool) -> bool | None:
        """True if matched, False if matched by a `!` pattern, None if not mentioned."""
        full = str(path)
        if len(full) <= len(self._prefix) or not os.path.normcase(full).startswith(self._prefix):
            return None
        relative = _folded(full[len(self._prefix) :].replace(os.sep, "/"))
        # Most paths share no word with any pattern, and need no pattern compiled.
        for line in reversed([line for word, line in self._with_words if word in relative]):
            if (is_folder or not line.rstrip().endswith("/")) and _matches(line, relative):
                return not line.startswith("!")
        return None

    @cached_property
    def _prefix(self) -> str:
        return os.path.normcase(os.path.join(self.base, ""))

    @cached_property
    def _with_words(self) -> list[tuple[str, str]]:
        """Each pattern, with the longest text that any path it matches must have."""
        lines = (_folded(line) for line in self.lines if line.strip() and not line.startswith("#"))
        plain = ((re.sub(r"\[.*\]|\\.", "*", line).lstrip("!").strip(), line) for line in lines)
        return [(max(re.split(r"[*?/\[\\]", text), key=len), line) for text, line in plain]


def exclude_patterns(globs: Sequence[str], bases: Iterable[Path]) -> list[Patterns]:
    """`globs` as seen from each of `bases`. An absolute glob needs no base."""
    globs = [_with_slashes(glob) for glob in globs]
    lines = tuple(glob.removeprefix(".") if glob.startswith("./") else glob for glob in globs)
    found = [Patterns(base, lines) for base in dict.fromkeys(bases)] if lines else []
    for path in map(Path, globs):
        if path.is_absolute() or ".." in path.parts:
            full = path.resolve()
            found.append(Patterns(Path(full.anchor), ("/" + "/".join(full.parts[1:]),)))
    return found


def at_any_depth(glob: str) -> str:
    """A flag has no file to be relative to, so it matches below any folder unless it says `./`."""
    glob = _with_slashes(glob)
    is_placed = glob.startswith(("./", "../", "/", "!", "**/")) or Path(glob).is_absolute()
    return glob if is_placed else f"**/{glob}"


def _with_slashes(glob: str) -> str:
    """A backslash is Windows's separator, on any system, unless it escapes what git lets it."""
    return re.sub(r"\\(?![][#! ])", "/", glob)


def is_excluded(excludes: Iterable[Patterns], path: Path, is_folder: bool) -> bool:
    """As in git, nothing in an excluded folder can be included again."""
    return any(
        patterns.verdict(path, is_folder)
        or any(patterns.verdict(above, True) for above in path.parents)
        for patterns in excludes
        if patterns.lines
    )


def ignore_files_above(project: Project, folder: Path) -> list[Patterns]:
    """The ignore files that reach into `folder` from its repository, outermost first."""
    root = repository_root(project, folder)
    if root is None:
        return []
    found = [_read(exclude_file(root), root)]
    found += [gitignore_in(project, above) for above in reversed(upwards(project, folder)[1:])]
    # Someone who names an ignored folder wants it done.
    return [] if is_ignored(found, folder, is_folder=True) else found


def gitignore_in(project: Project, folder: Path) -> Patterns:
    has_one = may_have(project, folder, ".gitignore")
    return _read(folder / ".gitignore", folder) if has_one else Patterns(folder, ())


def is_ignored(outermost_first: Sequence[Patterns], path: Path, is_folder: bool) -> bool:
    verdicts = (patterns.verdict(path, is_folder) for patterns in reversed(outermost_first))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _read(path: Path, base: Path) -> Patterns:
    return Patterns(base, tuple(read_text(path).split("\n")) if path.is_file() else ())


def _matches(line: str, relative: str) -> bool:
    """The path itself. pathspec also matches what is inside, which would undo a `!` pattern."""
    found = (pattern := _compiled(line)) and pattern.search(relative)
    return bool(found and not any(found.groupdict().values()))


@cache
def _compiled(line: str) -> re.Pattern[str] | None:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    line = re.sub(r"\[:(\w+):\]", lambda named: _CLASSES.get(named[1], "0"), line)
    try:
        with warnings.catch_warnings(action="ignore"):
            pattern = GitIgnoreSpecPattern(re.sub(r"(?<=.)/\s*$", "", line)).regex
    except (ValueError, re.error):
        return None  # git, too, lets a malformed pattern match nothing
    return pattern

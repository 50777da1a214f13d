"""Formatting the lines that a rewrite touched, in the project's own style."""

import re
import shutil
import subprocess
import sysconfig
from difflib import SequenceMatcher
from pathlib import Path

from migrate.core.errors import MigrateError
from migrate.project.context import Context
from migrate.project.project import Project
from migrate.project.style import style_file

_TIMEOUT_SECONDS = 60


def find_clang_format() -> str | None:
    """Return the program's path, from PATH or from migrate's own environment, or else None."""
    own_scripts = sysconfig.get_path("scripts")
    return shutil.which("clang-format") or shutil.which("clang-format", path=own_scripts)


def format_changes(project: Project, path: Path, old: bytes, new: bytes) -> bytes:
    """Return `new` with the lines that differ from `old` formatted.

    Raises MigrateError if that cannot be done safely.
    """
    program = find_clang_format()
    if program is None:
        raise MigrateError("clang-format is not installed")
    if style_file(project, path.parent) is None:
        raise MigrateError("the project has no .clang-format")
    command = [
        program,
        f"--assume-filename={path}",
        "--style=file",
        "--fallback-style=none",
        "--sort-includes=false",  # or touching one include would reorder its block
        *_changed_line_options(old, new),
    ]
    formatted = _run(command, new)
    if _without_layout(formatted, path) != _without_layout(new, path):
        raise MigrateError("clang-format would change more than the layout")
    return formatted


def _changed_line_options(old: bytes, new: bytes) -> list[str]:
    """Return a `--lines=FIRST:LAST` for each changed part of `new`."""
    matcher = SequenceMatcher(None, old.split(b"\n"), new.split(b"\n"), autojunk=False)
    options = []
    for tag, _, _, start, stop in matcher.get_opcodes():
        if tag != "equal":
            first = start + 1
            last = max(stop, first)  # for a deletion, it is the line that follows
            options.append(f"--lines={first}:{last}")
    return options


def _run(command: list[str], text: bytes) -> bytes:
    """Pass a text through clang-format. Raise MigrateError if that fails."""
    try:
        process = subprocess.run(
            command, input=text, capture_output=True, timeout=_TIMEOUT_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise MigrateError(f"clang-format did not run: {error}") from None
    if process.returncode != 0:
        first_line = process.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise MigrateError(f"clang-format failed: {first_line}")
    return process.stdout


def _without_layout(text: bytes, path: Path) -> object:
    """Return what formatting must keep: the tokens, the ends of directives, and comments' words."""
    from migrate.cpp.model.unit import CppUnit

    unit = CppUnit(text, Context(path))
    directive_ends = [directive.stop for directive in unit.directives]
    comments = b"".join(text[start:end] for start, end in unit.comments)
    # A comment may be reflowed, which changes its spaces, its markers and its backslashes.
    comment_words = re.sub(rb"[\s/*\\]", b"", comments)
    return unit.tokens.words, directive_ends, comment_words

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


def executable() -> str | None:
    scripts = sysconfig.get_path("scripts")
    return shutil.which("clang-format") or shutil.which("clang-format", path=scripts)


def format_changes(project: Project, path: Path, old: bytes, new: bytes) -> bytes:
    """`new` with its changed lines formatted. Raises MigrateError if that cannot be done safely."""
    program = executable()
    if program is None:
        raise MigrateError("clang-format is not installed")
    if style_file(project, path.parent) is None:
        raise MigrateError("the project has no .clang-format")
    matcher = SequenceMatcher(None, old.split(b"\n"), new.split(b"\n"), autojunk=False)
    changes = [opcode for opcode in matcher.get_opcodes() if opcode[0] != "equal"]
    command = [
        program,
        f"--assume-filename={path}",
        "--style=file",
        "--fallback-style=none",
        "--sort-includes=false",  # or touching one include would reorder its block
        *(f"--lines={start + 1}:{max(stop, start + 1)}" for *_, start, stop in changes),
    ]
    try:
        done = subprocess.run(
            command, input=new, capture_output=True, timeout=_TIMEOUT_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise MigrateError(f"clang-format did not run: {error}") from None
    if done.returncode:
        first_line = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise MigrateError(f"clang-format failed: {first_line}")
    if _content(done.stdout, path) != _content(new, path):
        raise MigrateError("clang-format would change more than the layout")
    return done.stdout


def _content(text: bytes, path: Path) -> object:
    """The tokens, where the directives end, and the words of the comments, which may reflow."""
    from migrate.cpp.model.unit import CppUnit

    unit = CppUnit(text, Context(path))
    prose = re.sub(rb"[\s/*\\]", b"", b"".join(text[start:end] for start, end in unit.comments))
    return unit.tokens.words, [directive.stop for directive in unit.directives], prose

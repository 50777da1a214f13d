"""Running the manual's commands on copies of the example projects.

After a change to a message, `python -m tests.manual.running [PAGE...]` writes the real outputs into
the pages. Read the diff, as the sentences around an output may need to follow it.
"""

import difflib
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest import mock

from click.testing import CliRunner, Result

from migrate.cli import main
from tests.manual.pages import PAGES, Session, read, sessions_in
from tests.support import CASES

# What differs from one run to the next, and what the pages show in its place.
_VARYING = {
    r"\S*migrate-run-\w+\.log": "/tmp/migrate-run-l7vs5vmo.log",
    r"after \d+ s\.": "after 3 s.",
    r"(torch 2\.\d+)\.\d+(\+\w+)?": r"\1.0",
}


@contextmanager
def inside_a_copy_of(example: str) -> Iterator[None]:
    """Make a fresh copy of an example project the current folder."""
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(CASES / "manual" / example, Path(scratch, example))
        (root / ".git").mkdir()
        # The log of `--run` then goes with the copy.
        with chdir(root), mock.patch.object(tempfile, "tempdir", scratch):
            yield


def run_migrate(command: str) -> Result:
    """Run a `migrate` command in this process, as if this Python's environment were active."""
    program, *arguments = shlex.split(command)
    assert program == "migrate", f"the manual's tests cannot run {command}"
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "MIGRATE_NO_CACHE": "1",
    }
    return CliRunner().invoke(
        main, arguments, env=environment, catch_exceptions=False, prog_name="migrate"
    )


def real_outputs(session: Session) -> list[str]:
    """Run a session, and return what the page should show for each of its steps."""
    outputs = []
    with inside_a_copy_of(session.example):
        texts = _texts_of_files()
        status = None
        for step in session.steps:
            if step.command is None:
                outputs.append(_diff_since(texts))
                texts = _texts_of_files()
            elif step.command == "echo $?":
                outputs.append(f"{status}\n")
            elif step.command.startswith("cat "):
                outputs.append(read(Path(step.command.removeprefix("cat "))))
            else:
                result = run_migrate(step.command)
                status = result.exit_code
                outputs.append(_without_what_varies(result.output))
    return outputs


def _without_what_varies(output: str) -> str:
    for pattern, constant in _VARYING.items():
        output = re.sub(pattern, constant, output)
    return output


def _texts_of_files() -> dict[Path, str]:
    paths = sorted(path for path in Path().rglob("*") if "__pycache__" not in path.parts)
    return {path: read(path) for path in paths if path.is_file()}


def _diff_since(old_texts: dict[Path, str]) -> str:
    """Return the changes to these files, each under a line such as `@@ train.py:4 @@`."""
    lines = []
    for path, old_text in old_texts.items():
        diff = difflib.unified_diff(old_text.splitlines(), read(path).splitlines(), n=1)
        for line in list(diff)[2:]:  # the first two would name the file
            if hunk := re.match(r"@@ -(\d+)", line):
                line = f"@@ {path.as_posix()}:{hunk[1]} @@"
            lines.append(line.rstrip() + "\n")
    return "".join(lines)


def update(page: Path) -> None:
    """Replace each output that a page shows with the real one."""
    text = read(page)
    for session in reversed(sessions_in(page)):  # from the end, so that the offsets stay true
        outputs = real_outputs(session)
        for step, output in reversed(list(zip(session.steps, outputs, strict=True))):
            text = text[: step.start] + output + text[step.start + len(step.shown) :]
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:] or PAGES:
        update(Path(name).resolve())

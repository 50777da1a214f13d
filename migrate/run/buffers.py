"""Checking and fixing a text that is open in an editor. Nothing here writes a file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from migrate.core.document import declared_encoding
from migrate.core.edit import Edit, splice
from migrate.core.finding import Refusal
from migrate.core.lines import Lines
from migrate.core.results import Diagnostic, FileError, FileResult, Read, RunResult
from migrate.engine.languages import NOTEBOOK, PYTHON, kind_by_name
from migrate.project.files import is_environment
from migrate.project.project import Project
from migrate.run.request import EVERY_LANGUAGE, Request
from migrate.run.selection import Purpose
from migrate.run.session import run_on_input


class Checked(NamedTuple):
    diagnostics: tuple[Diagnostic, ...] = ()
    error: FileError | None = None
    reads: frozenset[Read] = frozenset()

    def has_read(self, path: Path) -> bool:
        """Whether an edit of the text at `path` can change it."""
        arguments = {(path,), (str(path),)}
        return self.error is not None or any(read.arguments in arguments for read in self.reads)


class Change(NamedTuple):
    path: Path
    old: str
    new: str


Changes = list[Change] | Refusal


@dataclass(frozen=True, eq=False)
class Buffer:
    """Each call sees the project anew, so an edited setting or header counts at once."""

    path: Path  # with links resolved
    texts: Mapping[Path, str]  # of every open file, this one too

    def check(self) -> Checked:
        result = self._run(self._request(Purpose.CHECK, fixes=False))
        if not result.files:
            return Checked(error=next(iter(result.errors), None))
        (file,) = (file for file in result.files if file.is_source)
        return Checked(file.diagnostics, reads=file.reads)

    def fix(self, diagnostic: Diagnostic) -> Changes:
        """One fix, safe or not. It is tidied and self-checked as on the command line."""
        request = self._request(Purpose.CHECK, unsafe_fixes=True)
        return self._changes(replace(request, only=diagnostic))

    def fix_all(self) -> Changes:
        """What `migrate fix` would do, without unsafe fixes whatever the settings say."""
        return self._changes(self._request(Purpose.MODERNISE, unsafe_fixes=False))

    def suppress(self, diagnostic: Diagnostic) -> Changes:
        """A comment on its line, if that is seen to hide it. In a string it would not."""
        old = self.texts[self.path]
        lines = Lines(old.encode())
        end = lines.end(lines.starts[diagnostic.start.line - 1])
        words = f"migrate: ignore[{diagnostic.rule}]"
        kind = kind_by_name(self.path.name)
        is_cpp = kind.language.name == "cpp" if kind else not old.startswith("#!")
        if not lines.text.endswith(b"\\", 0, end):
            edit = Edit.insert(end, f"  {'//' if is_cpp else '#'} {words}".encode())
        elif is_cpp:
            edit = Edit.insert(end - 1, f"/* {words} */ ".encode())
        else:
            return Refusal("a line that ends in a backslash cannot take a comment")
        new = splice(lines.text, [edit]).decode()
        after = Buffer(self.path, {**self.texts, self.path: new}).check()
        place = diagnostic.rule, diagnostic.start
        if after.error or any((left.rule, left.start) == place for left in after.diagnostics):
            return Refusal("a comment at the end of this line would not suppress the finding")
        return [Change(self.path, old, new)]

    @property
    def takes_comments(self) -> bool:
        return kind_by_name(self.path.name) != NOTEBOOK

    def _request(self, purpose: Purpose, fixes: bool = True, **overrides: bool) -> Request:
        saved = {path: _as_saved(path, text) for path, text in self.texts.items()}
        project = Project({path: data for path, data in saved.items() if data is not None})
        return Request(
            EVERY_LANGUAGE, False, overrides, purpose=purpose, fixes=fixes, project=project
        )

    def _run(self, request: Request) -> RunResult:
        project = request.project
        if any(is_environment(project, folder) for folder in self.path.parents[:-1]):
            return RunResult(False)  # a library's file, reached by "go to definition"
        if (data := project.buffers.get(self.path)) is None:
            cause = "it holds a character that its encoding lacks"
            return RunResult(False, errors=[FileError(str(self.path), cause)])
        return run_on_input(request, str(self.path), data)

    def _changes(self, request: Request) -> Changes:
        result = self._run(request)
        if result.errors:
            return Refusal(result.errors[0].message)
        changes = [*map(_as_change, result.changed)]
        for path, old, _ in changes:
            if self.texts.get(path, old) != old:
                return Refusal(f"{path.name} needs an addition too; save it first")
        return changes


def _as_change(file: FileResult) -> Change:
    assert file.change
    old, new = file.change
    encoding = _encoding(file.path, old)
    return Change(file.path, old.decode(encoding), new.decode(encoding))


def _as_saved(path: Path, text: str) -> bytes | None:
    try:
        return text.encode(_encoding(path, text.encode()))
    except UnicodeError:
        return None
    except LookupError:  # the check reports the coding line
        return text.encode()


def _encoding(path: Path, data: bytes) -> str:
    is_python = kind_by_name(path.name) == PYTHON or not path.suffix
    return (is_python and declared_encoding(data)) or "utf-8"

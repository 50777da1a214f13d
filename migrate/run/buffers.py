"""Checking and fixing a text that is open in an editor. Nothing here writes a file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from migrate.core.document import declared_encoding
from migrate.core.edit import Edit, splice
from migrate.core.file_names import FileType, file_type
from migrate.core.finding import Refusal
from migrate.core.lines import Lines
from migrate.core.results import Diagnostic, FileError, FileResult, Read, RunResult
from migrate.engine.languages import NOTEBOOK, PYTHON, kind_by_name
from migrate.project.files import is_environment
from migrate.project.project import Project
from migrate.py.model.graph.mentions import is_a_search
from migrate.run.request import EVERY_LANGUAGE, Request
from migrate.run.selection import Purpose
from migrate.run.session import check_input_again, run_on_input


class CheckResult(NamedTuple):
    """The findings in a text, or the error that kept it from being checked."""

    diagnostics: tuple[Diagnostic, ...] = ()
    error: FileError | None = None
    reads: frozenset[Read] = frozenset()  # what the check asked about the project's other files
    project: Project | None = None  # what it worked out about them, for the next check to reuse

    def depends_on(self, path: Path) -> bool:
        """Tell whether an edit of the file at `path` can change this result."""
        if self.error is not None:  # a failed check does not record what it read
            return True
        about_the_file = {(path,), (str(path),)}
        is_module = kind_by_name(path.name) in (PYTHON, NOTEBOOK)
        for read in self.reads:
            # A search is a question that was put to all the modules, so any can change its answer.
            if read.arguments in about_the_file or (is_module and is_a_search(read)):
                return True
        return False


class TextChange(NamedTuple):
    """The whole text of a file before and after a fix."""

    path: Path
    old: str
    new: str


@dataclass(frozen=True, eq=False)
class Buffer:
    """An open file. Each call sees the project anew, so an edited header counts at once."""

    path: Path  # with links resolved
    texts: Mapping[Path, str]  # of every open file, this one too

    def check(self, earlier: Project | None = None) -> CheckResult:
        """Return the findings. With the project of an `earlier` check, that may take less time."""
        request = replace(self._request(Purpose.CHECK), makes_fixes=False)
        if earlier and (again := self._check_again(request, earlier)):
            return CheckResult(again.diagnostics, reads=again.reads, project=earlier)
        result = self._run(request)
        for file in result.files:
            if file.is_source:
                return CheckResult(file.diagnostics, reads=file.reads, project=request.project)
        if result.errors:
            return CheckResult(error=result.errors[0], project=earlier)
        return CheckResult()  # the file was skipped

    def fix(self, diagnostic: Diagnostic) -> list[TextChange] | Refusal:
        """Make one fix, safe or not. It is tidied and self-checked as on the command line."""
        request = self._request(Purpose.CHECK, unsafe_fixes=True)
        return self._changes(replace(request, only_finding=diagnostic))

    def fix_all(self) -> list[TextChange] | Refusal:
        """Do what `migrate fix` would, without unsafe fixes whatever the settings say."""
        return self._changes(self._request(Purpose.MODERNISE, unsafe_fixes=False))

    def suppress(self, diagnostic: Diagnostic) -> list[TextChange] | Refusal:
        """Add a comment to the finding's line, if a check shows that this hides the finding.

        It would not if the line ends inside a string.
        """
        old = self.texts[self.path]
        new = self._with_comment(diagnostic.start.line, f"migrate: ignore[{diagnostic.rule}]")
        if isinstance(new, Refusal):
            return new
        after = Buffer(self.path, {**self.texts, self.path: new}).check()
        is_still_there = any(
            left.rule == diagnostic.rule and left.start == diagnostic.start
            for left in after.diagnostics
        )
        if after.error or is_still_there:
            return Refusal("a comment at the end of this line would not suppress the finding")
        return [TextChange(self.path, old, new)]

    @property
    def takes_comments(self) -> bool:
        """Whether `suppress` can work. The lines of a notebook are those of its JSON."""
        return kind_by_name(self.path.name) != NOTEBOOK

    @property
    def _is_cpp(self) -> bool:
        if kind := kind_by_name(self.path.name):
            return kind.language.name == "cpp"
        # It was checked despite its name, so it is a script or has a suffix from `cpp-suffixes`.
        return not self.texts[self.path].startswith("#!")

    def _with_comment(self, line_number: int, comment: str) -> str | Refusal:
        """Return the text with a comment at the end of one line."""
        lines = Lines(self.texts[self.path].encode())
        line_end = lines.end(lines.starts[line_number - 1])
        if lines.text.endswith(b"\\", 0, line_end):
            if not self._is_cpp:
                return Refusal("a line that ends in a backslash cannot take a comment")
            edit = Edit.insert(line_end - 1, f"/* {comment} */ ".encode())
        elif file_type(self.path.name) is FileType.MAKE:
            from migrate.buildfiles.make.syntax import Makefile

            gap = Makefile(lines.text, self.path.parent).gap_before_comment(line_end)
            if gap is None:
                return Refusal("a comment inside a `define` would become a part of its value")
            edit = Edit.insert(line_end, gap + f"# {comment}".encode())
        else:
            marker = "//" if self._is_cpp else "#"
            edit = Edit.insert(line_end, f"  {marker} {comment}".encode())
        return splice(lines.text, [edit]).decode()

    def _request(self, purpose: Purpose, **overrides: bool) -> Request:
        """Make a request on a project that sees the open texts in place of their files."""
        buffers = {}
        for path, text in self.texts.items():
            data = _as_saved(path, text)
            if data is not None:
                buffers[path] = data
        return Request(
            languages=EVERY_LANGUAGE,
            write=False,
            overrides=overrides,
            purpose=purpose,
            project=Project(buffers),
        )

    def _check_again(self, request: Request, earlier: Project) -> FileResult | None:
        """Return the result that an earlier project gives, or None if that is of no use here."""
        data = request.project.buffers.get(self.path)
        if data is None or self._is_of_a_library(request.project):
            return None
        return check_input_again(request, str(self.path), data, earlier)

    def _is_of_a_library(self, project: Project) -> bool:
        """Tell whether it is an installed package's file, as "go to definition" may open."""
        folders_below_root = self.path.parents[:-1]
        return any(is_environment(project, folder) for folder in folders_below_root)

    def _run(self, request: Request) -> RunResult:
        """Run a request on the open text. A file of an installed library gets an empty result."""
        project = request.project
        if self._is_of_a_library(project):
            return RunResult(wrote=False)
        data = project.buffers.get(self.path)
        if data is None:
            error = FileError(str(self.path), "it holds a character that its encoding lacks")
            return RunResult(wrote=False, errors=[error])
        return run_on_input(request, str(self.path), data)

    def _changes(self, request: Request) -> list[TextChange] | Refusal:
        """Run `request`, and return how it changes this file and any compatibility module."""
        result = self._run(request)
        if result.errors:
            return Refusal(result.errors[0].message)
        changes = [_as_text_change(file) for file in result.changed]
        for change in changes:
            # The module was read from the disk, which an unsaved text no longer matches.
            if change.path in self.texts and self.texts[change.path] != change.old:
                return Refusal(f"{change.path.name} needs an addition too; save it first")
        return changes


def _as_text_change(file: FileResult) -> TextChange:
    assert file.change
    old, new = file.change
    encoding = _encoding_of(file.path, old)
    return TextChange(file.path, old.decode(encoding), new.decode(encoding))


def _as_saved(path: Path, text: str) -> bytes | None:
    """Return the bytes that saving `text` would write, or None if its encoding cannot hold it."""
    try:
        return text.encode(_encoding_of(path, text.encode()))
    except UnicodeError:
        return None
    except LookupError:  # the coding line names no encoding, which the check reports
        return text.encode()


def _encoding_of(path: Path, data: bytes) -> str:
    """Return the encoding that a Python file's coding line names, or else UTF-8."""
    may_be_python = kind_by_name(path.name) == PYTHON or not path.suffix
    if may_be_python:
        return declared_encoding(data) or "utf-8"
    return "utf-8"

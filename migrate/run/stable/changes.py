"""The bytes of a port, and writing them so that an extension is wholly old or wholly new."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.errors import MigrateError, SelfCheckError
from migrate.cpp.stable.porting.header import with_parts
from migrate.engine.draft import Draft
from migrate.engine.languages import CPP
from migrate.project.context import Context
from migrate.project.project import Project
from migrate.reports.wording import short_path
from migrate.run.clang_format import format_changes
from migrate.run.files import disk
from migrate.run.request import Task
from migrate.run.stable.plans import Plan


class Change(NamedTuple):
    """A file's bytes before and after. `old` is None for a new file."""

    path: Path
    old: bytes | None
    new: bytes
    edits: Sequence[Edit] = ()  # of the old text; the generated header has none
    notice: str | None = None


def changes_of(project: Project, plans: Sequence[Plan], tasks: dict[str, Task]) -> list[Change]:
    """Return the changes of some ports together, the generated headers first.

    Raises MigrateError if one cannot be made.
    """
    header_parts: dict[str, list[str]] = {}
    script_edits: dict[str, list[Edit]] = {}
    sources = []
    for plan in plans:
        assert plan.port
        if plan.generated_header:
            header_parts.setdefault(plan.generated_header, []).extend(plan.port.header_parts)
        for path, edits in plan.script_edits().items():
            script_edits.setdefault(path, []).extend(edits)
        for path, text in plan.new_texts.items():
            edits = _line_edits(plan.port.extension.files[path].text, text)
            sources.append(_formatted(project, tasks[path], _edited(tasks[path], edits)))
    headers = [_header_change(Path(path), parts) for path, parts in header_parts.items()]
    scripts = [_edited(tasks[path], sorted(set(edits))) for path, edits in script_edits.items()]
    return [change for change in headers + sources + scripts if change.new != change.old]


def _header_change(path: Path, parts: list[str]) -> Change:
    try:
        if not path.exists():
            return Change(path, None, with_parts(b"", parts))
        old = disk.read(path)
        return Change(path, old, with_parts(old, parts))
    except MigrateError as error:
        raise MigrateError(f"{short_path(path)} {error}") from None


def _edited(task: Task, edits: Sequence[Edit]) -> Change:
    """Apply edits of a file's text in the file's own encoding, and check that it still parses."""
    old = disk.read(task.path)
    document = task.kind.decode(old).edited(edits)
    try:
        Draft(document, task.kind, Context(task.path))
    except MigrateError as error:
        raise SelfCheckError(f"the ported {task.name} does not parse: {error}") from None
    return Change(task.path, old, document.data, edits)


def _formatted(project: Project, task: Task, change: Change) -> Change:
    """Run clang-format on the changed lines, if the user asks for it. A failure is a notice."""
    if not task.settings.clang_format or task.kind != CPP:
        return change
    try:
        formatted = format_changes(project, task.path, change.old or b"", change.new)
    except MigrateError as error:
        return change._replace(notice=f"not formatted, as {error}")
    return change._replace(new=formatted)


def _line_edits(old: bytes, new: bytes) -> list[Edit]:
    """Return an edit for each run of lines that differs."""
    first = len(BOM_UTF8) if old.startswith(BOM_UTF8) else 0
    old_lines = old[first:].splitlines(keepends=True)
    new_lines = new[first:].splitlines(keepends=True)
    offsets = list(accumulate((len(line) for line in old_lines), initial=first))
    edits = []
    matcher = SequenceMatcher(None, old_lines, new_lines)
    for tag, start, stop, new_start, new_stop in matcher.get_opcodes():
        if tag != "equal":
            text = b"".join(new_lines[new_start:new_stop])
            edits.append(Edit.smallest(offsets[start], old[offsets[start] : offsets[stop]], text))
    return edits


def write_all_or_none(changes: Sequence[Change]) -> None:
    """Write the files. If one fails, or the user interrupts, put back those that were written."""
    written: list[Change] = []
    try:
        for change in changes:
            _write(change)
            written.append(change)
    except BaseException:
        for change in reversed(written):
            if change.old is None:
                change.path.unlink()
            else:
                disk.replace(change.path, change.new, change.old)
        raise


def _write(change: Change) -> None:
    try:
        if change.old is None:
            disk.create(change.path, change.new)
        else:
            disk.replace(change.path, change.old, change.new)
    except MigrateError as error:
        raise MigrateError(f"{short_path(change.path)}: {error}") from None

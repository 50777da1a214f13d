"""The errors of a run, in the order of what they stop, and its warnings."""

from collections.abc import Iterator
from enum import Enum
from pathlib import PurePath

from click import style

from migrate.core.catalogue import rules
from migrate.core.file_names import is_example_file, is_test_file
from migrate.project.project import Project
from migrate.reports.findings import FileFinding, group_by
from migrate.reports.open_findings import repository_path
from migrate.reports.text.places import finding_lines, grouped_lines


class _Stopped(Enum):
    """What an error stops, the gravest first. The value is the heading."""

    LOADING = "Errors that stop an import or a build:"
    CODE = "Errors that stop the code when it gets there:"
    TESTS = "Errors in tests:"
    EXAMPLES = "Errors in examples and notebooks:"


def error_lines(errors: list[FileFinding], verbose: bool) -> Iterator[str]:
    """Yield errors by what they stop, and then by cause. They get headings if there are several."""
    project = Project()
    by_stopped = group_by(errors, lambda error: _what_it_stops(project, error))
    for stopped in _Stopped:
        if stopped not in by_stopped:
            continue
        if len(by_stopped) > 1:
            yield style(stopped.value, bold=True)
        yield from grouped_lines(by_stopped[stopped], verbose)


def warning_lines(warnings: list[FileFinding], verbose: bool) -> Iterator[str]:
    """Yield each warning in its place. Those about torch's own changes are grouped by cause."""
    of_changes = []
    for warning in warnings:
        if rules()[warning.diagnostic.rule].is_repair:
            of_changes.append(warning)
        else:
            yield from finding_lines(warning)
    yield from grouped_lines(of_changes, verbose)


def _what_it_stops(project: Project, error: FileFinding) -> _Stopped:
    path = PurePath(repository_path(project, error.file.path))
    if is_example_file(path):
        return _Stopped.EXAMPLES
    if is_test_file(path):
        return _Stopped.TESTS
    if error.diagnostic.stops_loading:
        return _Stopped.LOADING
    return _Stopped.CODE

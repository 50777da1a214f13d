"""Why the command of `--run` still fails: each error with its place, and what changed in torch."""

import re
from functools import cache
from pathlib import Path

from migrate.core.observations import Failure
from migrate.core.results import Diagnostic, RunResult
from migrate.core.verdict import Cause, Place
from migrate.core.version import Bound
from migrate.observe.command import Execution
from migrate.observe.compilers import compiler_errors
from migrate.observe.records import Incident, Line
from migrate.observe.sources import Sources
from migrate.project.files import text_of
from migrate.project.installed import package_holding
from migrate.project.project import Project, remembered
from migrate.releases.tables import table
from migrate.run.request import Request
from migrate.run.selection import Purpose
from migrate.run.session import run_on_input

_FAILED_CHILD = "CalledProcessError"


def causes_of(
    execution: Execution, log: Path, sources: Sources, result: RunResult, request: Request
) -> tuple[Cause, ...]:
    """Return the errors of the last run. `result` is that of the repair which it ran on."""
    incidents = execution.records.errors
    if execution.status != 0:
        with log.open(encoding="utf-8", errors="replace") as output:
            output.seek(execution.output_start)
            of_compilers = compiler_errors(output, sources.paths)
        if of_compilers:  # Python's own error then only says that the build has failed
            incidents = [error for error in incidents if not _is_of_a_build(error)] + of_compilers
    incidents = _without_retellings(incidents)
    judge = _Judge(sources, result, request)
    return tuple(dict.fromkeys(judge.cause_of(incident) for incident in incidents))


def _is_of_a_build(error: Incident) -> bool:
    return bool(re.search("Error (building|compiling)|ninja|CompileError", str(error.failure)))


def _without_retellings(errors: list[Incident]) -> list[Incident]:
    """Leave out each error that only says that a child has failed, if the child's own is known."""
    explained: set[str] = set()  # the names of tests
    for error in errors:
        if error.failure.kind != _FAILED_CHILD:
            explained.update(error.test_names)
    kept = []
    for error in errors:
        if error.failure.kind != _FAILED_CHILD or not error.test_names <= explained:
            kept.append(error)
    return kept


class _Judge:
    """Puts together all that is known of an error."""

    def __init__(self, sources: Sources, result: RunResult, request: Request) -> None:
        self._sources = sources
        self._findings = {file.path: file.diagnostics for file in result.files}
        self._project = Project()
        overrides = {}
        if request.torch_in_use:
            in_use = Bound(request.torch_in_use, "--run")
            overrides = {"target_torch": in_use, "newest_torch": in_use}
        self._check = Request(
            request.languages,
            write=False,
            overrides=overrides,
            purpose=Purpose.REPAIR,
            makes_fixes=False,
            project=self._project,
        )

    def cause_of(self, incident: Incident) -> Cause:
        """Return where a failure or warning of a run arose, and any change of torch behind it."""
        place = self._place(incident.place)
        reached_from = None
        if place.package:
            callers = [self._place(caller) for caller in incident.callers]
            own_callers = [caller for caller in callers if caller.path in self._sources.paths]
            reached_from = own_callers[0] if own_callers else None

        explanation = ""
        may_be_of_torch = incident.is_of_torch or incident.failure.message
        if may_be_of_torch:
            explanation = self._finding_at(place, is_of_a_warning=incident.is_warning)
            explanation = explanation or _known_change(incident.failure, place)
        kind, message, _ = incident.failure
        is_of_torch = incident.is_of_torch or bool(explanation)
        return Cause(kind, message, is_of_torch, place, reached_from, explanation, incident.tests)

    def _place(self, line: Line) -> Place:
        """Return a line's file and code, and its package if that is not the project's."""
        module = self._sources.module_at(line.path)
        path = module.path if module else line.path
        package = None
        if path not in self._sources.paths:
            package = package_holding(self._project, path)
        lines = text_of(self._project, str(path)).splitlines()
        code = b"".join(lines[line.number - 1 : line.number]).decode(errors="replace")
        return Place(path, line.number, code.strip(), package or "")

    def _finding_at(self, place: Place, *, is_of_a_warning: bool) -> str:
        """Return the message of the gravest finding that is left on a line, or "" if none is."""
        diagnostics = self._findings.get(place.path)
        if diagnostics is None:
            diagnostics = _findings_elsewhere(self._project, self._check, place.path)
        on_line = []
        for diagnostic in diagnostics:
            if diagnostic.rule.startswith("deprecated-") and not is_of_a_warning:
                continue  # what only warns is not why the line has failed
            if not diagnostic.fixed and diagnostic.start.line <= place.line <= diagnostic.end.line:
                on_line.append(diagnostic)
        if not on_line:
            return ""
        return max(on_line, key=lambda diagnostic: diagnostic.level).message


@remembered
def _findings_elsewhere(project: Project, request: Request, path: Path) -> tuple[Diagnostic, ...]:
    """Return the findings in a file that is not the project's. It is only read."""
    result = run_on_input(request, str(path), text_of(project, str(path)))
    return tuple(diagnostic for _, diagnostic in result.diagnostics())


def _known_change(failure: Failure, place: Place) -> str:
    """Return what has changed in torch to give this error, or "" if the table does not know."""
    for pattern, explanation in _symptoms().items():
        if re.search(pattern, f"{failure.message}\n{place.code}"):
            return explanation
    return ""


@cache
def _symptoms() -> dict[str, str]:
    return table("symptoms")

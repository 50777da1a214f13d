"""The loop of `repair --run`: repair, run the user's command, and repair with what that showed.

A round is one run of the command. Each repair starts again from the files as they were before the
first, and has all the evidence so far. So a later round can replace a fix, or take it back.
"""

import os
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from migrate.core.errors import MigrateError
from migrate.core.observations import FixPlace
from migrate.core.results import FileError, RunResult
from migrate.core.verdict import Verdict
from migrate.observe.command import Execution, last_lines, run_observed
from migrate.observe.evidence import Evidence, Symptom
from migrate.observe.records import Records
from migrate.observe.sources import Sources
from migrate.observe.swallowed import swallowed_errors
from migrate.observe.trials import Trials
from migrate.observe.watching import choose_watched
from migrate.project.files import read_if_possible
from migrate.project.project import Project
from migrate.reports.findings import FileFinding, all_findings
from migrate.reports.wording import short_path
from migrate.run.causes import causes_of
from migrate.run.files import disk
from migrate.run.request import Request
from migrate.run.selection import Purpose
from migrate.run.session import run_on_input

MOST_ROUNDS = 20
_SHOWN_LAST_LINES = 8


class Onlooker(Protocol):
    """Whoever shows the user how the rounds go."""

    def has_repaired(
        self, made: list[FileFinding], undone: list[FileFinding], *, is_a_trial: bool
    ) -> None:
        """Take note of the fixes that a repair has added, and of those that it has dropped."""

    def has_started(self, round_number: int, log: Path) -> None:
        """Take note that the command is running."""

    def is_waiting(self, seconds: float, last_line: str) -> None:
        """Take note that the command is still running. It is called several times a second."""

    def has_ended(self, status: int, seconds: float) -> None:
        """Take note of the command's exit status."""


def repair_until_it_passes(
    command: str, request: Request, repair: Callable[[Request], RunResult], onlooker: Onlooker
) -> RunResult:
    """Return the result of all the repairs together, with the verdict on the shell command.

    `repair` carries out a request on the user's paths. If the request is not to write, the command
    runs only once.
    """
    descriptor, log = tempfile.mkstemp(prefix="migrate-run-", suffix=".log")
    os.close(descriptor)
    return _Rounds(command, request, repair, onlooker, Path(log)).run()


class _Rounds:
    def __init__(
        self,
        command: str,
        request: Request,
        repair: Callable[[Request], RunResult],
        onlooker: Onlooker,
        log: Path,
    ) -> None:
        self._command = command
        self._request = request  # it gains what each round shows of torch
        self._carry_out = repair
        self._onlooker = onlooker
        self._log = log
        self._evidence = Evidence()
        self._judged: set[Symptom] = set()  # those whose fixes are known to have failed, if any
        # The fixes after which the place of their symptom has had another error.
        self._in_doubt: dict[Symptom, set[FixPlace]] = {}
        self._trials = Trials()
        self._changes: dict[Path, tuple[bytes, bytes]] = {}  # each file's original and its text
        self._result = RunResult(wrote=request.write)

    def run(self) -> RunResult:
        """Repair and run the command in turn, until nothing more is mended or no round is left."""
        self._repair()
        for round_number in range(1, MOST_ROUNDS + 1):
            sources = Sources(self._result)
            execution = self._execute(round_number, sources)
            if round_number == MOST_ROUNDS:
                break
            self._learn(execution.records, sources)
            self._trials.judge(execution)
            may_try = round_number + 1 < MOST_ROUNDS  # a trial may need a round to be undone
            if not self._make_progress(execution, sources, may_try=may_try):
                break

        self._result.verdict = Verdict(
            command=self._command,
            status=execution.status,
            rounds=round_number,
            log=self._log,
            torch=self._request.torch_in_use,
            causes=causes_of(execution, self._log, sources, self._result, self._request),
            last_lines=tuple(last_lines(self._log, execution.output_start, _SHOWN_LAST_LINES)),
            was_observed=execution.records.was_observed,
            observer_faults=tuple(execution.records.faults),
            is_at_limit=round_number == MOST_ROUNDS,
        )
        return self._result

    def _execute(self, round_number: int, sources: Sources) -> Execution:
        """Run the user's command once under observation, with its output going to the log."""
        with self._log.open("a", encoding="utf-8", errors="backslashreplace") as log:
            log.write(f"\n=== Round {round_number}: {self._command}\n\n")
        watched = choose_watched(sources, self._evidence)
        self._onlooker.has_started(round_number, self._log)
        execution = run_observed(self._command, watched, self._log, self._onlooker.is_waiting)
        execution.records.errors += swallowed_errors(execution.records, sources)
        self._onlooker.has_ended(execution.status, execution.seconds)
        return execution

    def _learn(self, records: Records, sources: Sources) -> None:
        """Add what a run has shown, and take back each fix after which its symptom has recurred."""
        for symptom in self._evidence.recurring(records, sources) - self._judged:
            self._evidence.take_back(symptom.path, self._fixes_prompted_by(symptom))
            self._judged.add(symptom)
        for symptom in self._evidence.displaced(records, sources) - self._in_doubt.keys():
            self._in_doubt[symptom] = self._fixes_prompted_by(symptom)
        self._evidence.add(records, sources)

        # Whatever the user or the command has edited meanwhile is an original from now on.
        edited = sources.changed_since()
        for path, (_, text) in self._changes.items():
            if read_if_possible(path) != text:
                edited.append(path)
        for path in edited:
            self._evidence.forget(path)
            self._changes.pop(path, None)

        if records.torch:
            self._request = replace(self._request, torch_in_use=records.torch)
        if any(error.is_warning and error.is_of_torch for error in records.errors):
            self._request = replace(self._request, are_warnings_errors=True, purpose=Purpose.REPAIR)

    def _make_progress(self, execution: Execution, sources: Sources, *, may_try: bool) -> bool:
        """Change the files in the first way that is left, and tell whether there was one."""
        if self._repair():
            return True
        if self._take_back_what_still_fails(execution.records, sources) and self._repair():
            return True
        while may_try and self._trials.open_next(execution, sources):
            if self._repair(is_a_trial=True):
                return True
        return False

    def _take_back_what_still_fails(self, records: Records, sources: Sources) -> bool:
        """Take back the fixes that have only changed their error, and tell whether any has."""
        is_any_taken_back = False
        for symptom in self._evidence.displaced(records, sources):
            if fixes := self._in_doubt.get(symptom):
                self._evidence.take_back(symptom.path, fixes)
                self._in_doubt[symptom] = set()
                is_any_taken_back = True
        return is_any_taken_back

    def _fixes_prompted_by(self, symptom: Symptom) -> set[FixPlace]:
        """Return the fixes in a symptom's file that the last repair has made only for it."""
        if symptom.path not in self._changes:
            return set()
        request = replace(self._next_request(without=symptom), write=False)
        original, _ = self._changes[symptom.path]
        otherwise = run_on_input(request, short_path(symptom.path), original)
        prompted = _fixes_in(self._result).keys() - _fixes_in(otherwise).keys()
        return {place for path, place in prompted if path == symptom.path}

    def _repair(self, *, is_a_trial: bool = False) -> bool:
        """Repair the originals with the evidence so far, and tell whether any file has changed."""
        earlier = self._result
        texts_before = self._changes
        self._result = self._carry_out(self._next_request())
        if not self._request.write:
            return False
        self._keep_compat_modules(earlier)
        self._changes = {}
        for file in self._result.files:
            if file.change and not file.is_compat_module:
                self._changes[file.path] = file.change
        for path in texts_before.keys() - self._changes.keys():
            self._restore(path, *texts_before[path])

        old_fixes = _fixes_in(earlier)
        new_fixes = _fixes_in(self._result)
        made = [fix for place, fix in new_fixes.items() if place not in old_fixes]
        undone = [fix for place, fix in old_fixes.items() if place not in new_fixes]
        self._onlooker.has_repaired(made, undone, is_a_trial=is_a_trial)
        return self._changes != texts_before

    def _next_request(self, without: Symptom | None = None) -> Request:
        originals = {path: original for path, (original, _) in self._changes.items()}
        observations = self._trials.added_to(self._evidence.observations(without))
        return replace(
            self._request,
            project=Project(originals, self._request.project.uses_cache),
            observations=observations,
            written={path: text for path, (_, text) in self._changes.items()},
        )

    def _keep_compat_modules(self, earlier: RunResult) -> None:
        """Report the compatibility modules that only an earlier repair has had to write."""
        reported = {file.path for file in self._result.files if file.is_compat_module}
        for file in earlier.files:
            if file.is_compat_module and file.path not in reported:
                self._result.add(file)
        self._result.sort()

    def _restore(self, path: Path, original: bytes, text: bytes) -> None:
        """Give a file its original back, as no fix is left in it."""
        try:
            disk.replace(path, text, original)
        except MigrateError as error:
            self._result.add(FileError(short_path(path), str(error)))


def _fixes_in(result: RunResult) -> dict[tuple[Path, FixPlace], FileFinding]:
    """Return the findings that a repair fixes, by what identifies them in every round."""
    fixes = {}
    for finding in all_findings(result):
        if finding.is_fix_allowed:
            place = FixPlace(finding.diagnostic.rule, finding.diagnostic.span.start)
            fixes[finding.file.path, place] = finding
    return fixes

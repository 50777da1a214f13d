"""Holding back each change until `--verify` has proved it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from migrate.core.catalogue import rules
from migrate.core.checks import Proof
from migrate.core.results import Entry, FileError, FileResult
from migrate.engine.languages import CPP
from migrate.run.request import Task
from migrate.run.workers import usable_cores
from migrate.verify.proofs.prover import Change, Prover, Verdict


def with_proofs(
    prover: Prover, finished: Sequence[tuple[Task, Entry]], jobs: int | None
) -> list[Entry]:
    """Return each task's entry, where a changed file has gained its proof or become an error."""
    changes_by_file = [_changes_to_prove(task, entry) for task, entry in finished]
    # All go to the prover at once, so that it can work in parallel and start torch only once.
    all_changes = list(chain.from_iterable(changes_by_file))
    verdicts = iter(prover.prove(all_changes, jobs or usable_cores()))

    entries = []
    for (_, entry), changes in zip(finished, changes_by_file, strict=True):
        if isinstance(entry, FileResult):
            own_verdicts = [next(verdicts) for _ in changes]
            entry = _with_verdicts(entry, own_verdicts)
        entries.append(entry)
    return entries


def _changes_to_prove(task: Task, entry: Entry) -> list[Change]:
    """Return the text before and after each step in which a file's working code was migrated."""
    if not isinstance(entry, FileResult):
        return []
    changes = []
    for step in entry.migrations:
        kind = CPP if step.is_inline_cpp else task.kind
        changes.append(Change(kind, entry.path, step.before, step.after, task.settings.compat))
    return changes


def _with_verdicts(file: FileResult, verdicts: list[Verdict]) -> Entry:
    """Return the file with counts of what was and was not proved, or an error if a proof failed."""
    proved = 0
    repairs = 0
    for verdict in verdicts:
        if not isinstance(verdict, Proof):
            return FileError(file.name, f"not proved, so left as it was: {verdict}")
        proved += verdict.proved
        repairs += verdict.repairs

    unproved = 0
    for diagnostic in file.diagnostics:
        if not diagnostic.applicable:  # the run does not make its fix
            continue
        rule = rules()[diagnostic.rule]
        if not rule.is_migration:
            repairs += 1
        elif not rule.is_proved:
            unproved += 1
    return replace(file, proof=Proof(proved, repairs, unproved))

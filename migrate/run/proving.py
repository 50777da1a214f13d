"""Holding back each change until `--verify` has proved it."""

from collections.abc import Sequence
from dataclasses import replace

from migrate.core.catalogue import rules
from migrate.core.checks import Proof
from migrate.core.results import Entry, FileError, FileResult
from migrate.engine.languages import CPP
from migrate.run.request import Task
from migrate.run.workers import usable_cores
from migrate.verify.prover import Change, Prover, Verdict


def proved(prover: Prover, done: Sequence[tuple[Task, Entry]], jobs: int | None) -> list[Entry]:
    """The entries, where each change has its proof or has become an error."""
    tasks, entries = zip(*done, strict=True)
    steps = [
        (
            at,
            Change(
                CPP if step.is_inline_cpp else tasks[at].kind,
                entry.path,
                step.before,
                step.after,
                tasks[at].settings.compat,
            ),
        )
        for at, entry in enumerate(entries)
        if isinstance(entry, FileResult)
        for step in entry.migrations
    ]
    verdicts: dict[int, list[Verdict]] = {}
    results = prover.prove([change for _, change in steps], jobs or usable_cores())
    for (at, _), verdict in zip(steps, results, strict=True):
        verdicts.setdefault(at, []).append(verdict)
    return [
        _judged(entry, verdicts.get(at, [])) if isinstance(entry, FileResult) else entry
        for at, entry in enumerate(entries)
    ]


def _judged(file: FileResult, verdicts: list[Verdict]) -> Entry:
    proved = 0
    repairs = sum(
        found.applicable and not rules()[found.rule].is_migration for found in file.diagnostics
    )
    applied = (rules()[found.rule] for found in file.diagnostics if found.applicable)
    unproved = sum(rule.is_migration and not rule.is_proved for rule in applied)
    for verdict in verdicts:
        if not isinstance(verdict, Proof):
            return FileError(file.name, f"not proved, so left as it was: {verdict}")
        proved, repairs = proved + verdict.proved, repairs + verdict.repairs
    return replace(file, proof=Proof(proved, repairs, unproved))

"""Holding back each change until `--verify` has proved it."""

from collections.abc import Sequence
from dataclasses import replace

from migrate.core.checks import Proof
from migrate.core.results import Entry, FileError, FileResult
from migrate.run.request import Task
from migrate.run.workers import usable_cores
from migrate.verify.prover import Change, Prover


def proved(
    prover: Prover, tasks: Sequence[Task], entries: Sequence[Entry], jobs: int | None
) -> list[Entry]:
    """`entries`, where each change has its proof or has become an error."""
    result = list(entries)
    pending = [
        (at, entry, Change(tasks[at].kind, entry.path, *entry.change))
        for at, entry in enumerate(entries)
        if isinstance(entry, FileResult) and entry.change
    ]
    verdicts = prover.prove([change for *_, change in pending], jobs or usable_cores())
    for (at, entry, _), verdict in zip(pending, verdicts, strict=True):
        if isinstance(verdict, Proof):
            result[at] = replace(entry, proof=verdict)
        else:
            result[at] = FileError(entry.name, f"not proved, so left as it was: {verdict}")
    return result

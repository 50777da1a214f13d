"""Spreading files over processes, when there is enough work to pay for starting them."""

import gc
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from migrate.core.results import Entry, FileError
from migrate.run.migration import migrate_file
from migrate.run.request import Request, Task

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

_BYTES_PER_WORKER = 150_000
_AHEAD = 2  # files that a worker holds, so that it never waits for the next


def migrate_all(
    sizes: dict[Task, int], request: Request, most: int | None
) -> Iterator[tuple[Task, Entry]]:
    """In no fixed order. Largest first, so that no worker is left with a long tail."""
    tasks = sorted(sizes, key=lambda task: -sizes[task])
    workers = min(most or usable_cores(), len(tasks), sum(sizes.values()) // _BYTES_PER_WORKER)
    if workers > 1:
        return _Pool(tasks, request).run(workers)
    return ((task, _migrated(task, request)) for task in tasks)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Pool:
    """Unlike the standard pools, it knows which file a dead worker had, and leaves no orphan."""

    def __init__(self, tasks: Sequence[Task], request: Request) -> None:
        self._tasks, self._request = tasks, request
        self._waiting = list(reversed(range(len(tasks))))
        self._held: dict[Any, list[int]] = {}  # by each worker's connection
        self._processes: list[BaseProcess] = []

    def run(self, workers: int) -> Iterator[tuple[Task, Entry]]:
        from multiprocessing.connection import wait

        try:
            while True:
                with suppress(OSError):  # no more processes are to be had
                    while self._waiting and len(self._held) < workers:
                        self._start()
                self._hand_out()
                if not any(self._held.values()):
                    break
                for connection in wait([each for each, held in self._held.items() if held]):
                    yield self._receive(connection)
        finally:
            for process in self._processes:
                process.kill()  # only the main process writes, so nothing is lost
            for process in self._processes:
                process.join()
        for task in (self._tasks[at] for at in reversed(self._waiting)):
            yield task, _migrated(task, self._request)

    def _start(self) -> None:
        import multiprocessing

        ours, theirs = multiprocessing.Pipe()
        is_forked = multiprocessing.get_start_method() == "fork"
        inherited = [ours, *self._held] if is_forked else []
        process = multiprocessing.Process(
            target=_work, args=(theirs, inherited, self._tasks, self._request), daemon=True
        )
        # Ctrl-C is for the main process, even while a worker is still starting.
        _block_interrupts(True)
        try:
            process.start()
            self._processes.append(process)
        finally:
            _block_interrupts(False)
        theirs.close()
        self._held[ours] = []

    def _hand_out(self) -> None:
        for count in range(_AHEAD):
            for connection, held in self._held.items():
                if self._waiting and len(held) <= count:
                    held.append(self._waiting.pop())
                    with suppress(OSError):  # it has died, which the next read shows
                        connection.send(held[-1])

    def _receive(self, connection: Any) -> tuple[Task, Entry]:
        task = self._tasks[self._held[connection].pop(0)]
        try:
            return task, connection.recv()
        except (EOFError, OSError):
            self._waiting += self._held.pop(connection)
            connection.close()
            return task, FileError(task.name, "the process that was reading it crashed")


def _block_interrupts(is_blocked: bool) -> None:
    if hasattr(signal, "pthread_sigmask"):
        how = signal.SIG_BLOCK if is_blocked else signal.SIG_UNBLOCK
        signal.pthread_sigmask(how, {signal.SIGINT})


def _work(connection: Any, inherited: list[Any], tasks: Sequence[Task], request: Request) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for each in inherited:  # or the end of the main process would go unnoticed
        each.close()
    with suppress(EOFError, OSError):
        while True:
            connection.send(_migrated(tasks[connection.recv()], request))


def _migrated(task: Task, request: Request) -> Entry:
    """A parse makes many objects and no garbage, and collecting during it doubles its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return migrate_file(task, request)
    finally:
        gc.collect(0)
        if was_enabled:
            gc.enable()

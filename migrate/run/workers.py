"""Spreading files over processes, once there is enough work to pay for starting them."""

import gc
import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Any, NamedTuple

from migrate.core.errors import MigrateError
from migrate.core.results import Entry, FileError
from migrate.run import disk
from migrate.run.request import Request, Task
from migrate.run.screening import screen

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

_BYTES_PER_WORKER = 150_000
_BYTES_PER_BATCH = 80_000


class Batch(NamedTuple):
    priority: int  # minus its size, so that the largest goes first and leaves no long tail
    number: int  # of its last file
    tasks: list[Task]


class Workers:
    """Unlike the standard pools, it knows which files a dead worker had, and leaves no orphan."""

    def __init__(self, request: Request, most: int | None) -> None:
        self.count = 0
        self._request, self._most, self._size = request, most or usable_cores(), 0
        self._filling = Batch(0, 0, [])
        self._waiting: list[Batch] = []
        self._held: dict[Any, Batch | None] = {}  # by each worker's connection
        self._processes: list[BaseProcess] = []
        self._done: list[tuple[Task, Entry]] = []

    def add(self, task: Task, size: int) -> None:
        self.count, self._size = self.count + 1, self._size + size
        batch = Batch(self._filling.priority - size, self.count, [*self._filling.tasks, task])
        self._filling = batch
        if -batch.priority >= _BYTES_PER_BATCH:
            self._flush()
            self._exchange(timeout=0)

    def keep_busy(self) -> None:
        if self._held and self._waiting:
            self._exchange(timeout=0)

    def results(self) -> Iterator[tuple[Task, Entry]]:
        """In no fixed order."""
        self._flush()
        while self._done or self._waiting or any(self._held.values()):
            self._exchange(timeout=0)
            if self._done:
                done, self._done = self._done, []
                yield from done
            elif any(self._held.values()):
                self._exchange(timeout=None)
            elif self._waiting and not self._held:
                for task in heappop(self._waiting).tasks:
                    yield task, _migrated(task, self._request)

    def close(self) -> None:
        for process in self._processes:
            process.kill()  # only the main process writes, so nothing is lost
        for process in self._processes:
            process.join()

    def _flush(self) -> None:
        if self._filling.tasks:
            # Ordinary batches keep their order, as neighbours consult the same modules.
            is_large = -self._filling.priority > 3 * _BYTES_PER_BATCH
            batch = self._filling if is_large else self._filling._replace(priority=0)
            heappush(self._waiting, batch)
        self._filling = Batch(0, 0, [])

    def _exchange(self, timeout: float | None) -> None:
        if busy := [connection for connection, batch in self._held.items() if batch]:
            from multiprocessing.connection import wait

            for connection in wait(busy, timeout):
                self._receive(connection)
        wanted = min(self._most, self.count, self._size // _BYTES_PER_WORKER)
        with suppress(OSError):  # no more processes are to be had
            while wanted > max(len(self._held), 1) and len(self._waiting) > len(self._idle()):
                self._start()
        for connection in self._idle()[: len(self._waiting)]:
            batch = self._held[connection] = heappop(self._waiting)
            with suppress(OSError):  # it has died, which the next read shows
                connection.send(batch.tasks)

    def _idle(self) -> list[Any]:
        return [connection for connection, batch in self._held.items() if batch is None]

    def _receive(self, connection: Any) -> None:
        batch, self._held[connection] = self._held[connection], None
        assert batch
        try:
            self._done += zip(batch.tasks, connection.recv(), strict=True)
        except (EOFError, OSError):
            del self._held[connection]
            connection.close()
            if len(batch.tasks) == 1:
                cause = "the process that was reading it crashed"
                self._done.append((batch.tasks[0], FileError(batch.tasks[0].name, cause)))
                return
            for back, task in enumerate(reversed(batch.tasks)):  # alone, a crash points at its file
                heappush(self._waiting, Batch(0, batch.number - back, [task]))

    def _start(self) -> None:
        import multiprocessing

        ours, theirs = multiprocessing.Pipe()
        is_forked = multiprocessing.get_start_method() == "fork"
        inherited = [ours, *self._held] if is_forked else []
        process = multiprocessing.Process(
            target=_work, args=(theirs, inherited, self._request), daemon=True
        )
        # Ctrl-C is for the main process, even while a worker is still starting.
        _block_interrupts(True)
        try:
            process.start()
            self._processes.append(process)
        finally:
            _block_interrupts(False)
        theirs.close()
        self._held[ours] = None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _block_interrupts(is_blocked: bool) -> None:
    if hasattr(signal, "pthread_sigmask"):
        how = signal.SIG_BLOCK if is_blocked else signal.SIG_UNBLOCK
        signal.pthread_sigmask(how, {signal.SIGINT})


def _work(connection: Any, inherited: list[Any], request: Request) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for end in inherited:  # or the end of the main process would go unnoticed
        end.close()
    with suppress(EOFError, OSError):
        while True:
            connection.send([_migrated(task, request) for task in connection.recv()])


def _migrated(task: Task, request: Request) -> Entry:
    """A parse makes many objects and no garbage, and collecting during it doubles its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return _migrated_from_disk(task, request)
    finally:
        if was_enabled:
            gc.enable()


def _migrated_from_disk(task: Task, request: Request) -> Entry:
    """It reads the file anew, so that no process ever holds every file's bytes."""
    try:
        data = disk.read(task.path)
    except MigrateError as error:
        return FileError(task.name, str(error))
    if screened := screen(task, data, request):
        return screened
    if request.uses_cache:
        from migrate.run.cache import migrate_and_store

        return migrate_and_store(task, data, request)
    from migrate.run.migration import migrate_bytes

    return migrate_bytes(task, data, request)

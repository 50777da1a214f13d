"""Spreading files over processes, once there is enough work to pay for starting them."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from heapq import heappop, heappush
from typing import TYPE_CHECKING, NamedTuple

from migrate.core.errors import MigrateError
from migrate.core.results import Entry, FileError
from migrate.run.request import Request, Task
from migrate.run.screening import screen

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

_BYTES_PER_WORKER = 150_000  # of source, for each process that is started
_BYTES_PER_BATCH = 80_000


class _Batch(NamedTuple):
    """Files that go to a worker together. Batches sort in the order in which they are to start."""

    priority: int  # minus its size for a large batch, and 0 for an ordinary one
    number: int  # of its last file, in the order of arrival
    tasks: list[Task]


class Workers:
    """A pool of processes that migrate files. With little work, this process does it all.

    Unlike the standard pools, it knows which files a dead worker had, and leaves no orphan.
    """

    def __init__(self, request: Request, most_processes: int | None) -> None:
        self.task_count = 0
        self._request = request
        self._most_processes = most_processes or usable_cores()
        self._total_size = 0
        self._unbatched: list[Task] = []
        self._unbatched_size = 0
        self._queue: list[_Batch] = []  # a heap
        self._processes: list[BaseProcess] = []
        # Each living worker is in one of these two, by our end of its pipe.
        self._idle: list[Connection] = []
        self._busy: dict[Connection, _Batch] = {}
        self._finished: list[tuple[Task, Entry]] = []

    def add(self, task: Task, size: int) -> None:
        """Queue a file of `size` bytes. Work on it may start at once."""
        self.task_count += 1
        self._total_size += size
        self._unbatched.append(task)
        self._unbatched_size += size
        if self._unbatched_size >= _BYTES_PER_BATCH:
            self._queue_batch()
            self._exchange(timeout=0)

    def keep_busy(self) -> None:
        """Give queued files to any worker that has finished, without waiting."""
        if self._queue and self._worker_count:
            self._exchange(timeout=0)

    def results(self) -> Iterator[tuple[Task, Entry]]:
        """Yield every task with its outcome, in no fixed order. Call it after the last `add`."""
        self._queue_batch()
        while self._finished or self._queue or self._busy:
            self._exchange(timeout=0)
            if self._finished:
                finished = self._finished
                self._finished = []
                yield from finished
            elif self._busy:
                self._exchange(timeout=None)
            elif self._queue and not self._worker_count:
                for task in heappop(self._queue).tasks:
                    yield task, _read_and_migrate(task, self._request)

    def close(self) -> None:
        for process in self._processes:
            process.kill()  # only the main process writes, so nothing is lost
        for process in self._processes:
            process.join()

    @property
    def _worker_count(self) -> int:
        return len(self._idle) + len(self._busy)

    def _queue_batch(self) -> None:
        """Make a batch of the files that were added since the last one."""
        if not self._unbatched:
            return
        # The largest go first, so that they leave no long tail. Ordinary batches keep their order,
        # as neighbours consult the same modules.
        priority = 0
        if self._unbatched_size > 3 * _BYTES_PER_BATCH:
            priority = -self._unbatched_size
        heappush(self._queue, _Batch(priority, self.task_count, self._unbatched))
        self._unbatched = []
        self._unbatched_size = 0

    def _exchange(self, timeout: float | None) -> None:
        """Take the results that are ready within `timeout`, and hand out queued batches."""
        self._collect_results(timeout)
        with suppress(OSError):  # no more processes are to be had
            while self._needs_another_worker():
                self._start_worker()
        while self._idle and self._queue:
            connection = self._idle.pop(0)
            batch = heappop(self._queue)
            self._busy[connection] = batch
            with suppress(OSError):  # the worker has died, which the next read shows
                connection.send(batch.tasks)

    def _collect_results(self, timeout: float | None) -> None:
        if not self._busy:
            return
        from multiprocessing.connection import wait

        connections = list(self._busy)
        ready = wait(connections, timeout)
        for connection in connections:
            if connection in ready:
                self._receive(connection)

    def _receive(self, connection: "Connection") -> None:
        batch = self._busy.pop(connection)
        try:
            entries = connection.recv()
        except (EOFError, OSError):
            connection.close()
            self._recover_from_crash(batch)
            return
        self._finished.extend(zip(batch.tasks, entries, strict=True))
        self._idle.append(connection)

    def _recover_from_crash(self, batch: _Batch) -> None:
        """Queue each file of a dead worker's batch alone, so that a crash points at its file."""
        if len(batch.tasks) == 1:
            task = batch.tasks[0]
            error = FileError(task.name, "the process that was reading it crashed")
            self._finished.append((task, error))
            return
        first_number = batch.number - len(batch.tasks) + 1
        for number, task in enumerate(batch.tasks, start=first_number):
            heappush(self._queue, _Batch(priority=0, number=number, tasks=[task]))

    def _needs_another_worker(self) -> bool:
        wanted = min(self._most_processes, self.task_count, self._total_size // _BYTES_PER_WORKER)
        if wanted < 2:  # a single worker would be no quicker than this process
            return False
        return self._worker_count < wanted and len(self._queue) > len(self._idle)

    def _start_worker(self) -> None:
        """Start a process, with a pipe to it, and count it as idle."""
        import multiprocessing

        our_end, worker_end = multiprocessing.Pipe()
        inherited = []
        if multiprocessing.get_start_method() == "fork":
            inherited = [our_end, *self._idle, *self._busy]
        process = multiprocessing.Process(
            target=_serve_batches, args=(worker_end, inherited, self._request), daemon=True
        )
        # Ctrl-C is for the main process, even while a worker is still starting.
        with _interrupts_blocked():
            process.start()
            self._processes.append(process)
        worker_end.close()
        self._idle.append(our_end)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """Put off Ctrl-C until the block ends, where the system can."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})


def _serve_batches(
    connection: "Connection", inherited: list["Connection"], request: Request
) -> None:
    """Be a worker: migrate each batch that arrives, until the main process goes.

    `inherited` has the main process's ends of the pipes, of which a forked worker gets copies.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for pipe_end in inherited:
        pipe_end.close()  # or the end of the main process would go unnoticed
    with suppress(EOFError, OSError):
        while True:
            tasks = connection.recv()
            connection.send([_read_and_migrate(task, request) for task in tasks])


def _read_and_migrate(task: Task, request: Request) -> Entry:
    """Read a file anew, so that no process ever holds every file's bytes, and migrate it."""
    try:
        data = request.read(task.path)
    except MigrateError as error:
        return FileError(task.name, str(error))
    if entry := screen(task, data, request):  # it has changed, and needs no parser now
        return entry
    from migrate.run.migration import migrate_bytes

    result = migrate_bytes(task, data, request)
    if isinstance(result, FileError):
        return result
    if not request.is_cached(task):
        return replace(result, reads=frozenset())  # they take much memory, and nobody needs them
    from migrate.run.cache.results import with_record

    return with_record(task, data, request, result)

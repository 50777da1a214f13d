"""Spreading files over processes, when there is enough work to pay for starting them."""

import os
import signal
from collections.abc import Iterator, Sequence

from migrate.core.results import FileError, FileResult
from migrate.run.migration import migrate_bytes
from migrate.run.request import Request, Task

Job = tuple[Task, bytes]
_BYTES_PER_WORKER = 150_000


def migrate_all(
    jobs: Sequence[Job], request: Request, most: int | None
) -> Iterator[FileResult | FileError]:
    worthwhile = sum(len(data) for _, data in jobs) // _BYTES_PER_WORKER
    workers = min(most or usable_cores(), len(jobs), worthwhile)
    if workers > 1:
        return _in_processes(jobs, request, workers)
    return (migrate_bytes(task, data, request) for task, data in jobs)


def _in_processes(
    jobs: Sequence[Job], request: Request, workers: int
) -> Iterator[FileResult | FileError]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    done = 0
    while done < len(jobs):
        # Ctrl-C is for the main process, which is the only one that writes.
        ignore_interrupts = (signal.SIGINT, signal.SIG_IGN)
        pool = ProcessPoolExecutor(workers, initializer=signal.signal, initargs=ignore_interrupts)
        try:
            for future in [pool.submit(migrate_bytes, *job, request) for job in jobs[done:]]:
                yield future.result()
                done += 1
        except BrokenProcessPool:
            if workers == 1:
                yield FileError(jobs[done][0].name, "the process that was reading it crashed")
                done += 1
            workers = 1  # with one worker, a crash points at its file
        finally:
            pool.shutdown(cancel_futures=True)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

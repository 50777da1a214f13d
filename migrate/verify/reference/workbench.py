"""What one run of `migrate verify` works with: torch, the devices, and a queue of child jobs.

The two sides are the reference library before and after migration.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from migrate.core.checks import Check, Status
from migrate.core.finding import Refusal
from migrate.verify.toolchain.child import ChildError, call_in_torch
from migrate.verify.toolchain.torch_install import TorchInstall

Result = TypeVar("Result")
SIDES = ("before", "after")
CPU_ONLY = Refusal("--device cpu")
_SHOWN_LOG_LINES = 30


@dataclass
class Workbench:
    torch: TorchInstall
    folders: dict[str, Path]  # the reference library, by side
    device: str  # the value of --device: auto, cpu or cuda
    gpu: int | None  # its architecture, such as 90; None if there is no GPU
    cuda_version: str | None  # what torch was built for
    pool: ThreadPoolExecutor
    job_labels: dict[Future[Any], str] = field(default_factory=dict)  # for the progress bar
    _gpu_lock: threading.Lock = field(default_factory=threading.Lock)

    def start_job(self, label: str, job: Callable[[], Result]) -> Future[Result]:
        """Queue a job. Jobs start in order, so one may wait for any that was queued before it."""
        future = self.pool.submit(job)
        self.job_labels[future] = label
        return future

    def run_child(self, module: str, **arguments: Any) -> Any:
        """Return the value of `main(**arguments)` in `in_torch.<module>`, from a child process."""
        if arguments.get("device") == "cuda":
            with self._gpu_lock:  # one at a time, as the GPU may be small or exclusive
                return call_in_torch(self.torch, module, **arguments)
        return call_in_torch(self.torch, module, **arguments)

    @property
    def why_no_gpu(self) -> Refusal | None:
        """The reason that nothing runs on a GPU, or None if one is to be used."""
        if self.device == "cpu":
            return CPU_ONLY
        if not self.gpu:
            return Refusal("no GPU")
        return None

    def skip_cuda_check(self, name: str, refusal: Refusal) -> Check:
        """Return a CUDA check that did not run. It is a failure if the user insists on CUDA."""
        status = Status.FAILED if self.device == "cuda" else Status.NOT_RUN
        return Check(name, status, refusal.reason)


def not_run(names: list[str], reason: str) -> list[Check]:
    return [Check(name, Status.NOT_RUN, reason) for name in names]


def crashed(name: str, error: ChildError) -> Check:
    """Return a failed check, with the compiler's first errors or else the child's last lines."""
    lines = error.log.splitlines()
    if compiler_errors := [line for line in lines if ": error" in line]:
        shown = compiler_errors[:_SHOWN_LOG_LINES]
    else:
        shown = lines[-_SHOWN_LOG_LINES:]
    return Check(name, Status.FAILED, str(error), tuple(shown))

"""What one run of `migrate verify` works with: torch, the devices, and a queue of child jobs."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from migrate.core.checks import Check, Status
from migrate.verify.child import ChildError
from migrate.verify.torch_install import TorchInstall

Result = TypeVar("Result")
SIDES = ("before", "after")
_LOG_LINES = 30


@dataclass
class Bench:
    torch: TorchInstall
    folders: dict[str, Path]  # the reference library, by side
    device: str  # auto, cpu or cuda
    gpu: str | None  # its architecture, such as 90
    cuda_version: str | None  # what torch was built for
    pool: ThreadPoolExecutor
    jobs: dict[Future[Any], str] = field(default_factory=dict)

    def start(self, label: str, job: Callable[[], Result]) -> Future[Result]:
        """Jobs start in order, so one may wait for any that was started before it."""
        future = self.pool.submit(job)
        self.jobs[future] = label
        return future

    @property
    def why_no_gpu(self) -> str | None:
        if self.device == "cpu":
            return "--device cpu"
        return None if self.gpu else "no GPU"

    def without_cuda(self, name: str, reason: str) -> Check:
        return Check(name, Status.FAILED if self.device == "cuda" else Status.NOT_RUN, reason)


def not_run(names: list[str], reason: str) -> list[Check]:
    return [Check(name, Status.NOT_RUN, reason) for name in names]


def crashed(name: str, error: ChildError) -> Check:
    lines = error.log.splitlines()
    compiler_errors = [line for line in lines if ": error" in line]
    shown = compiler_errors[:_LOG_LINES] or lines[-_LOG_LINES:]
    return Check(name, Status.FAILED, str(error), tuple(shown))

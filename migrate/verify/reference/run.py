"""One run of `migrate verify`: setting it up, starting its jobs, and collecting its checks."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from migrate.core.checks import Check, Verification
from migrate.core.errors import MissingToolError
from migrate.cpp.model.macros import V2_SINCE
from migrate.releases.foreach import SINCE as FOREACH_SINCE
from migrate.verify.reference.builds import Builder
from migrate.verify.reference.kernel_checks import KernelChecks
from migrate.verify.reference.program_checks import ProgramChecks
from migrate.verify.reference.workbench import SIDES, Workbench
from migrate.verify.toolchain.child import ChildError, call_in_torch
from migrate.verify.toolchain.torch_install import find_torch

# Passes the label of each job through as it ends, given how many there are, and may draw a bar.
Progress = Callable[[Iterable[str], int], Iterable[str]]

_LIBRARY = Path(__file__).parents[2] / "fixtures" / "reference"


def verify_reference(
    python: str | None,
    languages: Sequence[str],
    device: str,
    cache: Path,
    jobs: int,
    progress: Progress,
) -> Verification:
    """Check the reference library on the torch of `python`, and keep its builds in `cache`.

    Raises MissingToolError if torch or a tool that the `languages` need is missing.
    """
    checks_cpp = "cpp" in languages
    oldest = V2_SINCE if checks_cpp else FOREACH_SINCE
    torch = find_torch(python, oldest)
    builder = Builder(torch, cache) if checks_cpp else None
    try:
        devices = call_in_torch(torch, "devices", with_builder=checks_cpp)
    except ChildError as error:
        raise MissingToolError(
            f"torch {torch.label} does not load: {error}; install what it names"
        ) from None

    with tempfile.TemporaryDirectory(prefix="migrate-verify-") as scratch:
        folders = {side: Path(scratch, side) for side in SIDES}
        shutil.copytree(_LIBRARY, folders["before"])
        pool = ThreadPoolExecutor(jobs)
        try:
            bench = Workbench(torch, folders, device, devices["gpu"], devices["cuda"], pool)
            checks = _run_checks(bench, builder, "py" in languages, progress)
        finally:
            pool.shutdown(cancel_futures=True)
    return Verification(torch.label, str(torch.python), checks)


def _run_checks(
    bench: Workbench, builder: Builder | None, checks_python: bool, progress: Progress
) -> list[Check]:
    """Start every job and wait for them all. Without a `builder`, C++ is not checked."""
    # The programs start first, as they take longest once the builds are cached.
    programs = ProgramChecks(bench) if checks_python else None
    kernels = KernelChecks(bench, builder) if builder else None

    labels_as_finished = (bench.job_labels[job] for job in as_completed(bench.job_labels))
    for _ in progress(labels_as_finished, len(bench.job_labels)):
        pass

    checks = []
    if kernels:
        checks += kernels.checks()
    if programs:
        checks += programs.checks()
    return checks

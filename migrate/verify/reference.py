"""`migrate verify`: the reference library before and after migration, on the user's torch."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from migrate.core.checks import Verification
from migrate.core.errors import MissingToolError
from migrate.cpp.model.macros import V2_SINCE
from migrate.releases.foreach import SINCE as FOREACH_SINCE
from migrate.verify.bench import SIDES, Bench
from migrate.verify.builds import Builder
from migrate.verify.child import ChildError, ask
from migrate.verify.kernel_checks import KernelChecks
from migrate.verify.program_checks import ProgramChecks
from migrate.verify.torch_install import find_torch

# Passes through what each job was as it ends, given how many there are.
Progress = Callable[[Iterable[str], int], Iterable[str]]


def verify_reference(
    python: str | None,
    languages: Sequence[str],
    device: str,
    cache: Path,
    jobs: int,
    progress: Progress,
) -> Verification:
    torch = find_torch(python, V2_SINCE if "cpp" in languages else FOREACH_SINCE)
    builder = Builder(torch, cache) if "cpp" in languages else None
    try:
        facts = ask(torch, "devices", with_builder=builder is not None)
    except ChildError as error:
        raise MissingToolError(
            f"torch {torch.label} does not load: {error}; install what it names"
        ) from None

    with tempfile.TemporaryDirectory(prefix="migrate-verify-") as scratch:
        folders = {side: Path(scratch, side) for side in SIDES}
        shutil.copytree(Path(__file__).parent.parent / "fixtures" / "reference", folders["before"])
        pool = ThreadPoolExecutor(jobs)
        try:
            bench = Bench(torch, folders, device, facts["gpu"], facts["cuda"], pool)
            # The programs go first, as they take longest once the builds are cached.
            programs = ProgramChecks(bench) if "py" in languages else None
            kernels = KernelChecks(bench, builder) if builder else None
            finished = (bench.jobs[job] for job in as_completed(bench.jobs))
            for _ in progress(finished, len(bench.jobs)):
                pass
            checks = [check for half in (kernels, programs) if half for check in half.checks()]
        finally:
            pool.shutdown(cancel_futures=True)
    return Verification(torch.label, str(torch.python), checks)

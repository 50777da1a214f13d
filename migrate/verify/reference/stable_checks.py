"""The checks of `migrate verify` for the port to the stable ABI.

The CPU and CUDA kernels are ported for the oldest target, and compared with the library as it was.
ops.cpp has autograd in C++, so it is not ported: the ported kernels register for its schemas.
"""

import shutil
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from migrate.core.checks import Check, Status
from migrate.core.errors import MigrateError
from migrate.core.finding import Refusal
from migrate.cpp.stable.porting.header import with_parts
from migrate.cpp.stable.porting.port import Port
from migrate.cpp.stable.reading.extension import HEADER_NAME, Extension
from migrate.project.project import Project
from migrate.releases.stable import FIRST_USEFUL_TARGET, TARGET_MACRO, encode_target
from migrate.verify.proofs.stable_proof import unstable_symbols
from migrate.verify.reference.builds import Builder, ptx_of
from migrate.verify.reference.comparisons import (
    Results,
    check_same_ptx,
    check_same_results_and_errors,
    is_exception,
    judge,
)
from migrate.verify.reference.emulation import write_emulated
from migrate.verify.reference.workbench import CPU_ONLY, Workbench, crashed, not_run
from migrate.verify.toolchain.child import ChildError
from migrate.verify.toolchain.cuda_toolkit import Cuda

_PORT = "Stable ABI port"
_SYMBOLS = "Stable ABI symbols"
_CPU_RUN = "Stable ABI on CPU"
_EMULATED = "Stable ABI CUDA emulated"
_PTX = "Stable ABI CUDA PTX"
_CUDA_RUN = "Stable ABI on CUDA"
STABLE_CHECKS = [_PORT, _SYMBOLS, _CPU_RUN, _EMULATED, _PTX, _CUDA_RUN]
_SET_TARGET = f"#define {TARGET_MACRO} {encode_target(FIRST_USEFUL_TARGET)}\n"


class Unported(NamedTuple):
    """The queued jobs of the library as it was. One that is not wanted is None."""

    schemas: Future[Path]
    cpu_run: Future[Any]
    emulated_run: Future[Any] | None
    cuda_library: Future[Path] | None
    cuda_run: Future[Any] | None


class StableChecks:
    """Constructing it ports the kernels and starts the jobs, and `checks` waits for them."""

    def __init__(
        self, bench: Workbench, builder: Builder, cuda: Cuda | Refusal, unported: Unported
    ) -> None:
        self._bench = bench
        self._builder = builder
        self._cuda = cuda
        self._unported = unported
        self._folder = bench.folders["before"].with_name("stable").resolve()
        self._libraries: dict[str, Future[Path]] = {}  # by source
        self._runs: dict[str, Future[Any]] = {}  # by source
        if bench.torch.version < FIRST_USEFUL_TARGET:
            self._port = Check(_PORT, Status.NOT_RUN, f"it needs torch {FIRST_USEFUL_TARGET}")
            return
        shutil.copytree(bench.folders["before"] / "csrc", self._folder)
        self._port = port_kernels(self._folder)
        if self._port.status is Status.PASSED:
            self._start_jobs()

    def checks(self) -> list[Check]:
        if self._port.status is Status.NOT_RUN:
            return not_run(STABLE_CHECKS, self._port.detail)
        if self._port.status is Status.FAILED:
            return [self._port, *not_run(STABLE_CHECKS[1:], "the port failed")]
        return [
            self._port,
            _unless_a_job_fails(_SYMBOLS, self._check_symbols),
            _unless_a_job_fails(_CPU_RUN, self._check_cpu_run),
            _unless_a_job_fails(_EMULATED, self._check_emulated),
            _unless_a_job_fails(_PTX, self._check_ptx),
            _unless_a_job_fails(_CUDA_RUN, self._check_cuda_run),
        ]

    def _start_jobs(self) -> None:
        """Prepare the ported sources, and start building each of them."""
        write_emulated(self._folder / "cuda.cu", self._folder / "cuda_emulated.cpp", _SET_TARGET)
        for name in ("cpu.cpp", "cuda.cu"):
            path = self._folder / name
            path.write_bytes(_SET_TARGET.encode() + path.read_bytes())

        # The run `emulated` is one on the CPU that does not also call torch's own ops.
        if isinstance(self._cuda, Cuda):
            run = "cuda" if self._bench.gpu else None
            self._start("cuda.cu", run, self._cuda)
        self._start("cpu.cpp", "emulated")
        if self._unported.emulated_run:
            self._start("cuda_emulated.cpp", "emulated")

    def _start(self, source: str, device: str | None, cuda: Cuda | None = None) -> None:
        """Queue the build of a source, and its run. Without a `device`, it is only loaded."""
        build = partial(self._builder.build, self._folder / source, cuda)
        library = self._bench.start_job(f"building {source} (stable ABI)", build)

        def run() -> Any:
            paths = [self._unported.schemas.result(), library.result()]
            return self._bench.run_child("kernels", device=device, libraries=paths, opcheck=False)

        self._libraries[source] = library
        self._runs[source] = self._bench.start_job(f"running {source} (stable ABI)", run)

    def _check_symbols(self) -> Check:
        if not shutil.which("nm"):
            return Check(_SYMBOLS, Status.NOT_RUN, "no nm")
        sources = [source for source in ("cpu.cpp", "cuda.cu") if source in self._libraries]
        problems = []
        for source in sources:
            names = unstable_symbols([self._libraries[source].result()], FIRST_USEFUL_TARGET)
            problems += [f"{source} needs {name}" for name in names]
        detail = f"only C functions of torch {FIRST_USEFUL_TARGET} in {' and '.join(sources)}"
        return judge(_SYMBOLS, problems, detail)

    def _check_cpu_run(self) -> Check:
        return _check_same_bits(_CPU_RUN, self._unported.cpu_run, self._runs["cpu.cpp"])

    def _check_emulated(self) -> Check:
        if self._unported.emulated_run is None:
            return Check(_EMULATED, Status.NOT_RUN, CPU_ONLY.reason)
        ported = self._runs["cuda_emulated.cpp"]
        check = _check_same_bits(_EMULATED, self._unported.emulated_run, ported)
        return check._replace(detail=f"on the host, not a GPU: {check.detail}")

    def _check_ptx(self) -> Check:
        """Check that the CUDA library loads, has every kernel, and has the PTX that it had."""
        if isinstance(self._cuda, Refusal):
            return Check(_PTX, Status.NOT_RUN, self._cuda.reason)
        assert self._unported.cuda_library
        if unregistered := self._runs["cuda.cu"].result()["without_cuda"]:
            return judge(_PTX, [f"{op} has no CUDA kernel" for op in unregistered])
        before = ptx_of(self._unported.cuda_library.result())
        return check_same_ptx(_PTX, before, ptx_of(self._libraries["cuda.cu"].result()))

    def _check_cuda_run(self) -> Check:
        if refusal := self._bench.why_no_gpu:
            return self._bench.skip_cuda_check(_CUDA_RUN, refusal)
        if isinstance(self._cuda, Refusal):
            return self._bench.skip_cuda_check(_CUDA_RUN, self._cuda)
        assert self._unported.cuda_run
        return _check_same_bits(_CUDA_RUN, self._unported.cuda_run, self._runs["cuda.cu"])


def port_kernels(folder: Path) -> Check:
    """Port cpu.cpp and cuda.cu in `folder`, and return a check of whether that worked."""
    sources = [str(folder / "cpu.cpp"), str(folder / "cuda.cu")]
    try:
        port = Port(Extension(Project(), sources, FIRST_USEFUL_TARGET, is_built_by_python=False))
        problems = [f"{Path(place.path).name}: {place.reason}" for place in port.blockers]
        if port.oldest > FIRST_USEFUL_TARGET:
            problems.append(f"it needs the target {port.oldest}")
        if problems:
            return judge(_PORT, problems)
        for path, text in port.new_texts(str(folder / HEADER_NAME)).items():
            Path(path).write_bytes(text)
    except MigrateError as error:
        return Check(_PORT, Status.FAILED, str(error))
    (folder / HEADER_NAME).write_bytes(with_parts(b"", port.header_parts))
    detail = f"{port.counts.total()} uses rewritten, for torch {FIRST_USEFUL_TARGET} and newer"
    return Check(_PORT, Status.PASSED, detail)


def _unless_a_job_fails(name: str, check: Callable[[], Check]) -> Check:
    try:
        return check()
    except ChildError as error:
        return crashed(name, error)
    except MigrateError as error:
        return Check(name, Status.FAILED, str(error))


def _check_same_bits(name: str, unported: Future[Any], ported: Future[Any]) -> Check:
    before = _without_messages(unported.result()["results"])
    after = _without_messages(ported.result()["results"])
    return check_same_results_and_errors(name, before, after)


def _without_messages(results: Results) -> Results:
    """Make all rejections alike, as the port changes their types and messages."""
    plain = {}
    for case, result in results.items():
        plain[case] = "raised an error" if is_exception(result) else result
    return plain

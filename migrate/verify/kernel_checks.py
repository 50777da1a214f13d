"""The C++ half of `migrate verify`: building and running the kernels on both sides."""

from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from migrate.core.checks import Check, Status
from migrate.verify.bench import SIDES, Bench, crashed, not_run
from migrate.verify.builds import Builder, Cuda, ptx_of
from migrate.verify.child import ChildError, ask
from migrate.verify.comparisons import same_ptx, same_results_and_errors, verdict
from migrate.verify.migrated_copy import migrate_copy
from migrate.verify.toolchain import find_nvcc

_CPU_SOURCES = ("ops.cpp", "cpu.cpp", "probe.cpp")
_ARCHITECTURE_WITHOUT_GPU = "80"  # nvcc 11 to 13 all accept it
_CPU_RUNS = ["CPU run", "CPU against torch", "CPU opcheck", "Dispatch macros"]
_CUDA_RUNS = ["CUDA run", "CUDA against torch", "CUDA opcheck"]

Libraries = dict[str, list[Future[Path]]]  # by side
Runs = dict[str, Future[Any]]


class KernelChecks:
    """Constructing it starts the jobs, and `checks` waits for them."""

    def __init__(self, bench: Bench, builder: Builder) -> None:
        self._bench = bench
        sources = {side: bench.folders[side] / "csrc" for side in SIDES}
        self._migration = migrate_copy("C++ migration", *sources.values())
        if self._migration.status is Status.FAILED:
            return

        def build(names: tuple[str, ...], cuda: Cuda | None = None) -> Libraries:
            started: Libraries = {side: [] for side in SIDES}
            for name, side in ((name, side) for side in SIDES for name in names):
                job = partial(builder.build, sources[side] / name, cuda)
                started[side].append(bench.start(f"building {name} ({side})", job))
            return started

        self._cuda = _cuda_toolkit(bench)
        self._cuda_libraries = (
            build(("cuda.cu",), self._cuda) if isinstance(self._cuda, Cuda) else {}
        )
        self._cpu_libraries = build(_CPU_SOURCES)
        self._cpu_runs = self._run("cpu", self._cpu_libraries)
        both = {
            side: self._cpu_libraries[side] + each for side, each in self._cuda_libraries.items()
        }
        # Without a GPU, the libraries are still loaded.
        self._cuda_runs = self._run(None if bench.why_no_gpu else "cuda", both)

    def checks(self) -> list[Check]:
        if self._migration.status is Status.FAILED:
            names = ["CPU compile", *_CPU_RUNS, "CUDA compile", "CUDA PTX", *_CUDA_RUNS]
            return [self._migration, *not_run(names, "the migration failed")]
        return [self._migration, *self._cpu_checks(), *self._cuda_checks()]

    def _run(self, device: str | None, libraries: Libraries) -> Runs:
        def job(side: str) -> Any:
            paths = [each.result() for each in libraries[side]]
            # Both sides are bit-equal, so the slow opcheck is run on one.
            opcheck = side == "after"
            return ask(
                self._bench.torch, "kernels", libraries=paths, device=device, opcheck=opcheck
            )

        what = f"running the kernels on {device}" if device else "loading the CUDA kernels"
        return {
            side: self._bench.start(f"{what} ({side})", partial(job, side))
            for side in reversed(libraries)
        }

    def _cpu_checks(self) -> list[Check]:
        compiled = _compiled("CPU compile", self._cpu_libraries)
        if compiled.status is Status.FAILED:
            return [compiled, *not_run(_CPU_RUNS, "the build failed")]
        try:
            before, after = (self._cpu_runs[side].result() for side in SIDES)
        except ChildError as error:
            return [compiled, crashed("CPU run", error), *not_run(_CPU_RUNS[1:], "the run failed")]
        macros = same_results_and_errors("Dispatch macros", before["probes"], after["probes"])
        return [compiled, *_compared("CPU", before, after), macros]

    def _cuda_checks(self) -> list[Check]:
        bench = self._bench
        if isinstance(self._cuda, str):
            return [
                bench.without_cuda("CUDA compile", self._cuda),
                *not_run(["CUDA PTX"], self._cuda),
                *self._no_cuda_runs(bench.why_no_gpu or self._cuda),
            ]
        compiled = _compiled("CUDA compile", self._cuda_libraries)
        if compiled.status is Status.FAILED:
            return [compiled, *not_run(["CUDA PTX", *_CUDA_RUNS], "the build failed")]
        ptx = same_ptx(
            "CUDA PTX", *(ptx_of(self._cuda_libraries[side][0].result()) for side in SIDES)
        )
        try:
            before, after = (self._cuda_runs[side].result() for side in SIDES)
        except ChildError as error:
            if bench.why_no_gpu:
                return [crashed("CUDA compile", error), ptx, *self._no_cuda_runs(bench.why_no_gpu)]
            return [
                compiled,
                ptx,
                crashed("CUDA run", error),
                *not_run(_CUDA_RUNS[1:], "the run failed"),
            ]
        if unregistered := [*before["without_cuda"], *after["without_cuda"]]:
            compiled = verdict(
                "CUDA compile", "", (f"{op} has no CUDA kernel" for op in unregistered)
            )
        if bench.why_no_gpu:
            return [compiled, ptx, *self._no_cuda_runs(bench.why_no_gpu)]
        return [compiled, ptx, *_compared("CUDA", before, after)]

    def _no_cuda_runs(self, reason: str) -> list[Check]:
        return [self._bench.without_cuda(_CUDA_RUNS[0], reason), *not_run(_CUDA_RUNS[1:], reason)]


def _cuda_toolkit(bench: Bench) -> Cuda | str:
    """The toolkit, or why nothing can be compiled for CUDA."""
    if bench.device == "cpu":
        return "--device cpu"
    if bench.cuda_version is None:
        return "this torch is built without CUDA"
    nvcc = find_nvcc()
    if nvcc is None:
        return "no nvcc"
    if nvcc.version.split(".")[0] != bench.cuda_version.split(".")[0]:
        return f"nvcc is {nvcc.version}, and this torch is built for CUDA {bench.cuda_version}"
    return Cuda(nvcc, bench.gpu or _ARCHITECTURE_WITHOUT_GPU)


def _compiled(name: str, libraries: Libraries) -> Check:
    for side, builds in libraries.items():
        for build in builds:
            try:
                build.result()
            except ChildError as error:
                return crashed(name, ChildError(f"{side} migration: {error}", error.log))
    return Check(name, Status.PASSED)


def _compared(device: str, before: Any, after: Any) -> list[Check]:
    disagreements = [
        f"{side} migration, {problem}"
        for side, run in zip(SIDES, (before, after), strict=True)
        for problem in run["disagreements"]
    ]
    agreed = f"{after['compared']:,} results, {after['gradients']:,} with gradients"
    return [
        same_results_and_errors(f"{device} run", before["results"], after["results"]),
        verdict(f"{device} against torch", agreed, disagreements),
        _opcheck(f"{device} opcheck", after["opcheck"]),
    ]


def _opcheck(name: str, problems: dict[str, str] | str) -> Check:
    if isinstance(problems, str):
        return Check(name, Status.NOT_RUN, problems)
    failures = (f"{op}: {problem}" for op, problem in problems.items() if problem)
    return verdict(name, f"{len(problems)} ops", failures)

"""The C++ half of `migrate verify`: building and running the kernels on both sides."""

from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from migrate.core.checks import Check, Status
from migrate.core.finding import Refusal
from migrate.cpp.model.macros import V2_SINCE
from migrate.verify.bench import CPU_ONLY, SIDES, Bench, crashed, not_run
from migrate.verify.builds import Builder, ptx_of
from migrate.verify.child import ChildError
from migrate.verify.comparisons import same_as_on_cpu, same_ptx, same_results_and_errors, verdict
from migrate.verify.cuda_toolkit import Cuda, find_cuda
from migrate.verify.emulation import write_emulated
from migrate.verify.form_checks import FORM_CHECKS, FormChecks
from migrate.verify.migrated_copy import migrate_copy

_CPU_RUNS = ["CPU run", "CPU against torch", "CPU opcheck", "Dispatch macros"]
_EMULATED_RUNS = ["CUDA emulated", "CUDA emulated against CPU"]
_CUDA_RUNS = ["CUDA run", "CUDA against torch", "CUDA opcheck"]

# Both by side.
Builds = dict[str, Future[Path]]
Runs = dict[str, Future[Any]]


class KernelChecks:
    """Constructing it starts the jobs, and `checks` waits for them."""

    def __init__(self, bench: Bench, builder: Builder) -> None:
        self._bench, self._builder = bench, builder
        self._sources = {side: bench.folders[side] / "csrc" for side in SIDES}
        before, after = self._sources.values()
        self._migration = migrate_copy("C++ migration", before, after, V2_SINCE)
        if self._migration.status is Status.FAILED:
            return

        # Every build starts before any run, the longest first.
        wants_cuda = bench.device != "cpu"
        self._cuda = find_cuda(bench.cuda_version, bench.gpu) if wants_cuda else CPU_ONLY
        self._cuda_builds = (
            self._build("cuda.cu", self._cuda) if isinstance(self._cuda, Cuda) else {}
        )
        self._cpu_builds = [self._build(name) for name in ("ops.cpp", "cpu.cpp", "probe.cpp")]
        schemas = self._cpu_builds[0]
        self._emulated_builds = self._build_emulated() if wants_cuda else {}
        self._forms = FormChecks(bench, builder, before)

        self._cpu_runs = self._run("running the kernels on cpu", "cpu", self._cpu_builds)
        if self._emulated_builds:
            builds = [schemas, self._emulated_builds]
            self._emulated_runs = self._run("emulating the CUDA kernels", "emulated", builds)
        if self._cuda_builds:
            label = "running the kernels on cuda" if bench.gpu else "loading the CUDA kernels"
            builds = [schemas, self._cuda_builds]
            self._cuda_runs = self._run(label, "cuda" if bench.gpu else None, builds)

    def checks(self) -> list[Check]:
        if self._migration.status is Status.FAILED:
            cuda = [*_EMULATED_RUNS, "CUDA compile", "CUDA PTX", *_CUDA_RUNS]
            skipped = not_run(
                ["CPU compile", *_CPU_RUNS, *FORM_CHECKS, *cuda], "the migration failed"
            )
            return [self._migration, *skipped]
        cuda_checks = [*self._emulated_checks(), *self._cuda_checks()]
        return [self._migration, *self._cpu_checks(), *self._forms.checks(), *cuda_checks]

    def _build(self, name: str, cuda: Cuda | None = None) -> Builds:
        return {side: self._start_build(side, self._sources[side] / name, cuda) for side in SIDES}

    def _build_emulated(self) -> Builds:
        sources = {side: write_emulated(self._sources[side] / "cuda.cu") for side in SIDES}
        return {side: self._start_build(side, source) for side, source in sources.items()}

    def _start_build(self, side: str, source: Path, cuda: Cuda | None = None) -> Future[Path]:
        job = partial(self._builder.build, source, cuda)
        return self._bench.start(f"building {source.name} ({side})", job)

    def _run(self, label: str, device: str | None, files: list[Builds]) -> Runs:
        def job(side: str) -> Any:
            libraries = [builds[side].result() for builds in files]
            # Both sides are bit-equal, so the slow opcheck is run on one.
            return self._bench.run("kernels", device, libraries=libraries, opcheck=side == "after")

        return {
            side: self._bench.start(f"{label} ({side})", partial(job, side))
            for side in reversed(SIDES)
        }

    def _cpu_checks(self) -> list[Check]:
        compiled = _compiled("CPU compile", *self._cpu_builds)
        if compiled.status is Status.FAILED:
            return [compiled, *not_run(_CPU_RUNS, "the build failed")]
        try:
            before, after = _answers(self._cpu_runs)
        except ChildError as error:
            return [compiled, crashed("CPU run", error), *not_run(_CPU_RUNS[1:], "the run failed")]
        macros = same_results_and_errors("Dispatch macros", before["probes"], after["probes"])
        return [compiled, *_compared("CPU", before, after), macros]

    def _emulated_checks(self) -> list[Check]:
        if not self._emulated_builds:
            return not_run(_EMULATED_RUNS, CPU_ONLY.reason)
        name, against_cpu = _EMULATED_RUNS
        compiled = _compiled(name, self._emulated_builds)
        if compiled.status is Status.FAILED:
            return [compiled, *not_run([against_cpu], "the build failed")]
        try:
            emulated = [answer["results"] for answer in _answers(self._emulated_runs)]
        except ChildError as error:
            return [crashed(name, error), *not_run([against_cpu], "the run failed")]
        unchanged = same_results_and_errors(name, *emulated)
        unchanged = unchanged._replace(detail=f"on the host, not a GPU: {unchanged.detail}")
        try:
            cpu = [answer["results"] for answer in _answers(self._cpu_runs)]
        except ChildError:
            return [unchanged, *not_run([against_cpu], "the CPU kernels did not run")]
        return [unchanged, same_as_on_cpu(against_cpu, zip(SIDES, cpu, emulated, strict=True))]

    def _cuda_checks(self) -> list[Check]:
        bench = self._bench
        if isinstance(self._cuda, Refusal):
            return [
                bench.without_cuda("CUDA compile", self._cuda),
                *not_run(["CUDA PTX"], self._cuda.reason),
                *self._no_cuda_runs(bench.no_gpu or self._cuda),
            ]
        compiled = _compiled("CUDA compile", self._cuda_builds)
        if compiled.status is Status.FAILED:
            return [compiled, *not_run(["CUDA PTX", *_CUDA_RUNS], "the build failed")]
        if self._cuda.is_ptx_only:
            target = f"compute_{self._cuda.architecture}"
            detail = f"to PTX for {target}, as nvcc {self._cuda.nvcc.version} lacks sm_{bench.gpu}"
            compiled = compiled._replace(detail=detail)
        ptx = same_ptx("CUDA PTX", *map(ptx_of, _answers(self._cuda_builds)))
        try:
            before, after = _answers(self._cuda_runs)
        except ChildError as error:
            if bench.no_gpu:
                return [crashed("CUDA compile", error), ptx, *self._no_cuda_runs(bench.no_gpu)]
            skipped = not_run(_CUDA_RUNS[1:], "the run failed")
            return [compiled, ptx, crashed("CUDA run", error), *skipped]
        if unregistered := [*before["without_cuda"], *after["without_cuda"]]:
            problems = (f"{op} has no CUDA kernel" for op in unregistered)
            compiled = verdict("CUDA compile", "", problems)
        if bench.no_gpu:
            return [compiled, ptx, *self._no_cuda_runs(bench.no_gpu)]
        return [compiled, ptx, *_compared("CUDA", before, after)]

    def _no_cuda_runs(self, refusal: Refusal) -> list[Check]:
        first, *others = _CUDA_RUNS
        return [self._bench.without_cuda(first, refusal), *not_run(others, refusal.reason)]


def _answers(jobs: Runs) -> list[Any]:
    return [jobs[side].result() for side in SIDES]


def _compiled(name: str, *files: Builds) -> Check:
    for side in SIDES:
        for builds in files:
            try:
                builds[side].result()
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


def _opcheck(name: str, answer: Any) -> Check:
    if "needs" in answer:
        return Check(name, Status.NOT_RUN, f"torch.library.opcheck needs {answer['needs']}")
    problems = answer["problems"]
    failures = (f"{op}: {problem}" for op, problem in problems.items() if problem)
    return verdict(name, f"{len(problems)} ops", failures)

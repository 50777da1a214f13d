"""The C++ half of `migrate verify`: building and running the kernels on both sides.

The sides are the reference library before and after migration. Its CUDA kernels are compiled to
PTX, which is CUDA's assembly, and run if there is a GPU. They are also emulated: turned into plain
C++ and run on the host. in_torch/kernels.py does each run, and describes its answer. opcheck
is torch's own test that a custom op is registered correctly.
"""

from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from migrate.core.checks import Check, Status
from migrate.core.finding import Refusal
from migrate.cpp.model.macros import V2_SINCE
from migrate.verify.reference.builds import Builder, ptx_of
from migrate.verify.reference.comparisons import (
    Results,
    check_same_as_on_cpu,
    check_same_ptx,
    check_same_results_and_errors,
    judge,
)
from migrate.verify.reference.emulation import write_emulated
from migrate.verify.reference.form_checks import FORM_CHECKS, FormChecks
from migrate.verify.reference.migrated_copy import migrate_copy
from migrate.verify.reference.stable_checks import STABLE_CHECKS, StableChecks, Unported
from migrate.verify.reference.workbench import CPU_ONLY, SIDES, Workbench, crashed, not_run
from migrate.verify.toolchain.child import ChildError
from migrate.verify.toolchain.cuda_toolkit import Cuda, find_cuda

# The queued jobs for one library or one run, by side.
Builds = dict[str, Future[Path]]
Runs = dict[str, Future[Any]]

_EMULATED = "CUDA emulated"
_EMULATED_AGAINST_CPU = "CUDA emulated against CPU"
# The checks that follow "CPU run" and "CUDA run", and need those to have finished.
_AFTER_CPU_RUN = ["CPU against torch", "CPU opcheck", "Dispatch macros"]
_AFTER_CUDA_RUN = ["CUDA against torch", "CUDA opcheck"]
_AFTER_MIGRATION = [
    "CPU compile",
    "CPU run",
    *_AFTER_CPU_RUN,
    *FORM_CHECKS,
    _EMULATED,
    _EMULATED_AGAINST_CPU,
    "CUDA compile",
    "CUDA PTX",
    "CUDA run",
    *_AFTER_CUDA_RUN,
    *STABLE_CHECKS,
]


class KernelChecks:
    """The checks of the kernels. Constructing it starts the jobs, and `checks` waits for them."""

    def __init__(self, bench: Workbench, builder: Builder) -> None:
        self._bench = bench
        self._builder = builder
        self._sources = {side: bench.folders[side] / "csrc" for side in SIDES}
        self._migration = migrate_copy(
            "C++ migration", self._sources["before"], self._sources["after"], V2_SINCE
        )
        if self._migration.status is not Status.FAILED:
            # Every build is queued before any run, so that no run holds up a build that it needs.
            self._start_builds()
            self._start_runs()
            self._stable = StableChecks(bench, builder, self._cuda, self._unported_jobs())

    def checks(self) -> list[Check]:
        if self._migration.status is Status.FAILED:
            return [self._migration, *not_run(_AFTER_MIGRATION, "the migration failed")]
        return [
            self._migration,
            *self._cpu_checks(),
            *self._forms.checks(),
            *self._emulated_checks(),
            *self._cuda_checks(),
            *self._stable.checks(),
        ]

    def _start_builds(self) -> None:
        """Queue the builds, the longest first. One that is not wanted stays empty."""
        bench = self._bench
        wants_cuda = bench.device != "cpu"
        self._cuda = find_cuda(bench.cuda_version, bench.gpu) if wants_cuda else CPU_ONLY
        self._cuda_builds: Builds = {}
        if isinstance(self._cuda, Cuda):
            self._cuda_builds = self._build("cuda.cu", self._cuda)

        self._schema_builds = self._build("ops.cpp")  # it declares the ops, so every run loads it
        self._cpu_builds = [self._schema_builds, self._build("cpu.cpp"), self._build("probe.cpp")]

        self._emulated_builds: Builds = {}
        if wants_cuda:
            for folder in self._sources.values():
                write_emulated(folder / "cuda.cu", folder / "cuda_emulated.cpp")
            self._emulated_builds = self._build("cuda_emulated.cpp")
        self._forms = FormChecks(bench, self._builder, self._sources["before"])

    def _start_runs(self) -> None:
        """Queue a run on each side for each kind of library that is being built."""
        self._cpu_runs = self._run("running the kernels on cpu", "cpu", self._cpu_builds)
        self._emulated_runs: Runs = {}
        self._cuda_runs: Runs = {}
        if self._emulated_builds:
            libraries = [self._schema_builds, self._emulated_builds]
            self._emulated_runs = self._run("emulating the CUDA kernels", "emulated", libraries)
        if self._cuda_builds:
            libraries = [self._schema_builds, self._cuda_builds]
            if self._bench.gpu:
                self._cuda_runs = self._run("running the kernels on cuda", "cuda", libraries)
            else:
                self._cuda_runs = self._run("loading the CUDA kernels", None, libraries)

    def _unported_jobs(self) -> Unported:
        return Unported(
            schemas=self._schema_builds["before"],
            cpu_run=self._cpu_runs["before"],
            emulated_run=self._emulated_runs.get("before"),
            cuda_library=self._cuda_builds.get("before"),
            cuda_run=self._cuda_runs.get("before"),
        )

    def _build(self, file_name: str, cuda: Cuda | None = None) -> Builds:
        """Queue the build of one source file on each side."""
        builds = {}
        for side in SIDES:
            job = partial(self._builder.build, self._sources[side] / file_name, cuda)
            builds[side] = self._bench.start_job(f"building {file_name} ({side})", job)
        return builds

    def _run(self, label: str, device: str | None, libraries: list[Builds]) -> Runs:
        """Queue a run of `libraries` on each side. Without a `device`, they are only loaded."""

        def run_side(side: str) -> Any:
            paths = [builds[side].result() for builds in libraries]
            # Both sides are bit-equal, so torch's slow opcheck is run on one.
            opcheck = side == "after"
            return self._bench.run_child("kernels", device=device, libraries=paths, opcheck=opcheck)

        runs = {}
        for side in ("after", "before"):  # the longer one first
            runs[side] = self._bench.start_job(f"{label} ({side})", partial(run_side, side))
        return runs

    def _cpu_checks(self) -> list[Check]:
        """Check that the CPU kernels build, and that they and every macro behave as before."""
        compiled = _check_builds("CPU compile", self._cpu_builds)
        if compiled.status is Status.FAILED:
            return [compiled, *not_run(["CPU run", *_AFTER_CPU_RUN], "the build failed")]
        try:
            before, after = _wait_for(self._cpu_runs)
        except ChildError as error:
            return [compiled, crashed("CPU run", error), *not_run(_AFTER_CPU_RUN, "the run failed")]
        macros = check_same_results_and_errors("Dispatch macros", before["probes"], after["probes"])
        return [compiled, *_check_runs("CPU", before, after), macros]

    def _emulated_checks(self) -> list[Check]:
        """Check that the emulated CUDA kernels behave as before, and as the CPU's do."""
        if not self._emulated_builds:
            return not_run([_EMULATED, _EMULATED_AGAINST_CPU], CPU_ONLY.reason)
        compiled = _check_builds(_EMULATED, [self._emulated_builds])
        if compiled.status is Status.FAILED:
            return [compiled, *not_run([_EMULATED_AGAINST_CPU], "the build failed")]
        try:
            emulated = _results_by_side(self._emulated_runs)
        except ChildError as error:
            return [crashed(_EMULATED, error), *not_run([_EMULATED_AGAINST_CPU], "the run failed")]

        unchanged = check_same_results_and_errors(_EMULATED, emulated["before"], emulated["after"])
        unchanged = unchanged._replace(detail=f"on the host, not a GPU: {unchanged.detail}")
        try:
            cpu = _results_by_side(self._cpu_runs)
        except ChildError:
            return [unchanged, *not_run([_EMULATED_AGAINST_CPU], "the CPU kernels did not run")]
        return [unchanged, check_same_as_on_cpu(_EMULATED_AGAINST_CPU, cpu, emulated)]

    def _cuda_checks(self) -> list[Check]:
        """Check that nvcc builds the kernels to the same PTX and, on a GPU, how they behave."""
        cuda = self._cuda
        if isinstance(cuda, Refusal):
            return [
                self._bench.skip_cuda_check("CUDA compile", cuda),
                *not_run(["CUDA PTX"], cuda.reason),
                *self._skip_cuda_runs(self._bench.why_no_gpu or cuda),
            ]
        compiled = _check_builds("CUDA compile", [self._cuda_builds])
        if compiled.status is Status.FAILED:
            skipped = not_run(["CUDA PTX", "CUDA run", *_AFTER_CUDA_RUN], "the build failed")
            return [compiled, *skipped]
        if cuda.is_ptx_only:
            reason = f"nvcc {cuda.nvcc.version} lacks sm_{self._bench.gpu}"
            detail = f"to PTX for compute_{cuda.architecture}, as {reason}"
            compiled = compiled._replace(detail=detail)
        return self._checks_of_built_cuda(compiled)

    def _checks_of_built_cuda(self, compiled: Check) -> list[Check]:
        """Return all the CUDA checks, given the passed check of the build.

        That check fails after all if a library does not load, or lacks a kernel.
        """
        old_library, new_library = _wait_for(self._cuda_builds)
        ptx = check_same_ptx("CUDA PTX", ptx_of(old_library), ptx_of(new_library))
        why_no_gpu = self._bench.why_no_gpu
        try:
            before, after = _wait_for(self._cuda_runs)
        except ChildError as error:
            if why_no_gpu:  # the libraries were only loaded
                return [crashed("CUDA compile", error), ptx, *self._skip_cuda_runs(why_no_gpu)]
            skipped = not_run(_AFTER_CUDA_RUN, "the run failed")
            return [compiled, ptx, crashed("CUDA run", error), *skipped]

        if unregistered := before["without_cuda"] + after["without_cuda"]:
            compiled = judge("CUDA compile", [f"{op} has no CUDA kernel" for op in unregistered])
        if why_no_gpu:
            return [compiled, ptx, *self._skip_cuda_runs(why_no_gpu)]
        return [compiled, ptx, *_check_runs("CUDA", before, after)]

    def _skip_cuda_runs(self, refusal: Refusal) -> list[Check]:
        run = self._bench.skip_cuda_check("CUDA run", refusal)
        return [run, *not_run(_AFTER_CUDA_RUN, refusal.reason)]


def _wait_for(jobs: Builds | Runs) -> tuple[Any, Any]:
    """Return the results of a job before and after migration, or raise its ChildError."""
    return jobs["before"].result(), jobs["after"].result()


def _results_by_side(runs: Runs) -> dict[str, Results]:
    before, after = _wait_for(runs)
    return {"before": before["results"], "after": after["results"]}


def _check_builds(name: str, libraries: list[Builds]) -> Check:
    """Wait for builds, and return a check that fails with the first that did."""
    for side in SIDES:
        for builds in libraries:
            try:
                builds[side].result()
            except ChildError as error:
                return crashed(name, ChildError(f"{side} migration: {error}", error.log))
    return Check(name, Status.PASSED)


def _check_runs(device: str, before: Any, after: Any) -> list[Check]:
    """Check that the runs on a device agree with each other and with torch, and pass opcheck."""
    disagreements = [f"before migration, {problem}" for problem in before["disagreements"]]
    disagreements += [f"after migration, {problem}" for problem in after["disagreements"]]
    agreed = f"{after['compared']:,} results, {after['gradients']:,} with gradients"
    return [
        check_same_results_and_errors(f"{device} run", before["results"], after["results"]),
        judge(f"{device} against torch", disagreements, agreed),
        _check_opcheck(f"{device} opcheck", after["opcheck"]),
    ]


def _check_opcheck(name: str, answer: Any) -> Check:
    """Judge what torch's own test of custom ops said: its `problems` by op, or what it `needs`."""
    if "needs" in answer:
        return Check(name, Status.NOT_RUN, f"torch.library.opcheck needs {answer['needs']}")
    problem_by_op = answer["problems"]  # empty for an op that passed
    problems = [f"{op}: {problem}" for op, problem in problem_by_op.items() if problem]
    return judge(name, problems, f"{len(problem_by_op)} ops")

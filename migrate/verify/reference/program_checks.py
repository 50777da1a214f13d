"""The Python half of `migrate verify`: running the programs on both sides.

The sides are the reference programs before and after migration. in_torch/programs.py runs one side
in each of four modes, and answers with the results by mode and by case.
"""

from concurrent.futures import Future
from functools import partial

from migrate.core.checks import Check, Status
from migrate.releases.foreach import SINCE as FOREACH_SINCE
from migrate.verify.reference.comparisons import Results, check_same_results
from migrate.verify.reference.migrated_copy import migrate_copy
from migrate.verify.reference.workbench import SIDES, Workbench, crashed, not_run
from migrate.verify.toolchain.child import ChildError

ResultsByMode = dict[str, Results]

_MODES = ("eager", "compiled", "regions", "control flow")
_CPU_CHECKS = [f"Python {mode}" for mode in _MODES]
_CUDA_CHECK = "Python on CUDA"


class ProgramChecks:
    """The checks of the programs. Constructing it starts the jobs, and `checks` waits for them."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._folders = {side: bench.folders[side] / "programs" for side in SIDES}
        self._migration = migrate_copy(
            "Python migration", self._folders["before"], self._folders["after"], FOREACH_SINCE
        )
        self._runs: dict[tuple[str, str], Future[ResultsByMode]] = {}  # by device and side
        if not self._why_not_run:
            self._start_runs("cpu")
            if not bench.why_no_gpu:
                self._start_runs("cuda")

    def checks(self) -> list[Check]:
        if reason := self._why_not_run:
            return [self._migration, *not_run([*_CPU_CHECKS, _CUDA_CHECK], reason)]
        return [self._migration, *self._cpu_checks(), self._cuda_check()]

    @property
    def _why_not_run(self) -> str | None:
        """Return why the programs cannot be run, or None if they can."""
        if self._migration.status is Status.FAILED:
            return "the migration failed"
        if self._bench.torch.version < FOREACH_SINCE:
            return f"torch.foreach needs torch {FOREACH_SINCE}"
        return None

    def _start_runs(self, device: str) -> None:
        for side, folder in self._folders.items():
            job = partial(self._bench.run_child, "programs", device=device, folder=folder)
            label = f"running the programs on {device} ({side})"
            self._runs[device, side] = self._bench.start_job(label, job)

    def _cpu_checks(self) -> list[Check]:
        """Return a check for each mode."""
        try:
            before = self._runs["cpu", "before"].result()
            after = self._runs["cpu", "after"].result()
        except ChildError as error:
            first, *others = _CPU_CHECKS
            return [crashed(first, error), *not_run(others, "the run failed")]
        return [check_same_results(f"Python {mode}", before[mode], after[mode]) for mode in _MODES]

    def _cuda_check(self) -> Check:
        """Return one check for all the modes."""
        if refusal := self._bench.why_no_gpu:
            return self._bench.skip_cuda_check(_CUDA_CHECK, refusal)
        try:
            before = self._runs["cuda", "before"].result()
            after = self._runs["cuda", "after"].result()
        except ChildError as error:
            return crashed(_CUDA_CHECK, error)
        return check_same_results(_CUDA_CHECK, _merge_modes(before), _merge_modes(after))


def _merge_modes(results: ResultsByMode) -> Results:
    merged = {}
    for mode in _MODES:
        for case, result in results[mode].items():
            merged[f"{mode} {case}"] = result
    return merged

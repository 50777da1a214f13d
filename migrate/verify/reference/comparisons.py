"""Turning what the reference library computed before and after migration into checks.

A case is one call with one input. Its result is a digest of the value, or the exception that it
raised. A kernel that raises for a dtype has rejected it, which it must do after migration too.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from migrate.core.checks import Check, Status

Results = Mapping[str, str]  # by case


def is_exception(result: str) -> bool:
    return result.startswith("raised ")  # that is how in_torch/digest.py records one


def judge(name: str, problems: Sequence[str], detail_if_passed: str = "") -> Check:
    """Return a check that has passed if there are no `problems`."""
    if not problems:
        return Check(name, Status.PASSED, detail_if_passed)
    noun = "problem" if len(problems) == 1 else "problems"
    return Check(name, Status.FAILED, f"{len(problems):,} {noun}", tuple(problems))


def differences(before: Results, after: Results) -> list[str]:
    """Return a line for each case whose results differ, or one line if there is no case."""
    if not before and not after:
        return ["nothing was run"]
    lines = []
    for case in _cases_of(before, after):
        old = before.get(case, "missing")
        new = after.get(case, "missing")
        if old != new:
            lines.append(f"{case}: {old} before, {new} after")
    return lines


def check_same_results_and_errors(name: str, before: Results, after: Results) -> Check:
    """Compare the results of kernels, which may reject some cases, but not all."""
    rejected = sum(is_exception(result) for result in before.values())
    problems = differences(before, after)
    if before and rejected == len(before):
        problems.append("every case was rejected")
    detail = f"{len(before) - rejected:,} equal results, {rejected:,} equal rejections"
    return judge(name, problems, detail)


def check_same_results(name: str, before: Results, after: Results) -> Check:
    """Compare the results of programs, where to raise both before and after proves nothing."""
    exceptions = [f"{case}: {result}" for case, result in before.items() if is_exception(result)]
    problems = exceptions or differences(before, after)
    return judge(name, problems, f"{len(before):,} bit-equal results")


def check_same_as_on_cpu(
    name: str, cpu_by_side: Mapping[str, Results], emulated_by_side: Mapping[str, Results]
) -> Check:
    """Check that the emulated CUDA kernels do what the CPU's do, before and after migration."""
    expected_results = {}
    problems = []
    for side, cpu in cpu_by_side.items():
        emulated = emulated_by_side[side]
        for case in _cases_of(cpu, emulated):
            expected = cpu.get(case, "missing")
            expected_results[case] = expected
            # A rejection names its dispatch, such as "fill_cuda".
            actual = re.sub(r"_cuda\b", "_cpu", emulated.get(case, "missing"))
            if actual != expected:
                problems.append(f"{side} migration, {case}: {expected} on CPU, {actual} emulated")

    rejected = sum(is_exception(result) for result in expected_results.values())
    computed = len(expected_results) - rejected
    if not computed:
        problems.append("nothing was computed")
    return judge(name, problems, f"{computed:,} equal results, {rejected:,} equal rejections")


def check_same_ptx(name: str, before: list[str], after: list[str]) -> Check:
    """Compare the lines of CUDA assembly that nvcc made, and report the first that differs."""
    kernel_count = sum(".entry " in line for line in before)
    if not kernel_count:
        return judge(name, ["the PTX holds no kernel"])
    for old, new in zip_longest(before, after, fillvalue=""):
        if old != new:
            return judge(name, [f"`{old.strip()}` became `{new.strip()}`"])
    return Check(name, Status.PASSED, f"{kernel_count} identical kernels")


def _cases_of(first: Results, second: Results) -> list[str]:
    """Return the cases that either has, each once and in order."""
    return list(dict.fromkeys([*first, *second]))

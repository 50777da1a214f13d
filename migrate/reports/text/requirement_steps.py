"""The next steps that bring the project's requirements on torch in line with its code."""

from migrate.core.results import Invocation, RunResult
from migrate.releases.sets import NEWEST
from migrate.reports.findings import torch_needed_by, unfixed_findings
from migrate.reports.text.requirements import bounds_below_target, fixes_past_floor, old_ceiling
from migrate.reports.text.suggestions import (
    Options,
    Step,
    suggest_command,
)
from migrate.reports.wording import printable, short_path

_TOO_NEW_RULES = ("too-new-api", "too-new-header", "too-new-macro")


def to_check_the_newest_torch(result: RunResult) -> Step | None:
    """Suggest `--torch` after a repair that an old upper bound has limited; else None."""
    if result.invocation.command != "repair" or not old_ceiling(result) or result.verdict:
        return None
    command = suggest_command(
        result.invocation, add={"--torch": str(NEWEST)}, drop=["--target-torch", "--newest-torch"]
    )
    return Step(f"to make it work on torch {NEWEST}", command)


def to_change_a_pin(result: RunResult) -> Step | None:
    """Name a pin such as `torch==1.4.0` that the fixes outgrew, as no option edits that."""
    if result.verdict is None or not result.verdict.has_passed:
        return None
    for finding in fixes_past_floor(result):
        floor = finding.file.target.floor
        needed = finding.diagnostic.needs
        if floor and floor.path and floor.up_to and needed and floor.up_to < needed:
            edit = f"change {floor.statement} in {short_path(floor.path)} to the torch that passed"
            return Step("by hand", edit)
    return None


def to_change_what_cannot_be_raised(result: RunResult) -> Step | None:
    """Name the requirements below the target if `--raise-floor` left them, or would; else None."""
    bounds = [attempt.bound for attempt in result.raises if attempt.refusal]
    below_target = list(bounds_below_target(result))
    if all(bound.is_pin for bound in below_target):
        bounds += below_target
    files = dict.fromkeys(short_path(bound.path) for bound in bounds if bound.path)
    if not files:
        return None
    return Step("by hand", printable(f"change what is named above in {', '.join(files)}"))


def to_raise_the_floor(result: RunResult) -> Step | None:
    """Suggest `--raise-floor` if a fix or the target is past the requirement; else None."""
    add: Options = {"--raise-floor": None}
    if needed := torch_needed_by(fixes_past_floor(result)):
        if result.verdict and not result.verdict.has_passed:
            return None  # a chosen floor would hold back the fixes that are still to come
        add = {"--target-torch": str(needed), **add}
    elif not bounds_below_target(result):
        return None
    command = suggest_command(result.invocation, add=add, drop=["--run"])
    return Step("to raise the requirement and drop the guards that are then dead", command)


def to_see_the_range(result: RunResult) -> Step | None:
    """Suggest `range` if the code uses what a supported torch does not have yet; else None."""
    if not result.is_lint or result.invocation.paths == ("-",):
        return None
    unfixed = unfixed_findings(result)
    pressing = [finding for finding in unfixed if finding.fails_run] or unfixed
    if not any(finding.diagnostic.rule in _TOO_NEW_RULES for finding in pressing):
        return None
    typed = result.invocation
    options = [(flag, value) for flag, value in typed.options if flag == "--exclude"]
    command = suggest_command(Invocation("range", typed.paths, tuple(options)))
    return Step("to see which torch the code really needs", command)

"""The last lines of a report: whether it is done, what was not looked at, and what to type next.

Everywhere else a report names only options, so that nobody has to choose between commands.
"""

from collections.abc import Iterator

from click import style

from migrate.core.results import Invocation, RunResult
from migrate.reports.findings import unfixed_findings
from migrate.reports.text.fix_steps import to_fix_failures, to_fix_notes, to_mend_by_hand
from migrate.reports.text.leftovers import count_by_level
from migrate.reports.text.requirement_steps import (
    to_change_a_pin,
    to_change_what_cannot_be_raised,
    to_check_the_newest_torch,
    to_raise_the_floor,
    to_see_the_range,
)
from migrate.reports.text.requirements import bounds_below_target
from migrate.reports.text.run_steps import (
    could_have_a_run,
    to_install_the_project,
    to_look_past_the_baseline,
    to_run,
    to_run_again,
    to_run_another_command,
)
from migrate.reports.text.suggestions import (
    Step,
    suggest_command,
)

_ONLY_THE_SOURCE = (
    "Only the source was read. Much of what torch has changed shows only in a run, "
    "which `repair --run` makes."
)


def next_command_lines(result: RunResult) -> Iterator[str]:
    """Yield the last lines. After `check`, only a step that is needed starts with "Next"."""
    needed = _needed_step(result)
    if result.is_lint and result.files and result.exit_status == 0:
        yield style(_describe_passed_check(result), bold=True, fg="green")
    if could_have_a_run(result):
        yield _ONLY_THE_SOURCE

    # A check that needs no step is done, and must not read as if it were not.
    is_done = result.is_lint and needed is None
    if needed:
        yield _step_line("Next", needed)
    elif for_notes := to_fix_notes(result):
        yield _step_line("Optional" if is_done else "Next", for_notes)
    elif run := to_run(result):
        if is_done:
            yield f"If the project fails when you run it: {style(run.command, bold=True)}"
        else:
            yield _step_line("Next", run)


def _step_line(lead: str, step: Step) -> str:
    return f"{lead}, {step.purpose}: {style(step.command, bold=True)}"


def _describe_passed_check(result: RunResult) -> str:
    """Say that `check` passes, and whether it has found anything at all."""
    if unfixed := unfixed_findings(result):
        return f"The check passes, with {count_by_level(unfixed)} left."
    if bounds_below_target(result) or any(file.stale for file in result.files):
        return "The check passes."
    if any(file.baselined for file in result.files):
        return "The check passes. Nothing is left to do outside the baseline."
    return "The check passes. Nothing is left to do."


def _needed_step(result: RunResult) -> Step | None:
    """Return the most pressing thing to do about what the run found, or None if there is none."""
    return (
        to_check_the_newest_torch(result)
        or to_run_another_command(result)
        or to_fix_failures(result)
        or to_install_the_project(result)
        or to_look_past_the_baseline(result)
        or to_change_a_pin(result)
        or to_change_what_cannot_be_raised(result)
        or to_raise_the_floor(result)
        or _to_prune_the_baseline(result)
        or to_see_the_range(result)
        or to_mend_by_hand(result)
        or to_run_again(result)
    )


def _to_prune_the_baseline(result: RunResult) -> Step | None:
    """Suggest `--prune-baseline` if the baseline has findings that are gone; else None."""
    if not any(file.stale for file in result.files):
        return None
    typed = result.invocation
    options = [(flag, value) for flag, value in typed.options if flag == "--baseline"]
    check = Invocation("check", typed.paths, tuple(options))
    command = suggest_command(check, "check", add={"--prune-baseline": None})
    return Step("to drop the mended findings from the baseline", command)

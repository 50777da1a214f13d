"""The last lines of a report: whether it is done, what was not looked at, and what to type next.

Everywhere else a report names only options, so that nobody has to choose between commands.
"""

from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from click import style

from migrate.core.file_names import FileType, file_type, is_test_file
from migrate.core.finding import Level
from migrate.core.results import FileResult, Invocation, RunResult
from migrate.releases.sets import NEWEST
from migrate.reports.findings import FileFinding, all_findings, torch_needed_by
from migrate.reports.text.requirements import bounds_below_target, fixes_past_floor, old_ceiling
from migrate.reports.text.suggestions import (
    Options,
    command_to_fix,
    command_to_fix_with_compat,
    fixable_with_compat,
    is_shipped,
    need_several_modules,
    suggest_command,
)
from migrate.reports.wording import printable, short_path

_MAIN_SCRIPTS = ("train.py", "main.py")
_ANY_COMMAND = "COMMAND"  # for the user to fill in
_TOO_NEW_RULES = ("too-new-api", "too-new-header", "too-new-macro")
_ONLY_THE_SOURCE = (
    "Only the source was read. Much of what torch has changed shows only in a run, "
    "which `repair --run` makes."
)


class _Step(NamedTuple):
    purpose: str  # completes "Next, ..."
    command: str  # or what to do by hand


def next_command_lines(result: RunResult) -> Iterator[str]:
    """Yield the last lines. After `check`, only a step that is needed starts with "Next"."""
    needed = _needed_step(result)
    if result.is_lint and result.files and result.exit_status == 0:
        yield style(_describe_passed_check(result), bold=True, fg="green")
    if _could_have_a_run(result):
        yield _ONLY_THE_SOURCE

    # A check that needs no step is done, and must not read as if it were not.
    is_done = result.is_lint and needed is None
    if needed:
        yield _step_line("Next", needed)
    elif for_notes := _to_fix_notes(result):
        yield _step_line("Optional" if is_done else "Next", for_notes)
    elif run := _to_run(result):
        if is_done:
            yield f"If the project fails when you run it: {style(run.command, bold=True)}"
        else:
            yield _step_line("Next", run)


def _step_line(lead: str, step: _Step) -> str:
    return f"{lead}, {step.purpose}: {style(step.command, bold=True)}"


def _describe_passed_check(result: RunResult) -> str:
    """Say that `check` passes, and whether it has found anything at all."""
    if _unfixed(result) or bounds_below_target(result) or any(file.stale for file in result.files):
        return "The check passes. Nothing that is shown above fails it."
    if any(file.baselined for file in result.files):
        return "The check passes. Nothing is left to do outside the baseline."
    return "The check passes. Nothing is left to do."


def _needed_step(result: RunResult) -> _Step | None:
    """Return the most pressing thing to do about what the run found, or None if there is none."""
    return (
        _to_check_the_newest_torch(result)
        or _to_run_another_command(result)
        or _to_fix_failures(result)
        or _to_look_past_the_baseline(result)
        or _to_change_a_pin(result)
        or _to_change_what_cannot_be_raised(result)
        or _to_raise_the_floor(result)
        or _to_prune_the_baseline(result)
        or _to_see_the_range(result)
        or _to_mend_by_hand(result)
    )


def _could_have_a_run(result: RunResult) -> bool:
    """Tell whether the command was asked if the project works, and has only read its files."""
    invocation = result.invocation
    is_about_breaks = invocation.command in ("repair", "check") and invocation.paths != ("-",)
    return is_about_breaks and bool(result.files) and result.verdict is None


def _to_check_the_newest_torch(result: RunResult) -> _Step | None:
    """Suggest `--torch` after a repair that an old upper bound has limited; else None."""
    if result.invocation.command != "repair" or not old_ceiling(result) or result.verdict:
        return None
    command = suggest_command(
        result.invocation, add={"--torch": str(NEWEST)}, drop=["--target-torch", "--newest-torch"]
    )
    return _Step(f"to make it work on torch {NEWEST}", command)


def _to_run_another_command(result: RunResult) -> _Step | None:
    """Suggest another `--run` if the command gave up before it used torch; else None.

    That is what `pytest` does in a project without tests. To run it again would show nothing.
    """
    verdict = result.verdict
    if verdict is None or verdict.has_passed or not verdict.was_observed:
        return None
    if verdict.torch or verdict.causes:
        return None
    other = _likely_command(result)
    if other in verdict.command:
        other = _ANY_COMMAND
    command = suggest_command(result.invocation, add={"--run": other})
    return _Step("as that command never imported torch, with one that does", command)


def _to_fix_failures(result: RunResult) -> _Step | None:
    """Return the step that fixes the errors, or else the warnings. Trust is asked for last."""
    unfixed = _unfixed(result)
    errors = [finding for finding in unfixed if finding.diagnostic.level is Level.ERROR]
    if step := _to_keep_the_old_torch(result, errors):
        return step
    for level in (Level.ERROR, Level.WARNING):
        fixable = [
            diagnostic
            for diagnostic in unfixed
            if diagnostic.diagnostic.level is level and diagnostic.has_fix
        ]
        if fixable:
            return _Step(_purpose_of_fixing(fixable), command_to_fix(result, fixable))
    if pending := [finding for finding in unfixed if finding.is_fix_allowed]:
        return _Step(_purpose_of_fixing(pending), command_to_fix(result, pending))
    if untrusted := [finding for finding in unfixed if finding.needs_trust and finding.fails_run]:
        return _Step("if you trust those files", command_to_fix(result, untrusted))
    return None


def _to_keep_the_old_torch(result: RunResult, findings: list[FileFinding]) -> _Step | None:
    """Suggest `--compat` if it fixes some of these in a library that supports old releases.

    That is the safe way, where the others drop TorchScript or the old torch. Return None for
    scripts and for a project that pins its torch. Several packages need a module each, so they
    take a step each.
    """
    withheld = [finding for finding in findings if not finding.is_fix_allowed]
    helped = []
    for finding in fixable_with_compat(withheld):
        if _supports_old_releases(finding.file) and is_shipped(finding.file.compat_offer.package):
            helped.append(finding)
    if not helped:
        return None
    purpose = "to make the safe fixes that keep the older torch"
    if need_several_modules(helped):
        purpose += ", one package at a time"
    return _Step(purpose, command_to_fix_with_compat(result, helped))


def _supports_old_releases(file: FileResult) -> bool:
    """Tell whether the file's project declares a range, such as `torch>=2.1`, with old releases."""
    floor = file.target.floor
    if floor is None or floor.version >= NEWEST:
        return False
    declared = file.target.written_for or floor
    return declared.path is not None and not declared.is_pin


def _unfixed(result: RunResult) -> list[FileFinding]:
    return [finding for finding in all_findings(result) if not finding.diagnostic.fixed]


def _purpose_of_fixing(findings: list[FileFinding]) -> str:
    conditions = []
    if any(
        diagnostic.diagnostic.condition and not diagnostic.is_fix_allowed for diagnostic in findings
    ):
        conditions.append("the conditions above hold")
    if needed := torch_needed_by([finding for finding in findings if finding.is_held_back]):
        conditions.append(f"you can require torch {needed}")
    if conditions:
        return f"if {' and '.join(conditions)}"
    return "to make the fixes"


def _to_look_past_the_baseline(result: RunResult) -> _Step | None:
    """Suggest `--no-baseline` if the user's command fails while findings are hidden; else None."""
    has_failed = result.verdict is not None and not result.verdict.has_passed
    if not has_failed or not any(file.baselined for file in result.files):
        return None
    command = suggest_command(result.invocation, add={"--no-baseline": None}, drop=["--baseline"])
    return _Step("to repair what the baseline hides", command)


def _to_change_a_pin(result: RunResult) -> _Step | None:
    """Name a pin such as `torch==1.4.0` that the fixes outgrew, as no option edits that."""
    if result.verdict is None or not result.verdict.has_passed:
        return None
    for finding in fixes_past_floor(result):
        floor = finding.file.target.floor
        needed = finding.diagnostic.needs
        if floor and floor.path and floor.up_to and needed and floor.up_to < needed:
            edit = f"change {floor.statement} in {short_path(floor.path)} to the torch that passed"
            return _Step("by hand", edit)
    return None


def _to_change_what_cannot_be_raised(result: RunResult) -> _Step | None:
    """Name the requirements below the target if `--raise-floor` left them, or would; else None."""
    bounds = [attempt.bound for attempt in result.raises if attempt.refusal]
    below_target = list(bounds_below_target(result))
    if all(bound.is_pin for bound in below_target):
        bounds += below_target
    files = dict.fromkeys(short_path(bound.path) for bound in bounds if bound.path)
    if not files:
        return None
    return _Step("by hand", printable(f"change what is named above in {', '.join(files)}"))


def _to_raise_the_floor(result: RunResult) -> _Step | None:
    """Suggest `--raise-floor` if a fix or the target is past the requirement; else None."""
    add: Options = {"--raise-floor": None}
    if needed := torch_needed_by(fixes_past_floor(result)):
        if result.verdict and not result.verdict.has_passed:
            return None  # a chosen floor would hold back the fixes that are still to come
        add = {"--target-torch": str(needed), **add}
    elif not bounds_below_target(result):
        return None
    command = suggest_command(result.invocation, add=add, drop=["--run"])
    return _Step("to raise the requirement and drop the guards that are then dead", command)


def _to_prune_the_baseline(result: RunResult) -> _Step | None:
    """Suggest `--prune-baseline` if the baseline has findings that are gone; else None."""
    if not any(file.stale for file in result.files):
        return None
    typed = result.invocation
    options = [(flag, value) for flag, value in typed.options if flag == "--baseline"]
    check = Invocation("check", typed.paths, tuple(options))
    command = suggest_command(check, "check", add={"--prune-baseline": None})
    return _Step("to drop the mended findings from the baseline", command)


def _to_see_the_range(result: RunResult) -> _Step | None:
    """Suggest `range` if the code uses what a supported torch does not have yet; else None."""
    if not result.is_lint or result.invocation.paths == ("-",):
        return None
    unfixed = _unfixed(result)
    pressing = [finding for finding in unfixed if finding.fails_run] or unfixed
    if not any(finding.diagnostic.rule in _TOO_NEW_RULES for finding in pressing):
        return None
    typed = result.invocation
    options = [(flag, value) for flag, value in typed.options if flag == "--exclude"]
    command = suggest_command(Invocation("range", typed.paths, tuple(options)))
    return _Step("to see which torch the code really needs", command)


def _to_mend_by_hand(result: RunResult) -> _Step | None:
    """Say so if what fails the command has no fix, and a run is not likely to help; else None."""
    failures = [finding for finding in _unfixed(result) if finding.fails_run]
    if not failures:
        return None
    has_error = any(finding.diagnostic.level is Level.ERROR for finding in failures)
    if result.invocation.command == "repair" and _could_have_a_run(result) and not has_error:
        return None  # a run may show what a warning lacks evidence for
    return _Step("by hand", "mend what is left, as each message says")


def _to_fix_notes(result: RunResult) -> _Step | None:
    """Return the step that makes the withheld fixes of notes, the safe ones first."""
    has_errors = any(diagnostic.diagnostic.level is Level.ERROR for diagnostic in _unfixed(result))
    if has_errors or result.invocation.command == "repair":  # a run matters more
        return None
    withheld = [
        diagnostic
        for diagnostic in all_findings(result)
        if diagnostic.has_fix and not diagnostic.is_fix_allowed
    ]
    if step := _to_keep_the_old_torch(result, withheld):
        return step
    chosen = [finding for finding in withheld if not finding.diagnostic.condition] or withheld
    if not chosen:
        return None
    return _Step(_purpose_of_fixing(chosen), command_to_fix(result, chosen))


def _to_run(result: RunResult) -> _Step | None:
    """Suggest `repair --run` if a run could show more; else None."""
    if not _could_have_a_run(result):
        return None
    add: Options = {"--run": _likely_command(result)}
    drop = ["--check", "--diff", "--select"]
    # With a run, unsafe fixes may leave the oldest supported torch behind.
    if not any(_supports_old_releases(file) for file in result.files):
        add = {"--unsafe-fixes": None, **add}
        drop.append("--no-unsafe-fixes")
    command = suggest_command(result.invocation, "repair", add, drop)

    purpose = "with a short command of yours that should pass"
    if newest := dict(result.invocation.options).get("--newest-torch"):
        purpose = f"once torch {newest} is installed, and {purpose}"
    return _Step(purpose, command)


def _likely_command(result: RunResult) -> str:
    """Guess from the names of the files how the project is tried out."""
    names = [file.name for file in result.files]
    python_files = [PurePath(name) for name in names if file_type(name) is FileType.PYTHON]
    has_cpp = any(file_type(name) is FileType.CPP for name in names)
    if has_cpp and "setup.py" in names:
        return "python setup.py build_ext --inplace"
    if any(is_test_file(path) and path.name != "test.py" for path in python_files):
        return "pytest"
    for script in _MAIN_SCRIPTS:
        if script in names:
            return f"python {script}"
    return _ANY_COMMAND

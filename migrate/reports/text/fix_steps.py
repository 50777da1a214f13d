"""The next steps that mend what a run found: with a fix, or by hand."""

from migrate.core.finding import Level
from migrate.core.results import RunResult
from migrate.core.version import TorchVersion
from migrate.reports.findings import FileFinding, all_findings, torch_needed_by, unfixed_findings
from migrate.reports.text.requirements import supports_old_releases
from migrate.reports.text.run_steps import could_have_a_run
from migrate.reports.text.suggestions import (
    Step,
    command_to_fix,
    command_to_fix_with_compat,
    fixable_with_compat,
    is_shipped,
    need_several_modules,
)


def to_fix_failures(result: RunResult) -> Step | None:
    """Return the step that fixes the errors, or else the warnings. Trust is asked for last."""
    unfixed = unfixed_findings(result)
    errors = [finding for finding in unfixed if finding.diagnostic.level is Level.ERROR]
    if step := _to_keep_the_old_torch(result, errors):
        return step
    pending = [finding for finding in unfixed if finding.is_fix_allowed]
    if pending and _torch_pinned_before_upgrade(result, pending):
        return Step("to make the fixes that suit both releases", command_to_fix(result, pending))
    for level in (Level.ERROR, Level.WARNING):
        fixable = [
            diagnostic
            for diagnostic in unfixed
            if diagnostic.diagnostic.level is level and diagnostic.has_fix
        ]
        if fixable:
            return Step(_purpose_of_fixing(result, fixable), command_to_fix(result, fixable))
    if pending:
        return Step(_purpose_of_fixing(result, pending), command_to_fix(result, pending))
    if untrusted := [finding for finding in unfixed if finding.needs_trust and finding.fails_run]:
        return Step("if you trust those files", command_to_fix(result, untrusted))
    return None


def to_fix_notes(result: RunResult) -> Step | None:
    """Return the step that makes the withheld fixes of notes, the safe ones first."""
    has_errors = any(
        diagnostic.diagnostic.level is Level.ERROR for diagnostic in unfixed_findings(result)
    )
    if has_errors or result.invocation.command == "repair":  # a run matters more
        return None
    withheld = [
        diagnostic
        for diagnostic in all_findings(result)
        if diagnostic.has_fix and not diagnostic.is_fix_allowed
    ]
    if step := _to_keep_the_old_torch(result, withheld):
        return step
    withheld = [finding for finding in withheld if not _would_drop_a_kept_torch(finding)]
    chosen = [finding for finding in withheld if not finding.diagnostic.condition] or withheld
    if not chosen:
        return None
    return Step(_purpose_of_fixing(result, chosen), command_to_fix(result, chosen))


def to_mend_by_hand(result: RunResult) -> Step | None:
    """Say so if what fails the command has no fix, and a run is not likely to help; else None."""
    failures = [finding for finding in unfixed_findings(result) if finding.fails_run]
    if not failures:
        return None
    has_error = any(finding.diagnostic.level is Level.ERROR for finding in failures)
    if result.invocation.command == "repair" and could_have_a_run(result) and not has_error:
        return None  # a run may show what a warning lacks evidence for
    return Step("by hand", "mend what is left, as each message says")


def _to_keep_the_old_torch(result: RunResult, findings: list[FileFinding]) -> Step | None:
    """Suggest `--compat` if it fixes some of these in a library that supports old releases.

    That is the safe way, where the others drop TorchScript or the old torch. Return None for
    scripts and for a project that pins its torch. Several packages need a module each, so they
    take a step each.
    """
    withheld = [finding for finding in findings if not finding.is_fix_allowed]
    helped = []
    for finding in fixable_with_compat(withheld):
        if supports_old_releases(finding.file) and is_shipped(finding.file.compat_offer.package):
            helped.append(finding)
    if not helped:
        return None
    purpose = "to make the safe fixes that keep the older torch"
    if need_several_modules(helped):
        purpose += ", one package at a time"
    return Step(purpose, command_to_fix_with_compat(result, helped))


def _would_drop_a_kept_torch(finding: FileFinding) -> bool:
    """Tell whether the fix needs a newer torch, though the user has chosen to keep the older."""
    return finding.is_held_back and finding.file.keeps_older_torch


def _purpose_of_fixing(result: RunResult, findings: list[FileFinding]) -> str:
    """Say what the user has to accept for these fixes, in words that complete "Next, ..."."""
    withheld = [finding for finding in findings if not finding.is_fix_allowed]
    unsafe = [finding for finding in withheld if finding.diagnostic.condition]
    held_back = [finding for finding in findings if finding.is_held_back]
    conditions = []
    if unsafe:
        conditions.append("the conditions above hold")
    pinned = _pin_that_holds_back(held_back) or _torch_pinned_before_upgrade(result, unsafe)
    if pinned:  # the fixes would take effect on the torch that is still in use
        when = f"once you leave your pinned torch {pinned}"
        return f"{when}, and if {conditions[0]}" if conditions else when
    if held_back:
        conditions.append(f"you can require torch {torch_needed_by(held_back)}")
    if conditions:
        return f"if {' and '.join(conditions)}"
    return "to make the fixes"


def _torch_pinned_before_upgrade(
    result: RunResult, findings: list[FileFinding]
) -> TorchVersion | None:
    """Return the pinned torch if `--newest-torch` looks past it to an upgrade; else None."""
    if "--newest-torch" not in dict(result.invocation.options) or result.verdict:
        return None
    for finding in findings:
        floor = finding.file.target.floor
        ceiling = finding.file.target.ceiling
        if floor and floor.is_pin and ceiling and floor.version < ceiling.version:
            return floor.version
    return None


def _pin_that_holds_back(held_back: list[FileFinding]) -> TorchVersion | None:
    """Return the pinned torch that one of these fixes does not run on, or None."""
    for finding in held_back:
        bound = finding.diagnostic.held_by
        if bound and bound.is_pin:
            return bound.version
    return None

"""The last lines of a run: what happened, and what to type next.

A migration moves working code to a newer form. Any other fix counts as a repair.
"""

from collections.abc import Iterator

from click import style

from migrate.core.catalogue import rules
from migrate.core.finding import CHECKPOINT
from migrate.core.results import RunResult
from migrate.core.version import ANY_TORCH
from migrate.reports.findings import FileFinding, all_findings, group_by, torch_needed_by
from migrate.reports.text.leftovers import failure_lines, note_lines
from migrate.reports.text.next_command import next_command_lines
from migrate.reports.text.places import count_subjects, place_lines
from migrate.reports.text.requirements import requirement_lines
from migrate.reports.text.verdict import cause_lines, verdict_lines
from migrate.reports.wording import capitalised, counted, printable


def summary_lines(result: RunResult, verbose: bool) -> Iterator[str]:
    """Yield the part of the summary that is printed above the errors."""
    fixes = [finding for finding in all_findings(result) if finding.is_fix_allowed]
    yield from skipped_lines(result, verbose)
    yield from _baseline_lines(result)
    yield from _file_count_lines(result, has_fixes=bool(fixes))
    if fixes:
        yield from _fix_lines(result, fixes, verbose)
    yield from _compat_module_lines(result)
    yield from _proof_lines(result)
    yield from notice_lines(result)
    yield from note_lines(result, verbose)
    yield from requirement_lines(result, verbose)


def closing_lines(result: RunResult, verbose: bool) -> Iterator[str]:
    """Yield the part of the summary that is printed below the errors."""
    yield from failure_lines(result)
    if result.errors:
        yield style(f"{counted(len(result.errors), 'path')} could not be done.", fg="red")
    if result.verdict:
        yield from cause_lines(result, result.verdict, verbose)
        yield from verdict_lines(result, result.verdict, verbose)
    yield from next_command_lines(result)


def skipped_lines(result: RunResult, verbose: bool) -> Iterator[str]:
    """Count the skipped paths that may surprise the user or, if `verbose`, name every one."""
    shown = [skipped for skipped in result.skipped if verbose or not skipped.expected]
    by_kind = group_by(shown, lambda skipped: skipped.kind)
    if verbose:
        for kind, group in by_kind.items():
            yield f"Skipped {counted(len(group), kind)}:"
            for skipped in group:
                yield f"  {printable(skipped.name)}"
    elif shown:
        counts = ", ".join(counted(len(group), kind) for kind, group in by_kind.items())
        pronoun = "it" if len(shown) == 1 else "them"
        yield f"Skipped {counts} (-v names {pronoun})."


def _baseline_lines(result: RunResult) -> Iterator[str]:
    """Count the findings that the baseline hides, and its entries that match nothing now."""
    if hidden_count := sum(len(file.baselined) for file in result.files):
        yield f"Passed over {counted(hidden_count, 'finding')} in the baseline (see --no-baseline)."
    if stale_count := sum(file.stale for file in result.files):
        mended = counted(stale_count, "mended finding")
        yield f"The baseline holds {mended}, which `check --prune-baseline` drops."


def _file_count_lines(result: RunResult, has_fixes: bool) -> Iterator[str]:
    """Say how many files were read, after `check` or when there is nothing to fix in them."""
    files = counted(sum(file.is_source for file in result.files), "file")
    if result.is_lint:
        if has_fixes:
            yield f"Checked {files}."
        else:
            yield f"Checked {files}. Nothing to fix automatically."
        return
    has_every_path_failed = bool(result.errors) and not result.files
    if has_fixes or has_every_path_failed:
        return
    if result.invocation.command == "repair":
        yield f"Read {files}, and made no repair."
    else:
        yield f"Nothing to rewrite in {files}."


def _fix_lines(result: RunResult, fixes: list[FileFinding], verbose: bool) -> Iterator[str]:
    """Say what the run fixed or would fix, and what the user has to check or declare for it."""
    migrations = [fix for fix in fixes if rules()[fix.diagnostic.rule].is_migration]
    file_names = list(dict.fromkeys(fix.file.name for fix in fixes))

    work = _describe_work(result, migrations, repair_count=len(fixes) - len(migrations))
    heading = style(capitalised(f"{work} in {counted(len(file_names), 'file')}."), bold=True)
    needed = torch_needed_by(fixes)
    if needed != ANY_TORCH and not _is_newer_torch_required(fixes):
        heading += f" The result needs torch {needed} or newer."
    yield heading
    if verbose:
        for name in file_names:
            yield f"  {printable(name)}"

    for condition, group in group_by(fixes, lambda fix: fix.diagnostic.condition).items():
        if condition:
            yield f"  Check that {printable(condition)} ({count_subjects(group)}):"
            for line in place_lines(group, verbose):
                yield f"  {line}"
    if trusting := [fix for fix in fixes if fix.diagnostic.subject == CHECKPOINT]:
        loads = count_subjects(trusting)
        yield f"  {loads} can then run any code that is in a file. Load only files that you trust:"
        for line in place_lines(trusting, verbose):
            yield f"  {line}"
    yield from _undeclared_torch_lines(migrations)


def _is_newer_torch_required(fixes: list[FileFinding]) -> bool:
    """Tell whether the project's requirements ask for a newer torch than any of the fixes needs."""
    needed = torch_needed_by(fixes) or ANY_TORCH
    floors = [fix.file.target.floor for fix in fixes]
    return all(floor and floor.path and floor.version > needed for floor in floors)


def _describe_work(result: RunResult, migrations: list[FileFinding], repair_count: int) -> str:
    """Return a phrase such as `rewrote 2 calls and made 1 repair`, or `would make 1 repair`."""
    if result.invocation.command == "add-dtype":
        migration_verb = "added the dtype to" if result.wrote else "add the dtype to"
        repair_verb = ""  # it runs no rule that repairs
    elif result.wrote:
        migration_verb = "rewrote"
        repair_verb = "made"
    else:
        migration_verb = "rewrite"
        repair_verb = "make"

    phrases = []
    if migrations:
        phrases.append(f"{migration_verb} {count_subjects(migrations)}")
    if repair_count:
        phrases.append(f"{repair_verb} {counted(repair_count, 'repair')}")
    work = " and ".join(phrases)

    if result.wrote:
        return work
    if result.is_lint:
        return f"the automatic fixes would {work}"
    return f"would {work}"


def _undeclared_torch_lines(migrations: list[FileFinding]) -> Iterator[str]:
    """Warn if migrations need a newer torch in a project that installs with a torch of any age."""
    unprotected = [migration for migration in migrations if migration.file.is_open]
    needed = torch_needed_by(unprotected)
    if needed and needed != ANY_TORCH:
        yield f"  No oldest torch is declared: add torch>={needed} to the project's requirements,"
        yield f"  or hold these fixes back with --target-torch {needed.previous}."


def _compat_module_lines(result: RunResult) -> Iterator[str]:
    """Name the compatibility modules that were written, and those that are no longer needed."""
    for file in result.files:
        if file.is_compat_module and file.change:
            old_text, _ = file.change
            if old_text:
                verb = "Added to" if result.wrote else "Would add to"
            else:
                verb = "Wrote" if result.wrote else "Would write"
            yield f"{verb} the compatibility module {printable(file.name)}."
            given = dict(result.invocation.options).get("--compat")
            if given and result.wrote and not old_text:
                setting = printable(f'compat = "{given}"')
                yield f"  Commit it. For later runs, put {setting} in [tool.migrate]."

    for module in result.outgrown:
        if module.users:
            users = module.users[0]
            if len(module.users) > 1:
                users += f" and {counted(len(module.users) - 1, 'other file')}"
            yield printable(f"{module.name} can go once it is not imported by {users}.")
        elif result.wrote:
            yield printable(f"{module.name} is unused, and can go.")
        else:
            yield printable(f"{module.name} is then unused, and can go.")


def _proof_lines(result: RunResult) -> Iterator[str]:
    """Say what `--verify` proved, and what it did not."""
    proof = result.proof
    if result.verified_with and result.changed:
        calls = counted(proof.proved, "call")
        yield style(f"Proved {calls} against torch {result.verified_with}.", fg="green")
    if proof.repairs:
        repairs = counted(proof.repairs, "repair")
        yield f"  Not among them: {repairs}, meant to change the code."
    if proof.unproved:
        others = counted(proof.unproved, "other rewrite")
        yield f"  Not among them: {others}, which --verify does not cover."


def notice_lines(result: RunResult) -> Iterator[str]:
    """Count the files with each notice, as in `2 files not formatted, as clang-format failed`."""
    for notice, files in group_by(result.files, lambda file: file.notice).items():
        if notice:
            yield printable(f"{counted(len(files), 'file')} {notice}.")

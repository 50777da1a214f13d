"""The commands that a summary suggests: the run's own, changed so that each can be pasted."""

import os
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from migrate.core.catalogue import rules
from migrate.core.finding import Level
from migrate.core.results import Invocation, RunResult
from migrate.core.settings import USUAL_COMPAT_NAME
from migrate.reports.findings import FileFinding, torch_needed_by, unfixed_findings
from migrate.reports.wording import printable

_MOST_PATHS = 5
# These say how one run reads or reports, and are of no use in the next.
_NOT_PASSED_ON = (
    "--format",
    "--report",
    "--quiet",
    "--verbose",
    "--stdin-filename",
    "--no-cache",
    "--jobs",
)

Options = dict[str, str | None]  # each flag with its value, or with None if it takes none


class Step(NamedTuple):
    """What a report's last line tells the user to do, and why."""

    purpose: str  # completes "Next, ..."
    command: str  # or what to do by hand


def suggest_command(
    invocation: Invocation,
    name: str | None = None,
    add: Mapping[str, str | None] | None = None,
    drop: Sequence[str] = (),
) -> str:
    """Return the user's command line, with other options and quoted for the shell.

    `name` is the command to suggest. By default it is the same one, or `fix` after `check`.
    `add` has each flag to set with its value, or with None if it takes none. The flags in `drop`
    are left out.
    """
    if invocation.command == "add-dtype":
        # It has done its part. Of its options, only the torch versions carry over to a repair.
        versions = [(flag, value) for flag, value in invocation.options if flag.endswith("torch")]
        invocation = Invocation("repair", (), tuple(versions))
    if name is None:
        name = "fix" if invocation.command == "check" else invocation.command
    add = add or {}

    left_out = {*_NOT_PASSED_ON, *drop, *add}
    kept = [(flag, value) for flag, value in invocation.options if flag not in left_out]
    words = ["migrate", name, *_paths_to_suggest(invocation)]
    words += _as_words([*kept, *add.items()])
    return printable(_quote_for_shell(words))


def suggest_after(
    result: RunResult,
    name: str | None = None,
    add: Mapping[str, str | None] | None = None,
    drop: Sequence[str] = (),
) -> str:
    """Return what `suggest_command` does for this run, less `--raise-floor` if its work is done."""
    has_new_target = add is not None and "--target-torch" in add
    if not has_new_target and _is_raise_floor_spent(result):
        drop = [*drop, "--raise-floor"]
    return suggest_command(result.invocation, name, add, drop)


def _is_raise_floor_spent(result: RunResult) -> bool:
    """Tell whether the run wrote all that `--raise-floor` can: requirements and dead guards."""
    if not result.wrote or result.errors:
        return False
    for finding in unfixed_findings(result):
        if finding.has_fix and rules()[finding.diagnostic.rule].needs_raise_floor:
            return False
    return True


def options_to_fix(findings: Sequence[FileFinding]) -> Options:
    """Return the options that lift whatever stands between these findings and their fixes."""
    options: Options = {}
    held_back = [finding for finding in findings if finding.is_held_back]
    if needed := torch_needed_by(held_back):
        options["--target-torch"] = str(needed)
        if any(_is_held_by_a_lower_bound(finding) for finding in held_back):
            options["--raise-floor"] = None
    if any(finding.diagnostic.condition for finding in findings):
        options["--unsafe-fixes"] = None
    if any(finding.needs_trust for finding in findings):
        options["--trust-checkpoints"] = None
    return options


def describe_options(options: Options) -> str:
    """Return options as they are typed, such as `--target-torch 2.15 --raise-floor`."""
    return " ".join(_as_words(options.items()))


def how_to_pass(result: RunResult, options: Options) -> str:
    """Return advice such as `add --raise-floor`. After `check`, which edits nothing, name `fix`."""
    if result.is_lint:
        return f"use `fix {describe_options(options)}`"
    return f"add {describe_options(options)}"


def command_to_fix(result: RunResult, findings: Sequence[FileFinding]) -> str:
    """Return the command that makes the fixes of these findings."""
    add = options_to_fix(findings)
    drop = ["--check", "--diff"]
    held_back = [finding for finding in findings if finding.is_held_back]
    if needed := torch_needed_by(held_back):
        drop.append("--torch")
        if not all(finding.file.target.reaches(needed) for finding in held_back):
            drop.append("--newest-torch")
    if "--unsafe-fixes" in add:
        drop.append("--no-unsafe-fixes")
    name = _command_name(result, findings)
    if "--raise-floor" in add:  # a guard may then be dead in any file
        return suggest_after(result, name, add, drop)
    return suggest_after(_without_clean_files(result), name, add, drop)


def command_to_fix_with_compat(result: RunResult, findings: Sequence[FileFinding]) -> str:
    """Return the command that fixes these findings through a compatibility module."""
    add = {"--compat": _name_compat_module(result, findings)}
    name = _command_name(result, findings)
    return suggest_after(_without_clean_files(result), name, add, drop=["--check", "--diff"])


def _without_clean_files(result: RunResult) -> RunResult:
    """Return the run as if its command line had named no file that has nothing left to fix.

    A hook names every file of a commit, and most of those are clean.
    """
    typed = dict(result.invocation.options)
    if "--raise-floor" in typed or "--run" in typed:  # they find more, also in a clean file
        return result
    clean = {os.path.normpath(file.name) for file in result.files}
    clean -= {os.path.normpath(finding.file.name) for finding in unfixed_findings(result)}
    paths = [path for path in result.invocation.paths if os.path.normpath(path) not in clean]
    if not paths:
        return result
    return replace(result, invocation=result.invocation._replace(paths=tuple(paths)))


def compat_options(result: RunResult, findings: Sequence[FileFinding]) -> Options:
    """Return the option that fixes these findings through a compatibility module."""
    return {"--compat": printable(_name_compat_module(result, findings))}


def fixable_with_compat(findings: Sequence[FileFinding]) -> list[FileFinding]:
    """Return the findings that `--compat` would fix."""
    fixable = []
    for finding in findings:
        offer = finding.file.compat_offer
        would_stay = not finding.has_fix and finding.diagnostic.message in offer.unaided
        if finding.diagnostic.rule in offer.rules and not would_stay:
            fixable.append(finding)
    return fixable


def need_several_modules(findings: Sequence[FileFinding]) -> bool:
    """Tell whether the findings are in several shipped packages, which need a module each."""
    packages = {finding.file.compat_offer.package for finding in findings}
    return sum(is_shipped(package) for package in packages) > 1


def _as_words(options: Iterable[tuple[str, str | None]]) -> list[str]:
    words = []
    for flag, value in options:
        words.append(flag)
        if value is not None:
            words.append(value)
    return words


def _command_name(result: RunResult, findings: Sequence[FileFinding]) -> str | None:
    """Return `repair` if that mends what `check` found, and otherwise None for the usual command.

    `fix` would also move working code that the report did not ask to move.
    """
    if result.is_lint and all(_is_for_repair(finding) for finding in findings):
        return "repair"
    return None


def _is_for_repair(finding: FileFinding) -> bool:
    diagnostic = finding.diagnostic
    return diagnostic.level is Level.ERROR or rules()[diagnostic.rule].is_repair


def _is_held_by_a_lower_bound(finding: FileFinding) -> bool:
    """Tell whether what holds the fix back is for `--raise-floor` to edit: no flag, and no pin."""
    bound = finding.diagnostic.held_by
    return bound is not None and bound.path is not None and bound.is_read and not bound.is_pin


def _name_compat_module(result: RunResult, findings: Sequence[FileFinding]) -> str:
    """Propose a dotted name for the module, in the package that has the most use for it."""
    uses_by_package = Counter(finding.file.compat_offer.package for finding in findings)
    package = max(uses_by_package, key=lambda name: (is_shipped(name), uses_by_package[name]))
    if not package:
        return USUAL_COMPAT_NAME
    # One module to a package is enough, whatever an earlier run called it.
    for skipped in result.skipped:
        path = Path(os.path.abspath(skipped.name))
        if skipped.kind == "compatibility module" and path.parent.name == package:
            return f"{package}.{path.stem}"
    return f"{package}.{USUAL_COMPAT_NAME}"


def is_shipped(package: str) -> bool:
    """Guess whether a package reaches the project's users. Tests do not, and "" is no package."""
    words = package.split("_")
    return bool(package) and "test" not in words and "tests" not in words


def _paths_to_suggest(invocation: Invocation) -> list[str]:
    """Return the user's paths. A hook's long list gives way to the folder that holds it all."""
    paths = list(invocation.paths) or [os.curdir]
    if paths == ["-"]:
        stdin_filename = dict(invocation.options).get("--stdin-filename")
        return [stdin_filename or "-"]
    if len(paths) > _MOST_PATHS:
        try:
            paths = [os.path.commonpath(paths) or os.curdir]
        except ValueError:  # some are relative and some absolute, or they are on several drives
            return paths
    return [_unlike_an_option(path) for path in paths]


def _unlike_an_option(path: str) -> str:
    if path.startswith("-"):
        return os.path.join(os.curdir, path)
    return path


def _quote_for_shell(words: list[str]) -> str:
    if os.name == "nt":
        from subprocess import list2cmdline

        return list2cmdline(words)
    return shlex.join(words)

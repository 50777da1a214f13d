"""The lines of a summary about the project's requirements on torch.

A bound is one statement that limits the supported releases, in a file or on the command line. The
floor is the bound at the old end, and the ceiling is the one at the new end.
"""

from collections.abc import Iterator
from typing import NamedTuple

from click import style

from migrate.core.results import FileResult, RunResult
from migrate.core.version import Bound
from migrate.releases.sets import NEWEST
from migrate.reports.findings import FileFinding, all_findings, group_by, torch_needed_by
from migrate.reports.text.suggestions import how_to_pass
from migrate.reports.wording import capitalised, counted, describe_bound, printable, short_path

_SHOWN_STATEMENTS = 5


class Notice(NamedTuple):
    bound: Bound
    sentence: str


def requirement_notices(result: RunResult) -> Iterator[Notice]:
    """Yield a sentence on each bound that is too low, unreadable or beyond the known releases.

    These are for the formats that programs read, so they have no colours and suggest no command.
    """
    for bound, target in bounds_below_target(result).items():
        problem = f"which lets in a torch older than {target.version}"
        yield Notice(bound, f"{describe_bound(bound)}, {problem}")
    for attempt in result.raises:
        if attempt.refusal:
            problem = f"which was not raised to {attempt.floor}: {attempt.refusal}"
            yield Notice(attempt.bound, f"{describe_bound(attempt.bound)}, {problem}")
    yield from _outrun_notices(result)
    for bound in _unreadable_bounds(result):
        yield Notice(bound, describe_bound(bound))
    if too_new := _bound_beyond_known_releases(result):
        problem = f"but this migrate knows torch up to {NEWEST}"
        yield Notice(too_new, f"{describe_bound(too_new)}, {problem}")


def requirement_lines(result: RunResult, verbose: bool) -> Iterator[str]:
    """Yield all that the terminal's summary says about the requirements."""
    if too_new := _bound_beyond_known_releases(result):
        known = f"this migrate knows torch up to {NEWEST}, so it checked against {NEWEST}"
        yield printable(f"{describe_bound(too_new)}, but {known}.")
    unreadable = [f"{capitalised(describe_bound(bound))}." for bound in _unreadable_bounds(result)]
    yield from _first_few(unreadable, verbose)
    yield from _several_floors_lines(result, verbose)
    yield from _old_ceiling_lines(result)
    yield from _first_few([f"{notice.sentence}." for notice in _outrun_notices(result)], verbose)
    yield from _raise_floor_lines(result, verbose)
    yield from _below_target_lines(result, verbose)


def bounds_below_target(result: RunResult) -> dict[Bound, Bound]:
    """Map each bound that lets in a torch older than the chosen target to that target."""
    if result.raises:  # --raise-floor has dealt with them, and is reported instead
        return {}
    targets = {}
    for file in result.files:
        if file.declared and file.target.floor:
            for bound in file.declared.outdated:
                targets[bound] = file.target.floor
    return targets


def _unreadable_bounds(result: RunResult) -> list[Bound]:
    """Return the statements from which no version can be read, each once."""
    bounds: list[Bound] = []
    for file in result.files:
        if file.declared:
            bounds.extend(file.declared.unread)
    return list(dict.fromkeys(bounds))


def _bound_beyond_known_releases(result: RunResult) -> Bound | None:
    """Return the first bound that asks for a newer torch than any that migrate knows."""
    for file in result.files:
        floor = file.target.floor
        if floor and floor.version > NEWEST:
            return floor
        ceiling = file.target.ceiling
        # A ceiling in a file, as in `torch<3`, does not say that such a release exists.
        if ceiling and ceiling.path is None and ceiling.version > NEWEST:
            return ceiling
    return None


def _several_floors_lines(result: RunResult, verbose: bool) -> Iterator[str]:
    """Say why, if the files with findings do not all have the same oldest supported torch."""
    first_file_by_floor: dict[Bound, str] = {}
    for file in result.files:
        if file.diagnostics and file.target.floor:
            first_file_by_floor.setdefault(file.target.floor, file.name)
    if len({floor.version for floor in first_file_by_floor}) < 2:
        return
    yield "The oldest supported torch differs, as each file goes by the requirement nearest to it:"
    lines = []
    for floor, name in first_file_by_floor.items():
        lines.append(f"  {floor.version} for the likes of {name}: {describe_bound(floor)}")
    yield from _first_few(lines, verbose)


def supports_old_releases(file: FileResult) -> bool:
    """Tell whether the file's project declares a range, such as `torch>=2.1`, with old releases."""
    floor = file.target.floor
    if floor is None or floor.version >= NEWEST:
        return False
    declared = file.target.written_for or floor
    return declared.path is not None and not declared.is_pin


def old_ceiling(result: RunResult) -> Bound | None:
    """Return the first ceiling in a project's file that keeps out the newest torch."""
    for file in result.files:
        ceiling = file.target.ceiling
        if ceiling and ceiling.path and ceiling.version < NEWEST:
            return ceiling
    return None


def _old_ceiling_lines(result: RunResult) -> Iterator[str]:
    """Say that a ceiling limited a repair: the user may well have a newer torch than it allows."""
    ceiling = old_ceiling(result)
    if ceiling is None or result.invocation.command != "repair":
        return
    yield style(printable(f"{describe_bound(ceiling)}, so no newer torch was checked."), bold=True)


def fixes_past_floor(result: RunResult) -> list[FileFinding]:
    """Return the fixes that `--run --unsafe-fixes` makes though the oldest torch lacks them."""
    fixes = []
    for finding in all_findings(result):
        floor = finding.file.target.floor
        needed = finding.diagnostic.needs
        if finding.is_fix_allowed and floor and needed and floor.version < needed:
            fixes.append(finding)
    return fixes


def _outrun_notices(result: RunResult) -> list[Notice]:
    """Return a sentence on each bound that `--run` has overruled."""
    notices = {}  # by the statement, which may set both ends
    by_floor = group_by(fixes_past_floor(result), lambda fix: fix.file.target.floor)
    for floor, fixes in by_floor.items():
        if floor:
            problem = f"but the result needs torch {torch_needed_by(fixes)}"
            notices[describe_bound(floor)] = Notice(floor, f"{describe_bound(floor)}, {problem}")
    for file in result.files:
        if file.declared and file.declared.outrun and result.verdict:
            ceiling = file.declared.outrun
            problem = f"which rules out the command's torch {result.verdict.torch}"
            notices[describe_bound(ceiling)] = Notice(
                ceiling, f"{describe_bound(ceiling)}, {problem}"
            )
    return list(notices.values())


def _raise_floor_lines(result: RunResult, verbose: bool) -> Iterator[str]:
    """Say which requirements `--raise-floor` raised, and why it left the others."""
    raised = [attempt for attempt in result.raises if not attempt.refusal]
    verb = "Raised" if result.wrote else "Would raise"
    for floor, attempts in group_by(raised, lambda attempt: attempt.floor).items():
        paths = [short_path(attempt.bound.path) for attempt in attempts if attempt.bound.path]
        package = "Python" if attempts[0].bound.package == "python" else "torch"
        heading = style(f"{verb} the requirement to {package} {floor}", bold=True)
        yield f"{heading} in {printable(', '.join(dict.fromkeys(paths)))}."

    if refused := [attempt for attempt in result.raises if attempt.refusal]:
        yield style(f"Left {counted(len(refused), 'requirement')} below the target:", bold=True)
        reasons = [f"  {describe_bound(attempt.bound)}: {attempt.refusal}." for attempt in refused]
        yield from _first_few(reasons, verbose)

    declarations = [file.declared for file in result.files if file.declared]
    was_asked_for = ("--raise-floor", None) in result.invocation.options
    if was_asked_for and declarations and all(declared.is_absent for declared in declarations):
        yield "The project states no requirement on torch, so there was none to raise."


def _below_target_lines(result: RunResult, verbose: bool) -> Iterator[str]:
    """List the requirements that let in a torch older than the target, and how to raise them."""
    targets = bounds_below_target(result)
    if not targets:
        return
    for target, bounds in group_by(targets, lambda bound: targets[bound]).items():
        heading = f"The target is torch {target.version}, but the project lets in an older one:"
        yield style(heading, bold=True)
        yield from _first_few([f"  {describe_bound(bound)}" for bound in bounds], verbose)
    if not all(bound.is_pin for bound in targets):
        yield f"  To raise that, {how_to_pass(result, {'--raise-floor': None})}."


def _first_few(lines: list[str], verbose: bool) -> Iterator[str]:
    """Yield the first few lines and a count of the rest or, if `verbose`, all of them."""
    shown = lines if verbose else lines[:_SHOWN_STATEMENTS]
    for line in shown:
        yield printable(line)
    if len(shown) < len(lines):
        yield f"  and {len(lines) - len(shown):,} more (-v)"

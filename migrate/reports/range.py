"""The report of `migrate range`: on which torch releases a project's uses of torch exist."""

import json
from collections.abc import Iterator

from click import style

from migrate.core.results import Invocation, RunResult
from migrate.core.version import TorchVersion
from migrate.releases.sets import EVERY, NEWEST, OLDEST, Releases
from migrate.reports.formats.json import errors_as_json
from migrate.reports.release_range import ReleaseRange, Requirement, Use, describe_releases
from migrate.reports.text.suggestions import Options, suggest_command
from migrate.reports.wording import (
    counted,
    describe_bound,
    escape_github_commands,
    join_lines,
    portable_path,
    printable,
    short_path,
)

JSON_VERSION = 1
CAVEAT = "This checks that names, keywords, headers and macros exist, not how they behave."
_SHOWN_NAMES = 8


def as_text(release_range: ReleaseRange, paths: tuple[str, ...], verbose: bool) -> str:
    """Say which releases have every use, what sets the ends, and if the requirements are true."""
    lines = [style(headline(release_range), bold=True)]
    for lead, release in _releases_to_explain(release_range):
        lines.append(f"{lead} torch {release} lacks:")
        lines.extend(_use_lines(release_range.uses_missing_in(release), verbose))

    importable = release_range.importable
    if importable and importable != release_range.releases:
        releases = describe_releases(importable)
        lines.append(f"Counting only import-time code and #include lines, the range is {releases}.")

    if verdicts := requirement_verdicts(release_range):
        lines += [printable(verdict) for verdict in verdicts]
    else:
        lines.append("No requirement on torch sets a bound.")
    lines.append(CAVEAT)
    lines.extend(_next_step_lines(release_range, paths))
    return escape_github_commands(join_lines(lines))


def headline(release_range: ReleaseRange) -> str:
    if release_range.releases == EVERY:
        return f"Nothing limits the range: every use exists on torch {OLDEST} to {NEWEST}."
    if release_range.releases:
        return f"Every unguarded use exists on torch {describe_releases(release_range.releases)}."
    return f"No release from {OLDEST} to {NEWEST} has every unguarded use."


def requirement_verdicts(release_range: ReleaseRange) -> list[str]:
    """Return a sentence for each declared requirement on torch, which says whether it is true."""
    verdicts = []
    for requirement in release_range.requirements():
        statement = describe_bound(requirement.bound)
        if requirement.fails_on:
            releases = describe_releases(requirement.fails_on)
            verdicts.append(f"{statement}, which is false: a use fails on {releases}.")
        else:
            verdicts.append(f"{statement}, which holds.")
    return verdicts


def _next_step_lines(release_range: ReleaseRange, paths: tuple[str, ...]) -> Iterator[str]:
    """Say how to make the first false requirement true. What torch has removed comes first."""
    false = [declared for declared in release_range.requirements() if declared.fails_on]
    if not false:
        return
    bound, fails_on = false[0]
    repair = Invocation("repair", paths)
    oldest = release_range.oldest
    if oldest is None or max(fails_on) > oldest:
        command = style(suggest_command(repair), bold=True)
        yield f"Next, to mend what torch {max(fails_on)} lacks: {command}"
    elif bound.is_pin or bound.path is None:
        yield f"Next, by hand: put those uses behind a version check, or move to torch {oldest}"
    else:
        add: Options = {"--target-torch": str(oldest), "--raise-floor": None}
        command = style(suggest_command(repair, add=add), bold=True)
        yield "To keep the older torch, put those uses behind a version check by hand."
        yield f"Next, if you can require torch {oldest} instead: {command}"


def _releases_to_explain(release_range: ReleaseRange) -> Iterator[tuple[str, TorchVersion]]:
    """Yield each release whose missing names account for the range, after the words to lead in."""
    if release_range.too_old:
        yield f"The oldest is {release_range.oldest}, as", release_range.too_old
    if release_range.too_new:
        yield f"The newest is {release_range.newest}, as", release_range.too_new
    for release in release_range.conflicting_releases():
        if release == NEWEST:
            yield "The newest,", release
        else:
            yield "But", release


def _use_lines(uses_by_name: dict[str, list[Use]], verbose: bool) -> Iterator[str]:
    """Yield the first use of each of the first few names or, if `verbose`, every use."""
    names = list(uses_by_name)
    shown = names if verbose else names[:_SHOWN_NAMES]
    width = max(len(name) for name in shown)
    for name in shown:
        places = [f"{use.file.name}:{use.limit.line}" for use in uses_by_name[name]]
        if len(places) > 1 and not verbose:
            places = [f"{places[0]} and {len(places) - 1:,} more"]
        for place in places:
            yield printable(f"  {name:{width}}  {place}")
    if len(shown) < len(names):
        yield f"  and {counted(len(names) - len(shown), 'more name')} (-v)"


def as_json(release_range: ReleaseRange, result: RunResult) -> str:
    conflicts = {
        str(release): _missing_uses_as_json(release_range, release)
        for release in release_range.conflicting_releases()
    }
    document = {
        "version": JSON_VERSION,
        "oldest": _release_as_json(release_range.oldest),
        "newest": _release_as_json(release_range.newest),
        "releases": _releases_as_json(release_range.releases),
        "importable": _releases_as_json(release_range.importable),
        "oldest_set_by": _missing_uses_as_json(release_range, release_range.too_old),
        "newest_set_by": _missing_uses_as_json(release_range, release_range.too_new),
        "conflicts": conflicts,
        "declared": [_requirement_as_json(declared) for declared in release_range.requirements()],
        "errors": errors_as_json(result),
    }
    return json.dumps(document, indent=2) + "\n"


def _release_as_json(release: TorchVersion | None) -> str | None:
    return None if release is None else str(release)


def _releases_as_json(releases: Releases) -> list[str]:
    return [str(release) for release in sorted(releases)]


def _missing_uses_as_json(
    release_range: ReleaseRange, release: TorchVersion | None
) -> list[dict[str, object]]:
    """List the uses that `release` lacks, or none if there is no such release."""
    if release is None:
        return []
    items = []
    for uses in release_range.uses_missing_in(release).values():
        items += [_use_as_json(use) for use in uses]
    return items


def _use_as_json(use: Use) -> dict[str, object]:
    return {
        "name": use.limit.name,
        "path": portable_path(use.file.name),
        "line": use.limit.line,
        "at_import": use.limit.is_at_import,
        "missing_in": _releases_as_json(use.limit.lacking),
    }


def _requirement_as_json(requirement: Requirement) -> dict[str, object]:
    path = None
    if requirement.bound.path:
        path = portable_path(short_path(requirement.bound.path))
    return {
        "statement": requirement.bound.statement,
        "path": path,
        "holds": not requirement.fails_on,
        "fails_on": _releases_as_json(requirement.fails_on),
    }

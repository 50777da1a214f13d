"""One self-contained page, from the template page.html. It reads without JavaScript.

The page shows progress by counting uses in four states, which `_STATE_LABELS` lists. The
inventory is apart from that: it is the uses of private torch names that have no public name.
"""

from collections import Counter, defaultdict
from difflib import SequenceMatcher
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined, Template

from migrate import __version__
from migrate.core.catalogue import rules
from migrate.core.results import Diagnostic, Dispatch, FileResult, Hunk, RunResult
from migrate.cpp.model.macros import DTYPES
from migrate.project.project import Project
from migrate.releases.reach import supported
from migrate.releases.sets import IN_ORDER
from migrate.reports import Verbosity
from migrate.reports.findings import FileFinding, group_by
from migrate.reports.open_findings import (
    OpenFinding,
    describe_totals,
    file_errors,
    open_findings,
    repository_path,
)
from migrate.reports.range import CAVEAT, headline, requirement_verdicts
from migrate.reports.release_range import ReleaseRange
from migrate.reports.text import readiness
from migrate.reports.text.inventory import INVENTORY_RULE, TEST_HELPERS, is_test_helper_in_a_test
from migrate.reports.text.requirements import requirement_notices
from migrate.reports.wording import printable

_STATE_LABELS = {
    "done": "migrated",
    "fix": "fix waiting",
    "baseline": "in the baseline",
    "left": "left",
}


class _Progress(NamedTuple):
    """How many uses are in each state, for each rule and for each folder, in the order shown."""

    by_rule: dict[str, Counter[str]]
    by_folder: dict[str, Counter[str]]


class _Reason(NamedTuple):
    """What a group of findings without a fix has in common."""

    level: str
    rule: str
    message: str


def render(result: RunResult, verbosity: Verbosity) -> str:
    project = Project()
    findings = open_findings(result)
    with_fix = [finding for finding in findings if finding.has_fix]
    without_fix = [finding for finding in findings if not finding.has_fix]
    progress = _count_progress(project, result)
    release_range = ReleaseRange(result)
    dispatches = _dispatches_with_paths(project, result)

    page = _load_template().render(
        version=__version__,
        totals=describe_totals(result),
        errors=file_errors(result),
        states=_STATE_LABELS,
        overall=sum(progress.by_rule.values(), Counter[str]()),
        inventory=sum(finding.diagnostic.rule == INVENTORY_RULE for finding in findings),
        notices=[notice.sentence for notice in requirement_notices(result)],
        by_rule=progress.by_rule,
        by_folder=progress.by_folder,
        range_lines=[headline(release_range), *requirement_verdicts(release_range), CAVEAT],
        releases={str(release): release_range.uses_missing_in(release) for release in IN_ORDER},
        declared=_declared_releases(result),
        fixes=group_by(with_fix, lambda finding: finding.path),
        reasons=_group_by_reason(without_fix),
        dispatches=dispatches,
        dtypes=_dtypes_in_use([dispatch for _, dispatch in dispatches]),
        diff=_diff_lines,
        extensions=result.extensions,
        readiness=readiness,
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()  # ASCII is right in any locale


def _load_template() -> Template:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable_value,
    )
    return environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))


def _printable_value(value: object) -> object:
    """Escape the control characters in a value that the template inserts."""
    if type(value) is str:  # a subclass is markup from the template's own macros
        return printable(value.expandtabs(4))
    return value


def _count_progress(project: Project, result: RunResult) -> _Progress:
    """Add up the files' counts by rule, with the migrations first, and by folder."""
    by_rule: dict[str, Counter[str]] = defaultdict(Counter)
    by_folder: dict[str, Counter[str]] = defaultdict(Counter)
    for file in result.files:
        for (rule, state), count in _count_states(file).items():
            if rule == INVENTORY_RULE:  # nothing is to be done about these, so they are no progress
                continue
            folder = str(PurePosixPath(repository_path(project, file.path)).parent)
            by_rule[rule][state] += count
            by_folder[folder][state] += count

    migrations_first = sorted(by_rule, key=lambda rule: (not rules()[rule].is_migration, rule))
    return _Progress(
        by_rule={rule: by_rule[rule] for rule in migrations_first},
        by_folder={folder: by_folder[folder] for folder in sorted(by_folder)},
    )


def _count_states(file: FileResult) -> Counter[tuple[str, str]]:
    """Count a file's uses by rule and state, among them those that were migrated earlier."""
    counts: Counter[tuple[str, str]] = Counter()
    if file.survey:
        for rule, count in file.survey.migrated.items():
            if count and rule in file.rules:
                counts[rule, "done"] += count
    for entry in file.baselined:
        counts[entry.rule, "baseline"] += 1
    for diagnostic in file.diagnostics:
        counts[diagnostic.rule, _state_of(diagnostic)] += 1
    return counts


def _state_of(diagnostic: Diagnostic) -> str:
    if diagnostic.fixed:
        return "done"
    if diagnostic.safety is not None:  # it has a fix, safe or not
        return "fix"
    return "left"


def _declared_releases(result: RunResult) -> set[str]:
    """Return the releases that a requirement with a lower bound says are supported."""
    releases: set[str] = set()
    for target in {file.target for file in result.files}:
        if target.floor:
            releases.update(str(release) for release in supported(target))
    return releases


def _group_by_reason(findings: list[OpenFinding]) -> dict[_Reason, list[OpenFinding]]:
    """Group findings. The groups go by level, then with private names last, then by size."""
    groups = group_by(findings, _reason_for)

    def rank(reason: _Reason) -> tuple[int, bool, int]:
        group = groups[reason]
        return -group[0].diagnostic.level, reason.rule == INVENTORY_RULE, -len(group)

    return {reason: groups[reason] for reason in sorted(groups, key=rank)}


def _reason_for(finding: OpenFinding) -> _Reason:
    """Return what groups a finding. All uses of torch's test helpers in tests are one group."""
    diagnostic = finding.diagnostic
    message = finding.message
    if is_test_helper_in_a_test(FileFinding(finding.file, diagnostic)):
        message = f"{TEST_HELPERS} is used in a test"
    return _Reason(str(diagnostic.level), diagnostic.rule, message)


def _dispatches_with_paths(project: Project, result: RunResult) -> list[tuple[str, Dispatch]]:
    """Return each call of a C++ dispatch macro, after its file's path in the repository."""
    dispatches = []
    for file in result.files:
        if file.survey:
            for dispatch in file.survey.dispatches:
                dispatches.append((repository_path(project, file.path), dispatch))
    return dispatches


def _dtypes_in_use(dispatches: list[Dispatch]) -> list[str]:
    """Return the dtypes that some dispatch has, in torch's order."""
    used: set[str] = set()
    for dispatch in dispatches:
        used.update(dispatch.dtypes)
    return [dtype for dtype in DTYPES if dtype in used]


def _diff_lines(hunk: Hunk) -> list[tuple[str, str]]:
    """Return each line of a fix's preview after its CSS class: `same`, `old` or `new`."""
    lines = []
    matcher = SequenceMatcher(None, hunk.before, hunk.after)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag == "equal":
            lines += [("same", line) for line in hunk.before[old_start:old_end]]
        else:
            lines += [("old", line) for line in hunk.before[old_start:old_end]]
            lines += [("new", line) for line in hunk.after[new_start:new_end]]
    return lines

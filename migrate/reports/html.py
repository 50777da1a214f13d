"""One self-contained page. It reads without JavaScript, which only filters."""

from collections import Counter, defaultdict
from difflib import SequenceMatcher
from pathlib import Path, PurePosixPath

from jinja2 import Environment, StrictUndefined

from migrate import __version__
from migrate.core.catalogue import rules
from migrate.core.results import FileResult, Hunk, RunResult
from migrate.cpp.model.macros import DTYPES
from migrate.project.project import Project
from migrate.releases.reach import supported
from migrate.releases.sets import IN_ORDER, NONE
from migrate.reports import requirements
from migrate.reports.inventory import RULE as INVENTORY
from migrate.reports.inventory import TEST_HELPERS, is_test_helper
from migrate.reports.names import printable
from migrate.reports.open_findings import Open, open_errors, open_findings, repository_path, totals
from migrate.reports.range import CAVEAT, headline, verdicts
from migrate.reports.ranges import Range

_STATES = {"done": "migrated", "fix": "fix waiting", "baseline": "in the baseline", "left": "left"}


def render(result: RunResult, verbosity: int) -> str:
    findings, project = open_findings(result), Project()
    fixes: dict[str, list[Open]] = defaultdict(list)
    reasons: dict[tuple[str, str, str], list[Open]] = defaultdict(list)
    for found in findings:
        diagnostic = found.diagnostic
        if diagnostic.safety:
            fixes[found.path].append(found)
        else:
            is_helper = is_test_helper((found.file, diagnostic))
            message = f"{TEST_HELPERS} is used in a test" if is_helper else found.message
            reasons[str(diagnostic.level), diagnostic.rule, message].append(found)

    by_rule: dict[str, Counter[str]] = defaultdict(Counter)
    by_folder: dict[str, Counter[str]] = defaultdict(Counter)
    for file in result.files:
        for (rule, state), count in _states(file).items():
            if rule == INVENTORY:  # nothing is to be done about these, so they are no progress
                continue
            by_rule[rule][state] += count
            by_folder[str(PurePosixPath(repository_path(project, file.path)).parent)][state] += (
                count
            )

    dispatches = [
        (repository_path(project, file.path), dispatch)
        for file in result.files
        if file.survey
        for dispatch in file.survey.dispatches
    ]
    used = {dtype for _, dispatch in dispatches for dtype in dispatch.dtypes}
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value.expandtabs(4)) if type(value) is str else value,
    )
    template = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    span = Range(result)
    declared = {file.target for file in result.files if file.target.floor}
    page = template.render(
        version=__version__,
        totals=totals(result),
        errors=open_errors(result),
        states=_STATES,
        overall=sum(by_rule.values(), Counter[str]()),
        inventory=sum(found.diagnostic.rule == INVENTORY for found in findings),
        notices=[sentence for _, sentence in requirements.notices(result)],
        by_rule=sorted(by_rule.items(), key=lambda row: (not rules()[row[0]].is_migration, row[0])),
        by_folder=sorted(by_folder.items()),
        range_lines=[headline(span), *verdicts(span), CAVEAT],
        releases={str(release): span.breaking(release) for release in IN_ORDER},
        declared={*map(str, NONE.union(*map(supported, declared)))},
        fixes=fixes,
        reasons=dict(sorted(reasons.items(), key=lambda row: _rank(row[1]))),
        dispatches=dispatches,
        dtypes=[dtype for dtype in DTYPES if dtype in used],
        diff=_diff,
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()  # right in any locale


def _rank(group: list[Open]) -> tuple[int, bool, int]:
    first = group[0].diagnostic
    return -first.level, first.rule == INVENTORY, -len(group)


def _states(file: FileResult) -> Counter[tuple[str, str]]:
    migrated = file.survey.migrated if file.survey else {}
    counts = Counter(
        {(rule, "done"): count for rule, count in migrated.items() if rule in file.rules}
    )
    counts.update((entry.rule, "baseline") for entry in file.baselined)
    counts.update(
        (found.rule, "done" if found.fixed else "fix" if found.safety else "left")
        for found in file.diagnostics
    )
    return +counts


def _diff(hunk: Hunk) -> list[tuple[str, str]]:
    """Each line with its class."""
    lines = []
    for kind, a, b, c, d in SequenceMatcher(None, hunk.before, hunk.after).get_opcodes():
        lines += [("same" if kind == "equal" else "old", line) for line in hunk.before[a:b]]
        lines += [("new", line) for line in hunk.after[c:d] if kind != "equal"]
    return lines

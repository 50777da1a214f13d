"""From a run's plans to what the reports take: findings by file, and each extension's state."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from migrate.core.catalogue import rules
from migrate.core.edit import Span
from migrate.core.finding import Finding, Fix
from migrate.core.lines import Lines
from migrate.core.readiness import Place, PortState, Readiness
from migrate.core.results import Diagnostic, FileResult, RunResult
from migrate.cpp.stable.porting.draft import Requirement
from migrate.engine.draft import Draft
from migrate.engine.fingerprints import fingerprint
from migrate.engine.languages import CPP
from migrate.engine.review import Hit, Review, in_order
from migrate.project.context import Context
from migrate.project.files import text_of
from migrate.project.project import Project, remembered
from migrate.releases.stable import FIRST_USEFUL_TARGET
from migrate.reports.wording import describe_bound, short_path
from migrate.requirements.target import declared_for
from migrate.run.files import disk
from migrate.run.request import Request, Task
from migrate.run.stable.changes import Change, changes_of
from migrate.run.stable.plans import Plan

_RULE = "stable-port"
_CONDITION = "no caller depends on the type or the text of an exception"


def add_results(
    request: Request,
    result: RunResult,
    plans: Sequence[Plan],
    changes: list[Change],
    tasks: dict[str, Task],
) -> None:
    """Add the extensions and their files to a result. `changes` are those that the run allows."""
    project = request.project
    assert result.extensions is not None
    findings: dict[str, list[tuple[Plan, Finding]]] = {}
    for plan in plans:
        result.extensions.append(_readiness(project, plan))
        for path, finding in _findings(project, plan, changes, tasks):
            findings.setdefault(path, []).append((plan, finding))
    result.extensions.sort(key=lambda extension: extension.builds)

    by_path = {str(change.path): change for change in changes}
    for path, pairs in findings.items():
        result.add(_file_result(project, path, pairs, by_path.pop(path, None), tasks.get(path)))
    for change in by_path.values():
        old_and_new = (change.old or b"", change.new)
        name = short_path(change.path)
        result.add(FileResult(name, change.path, change=old_and_new, is_compat_module=True))


def _readiness(project: Project, plan: Plan) -> Readiness:
    """Return what the reports say of one group."""
    builds = []
    for script, details in plan.group.builds:
        builds.append(_place(project, str(script.path), details.span, details.name))
    blockers = set()
    repairable = set()
    for blocker in plan.blockers:
        place = _place(project, blocker.path, blocker.span, blocker.reason)
        blockers.add(place)
        if blocker.is_repairable:
            repairable.add(place)
    readiness = Readiness(
        builds=tuple(sorted(builds)),
        state=plan.state,
        target=None,
        oldest=None,
        limits=(),
        held_by=None,
        rewrites={},
        blockers=tuple(sorted(blockers)),
        repairable=tuple(sorted(repairable)),
        is_allowed=plan.is_allowed,
        is_proved=plan.is_proved,
    )
    if plan.port is None:
        return readiness
    limits = {_place(project, need.path, need.span, _describe(need)) for need in _limiting(plan)}
    return readiness._replace(
        target=plan.target,
        oldest=plan.port.oldest,
        limits=tuple(sorted(limits)),
        held_by=plan.held_by,
        rewrites=dict(plan.port.counts.most_common()),
    )


def _place(project: Project, path: str, span: Span, message: str) -> Place:
    start = _lines_of(project, path).position(span.start)
    return Place(short_path(Path(path)), start.line, start.column, message)


@remembered
def _lines_of(project: Project, path: str) -> Lines:
    return Lines(text_of(project, path))


def _limiting(plan: Plan) -> list[Requirement]:
    """Return what needs more than the oldest supported torch, or else what needs the most."""
    assert plan.port
    requirements = [need for need in plan.port.requirements if need.since > FIRST_USEFUL_TARGET]
    if plan.held_by:
        return [need for need in requirements if need.since > plan.held_by.version]
    return [need for need in requirements if need.since == plan.port.oldest]


def _describe(needed: Requirement) -> str:
    sentence = f"{needed.subject} needs the target {needed.since}"
    return f"{sentence}. {needed.advice}" if needed.advice else sentence


def _findings(
    project: Project, plan: Plan, changes: list[Change], tasks: dict[str, Task]
) -> list[tuple[str, Finding]]:
    """Return a finding for each blocker, or else one for each file that the port changes."""
    findings = []
    for blocker in plan.blockers:
        findings.append((blocker.path, Finding(blocker.span, blocker.reason, subject="place")))
    if plan.state is PortState.HELD_BACK:
        assert plan.held_by
        for needed in _limiting(plan):
            message = f"{describe_bound(plan.held_by)}, and {_describe(needed)}"
            findings.append((needed.path, Finding(needed.span, message, subject="place")))
    if plan.state not in (PortState.READY, PortState.HELD_BACK, PortState.PORTED):
        return findings

    name = plan.group.builds[0].details.name
    edits = plan.script_edits()
    if not plan.is_allowed:
        changes = changes_of(project, [plan], tasks)
    for change in changes:
        if str(change.path) in plan.new_texts:
            edits[str(change.path)] = list(change.edits)
    for path, own_edits in edits.items():
        start = min(own_edits).start
        message = f"{name} can be ported to torch's stable ABI, with all of its files at once"
        fix = Fix.of(set(own_edits), plan.target, _CONDITION)
        findings.append((path, Finding(Span(start, start), message, fix, subject="file")))
    return findings


def _file_result(
    project: Project,
    path: str,
    findings: list[tuple[Plan, Finding]],
    change: Change | None,
    task: Task | None,
) -> FileResult:
    """Return a file's result. It has no `task` if it is excluded, and only a blocker is in it."""
    kind = CPP
    name = short_path(Path(path))
    if task:
        kind = task.kind
        name = task.name
    data = change.old if change and change.old is not None else disk.read(path)
    draft = Draft(kind.decode(data), kind, Context(Path(path)))
    rule = rules()[_RULE]
    diagnostics: list[Diagnostic] = []
    for plan, finding in findings:
        review = Review(
            kind.language.name, [rule], plan.supported, unsafe_fixes=True, previews=True
        )
        fix = finding.fix if plan.is_allowed else None
        hit = Hit(rule, finding, draft, fingerprint(rule, finding, draft), fix)
        diagnostic = review.diagnose(hit, draft, finding.span)
        diagnostics.append(replace(diagnostic, fixed=plan.is_written))
    plan, _ = findings[0]
    script = plan.script
    result = FileResult(
        name,
        Path(path),
        in_order(diagnostics),
        target=plan.supported,
        declared=declared_for(project, script.path.parent, script.settings.chosen),
        fail_on=script.settings.fail_on,
        rules=frozenset([_RULE]),
    )
    if change is None:
        return result
    return replace(result, change=(data, change.new), notice=change.notice)

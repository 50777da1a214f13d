"""A copy of the reference library, migrated with the shipped rules."""

from pathlib import Path

from migrate.core.catalogue import Rule, rules
from migrate.core.checks import Check, Status
from migrate.core.errors import MigrateError
from migrate.core.results import Diagnostic
from migrate.core.version import Bound, Target, TorchVersion
from migrate.engine.languages import FileKind, kind_by_name
from migrate.engine.rewrite import Rewriter
from migrate.project.context import Context
from migrate.project.project import Project

_MUST_STAY = " stays"  # ends the comment on a line whose call must not be rewritten


def migrate_copy(name: str, before: Path, after: Path, oldest_torch: TorchVersion) -> Check:
    """Write the migrated sources of the folder `before` to `after`, and return the check `name`.

    It fails unless just the marked calls are left, as an unmigrated copy would pass any comparison.
    """
    after.mkdir(parents=True)
    target = Target(Bound(oldest_torch, "the reference library"))
    rewritten_count = 0
    left_count = 0
    problems = []
    for path in sorted(before.iterdir()):
        kind = kind_by_name(path.name)
        if kind is None:
            continue
        rewriter = Rewriter(kind, _migration_rules(kind), Context(path, target, Project()))
        try:
            outcome = rewriter.run(path.read_bytes())
        except MigrateError as error:
            return Check(name, Status.FAILED, f"{path.name}: {error}")
        (after / path.name).write_bytes(outcome.data)

        for diagnostic in outcome.if_unwritten:  # all the findings, with their old places
            was_rewritten = diagnostic.applicable
            if not was_rewritten:
                left_count += 1
            elif diagnostic.subject == "call":
                rewritten_count += 1
            if problem := _wrong_outcome(diagnostic):
                problems.append(f"{path.name}:{diagnostic.start.line} {problem}")

    if problems or not rewritten_count:
        return Check(name, Status.FAILED, "the wrong calls were rewritten", tuple(problems))
    detail = f"{rewritten_count} calls rewritten, {left_count} left on purpose"
    return Check(name, Status.PASSED, detail)


def _migration_rules(kind: FileKind) -> list[Rule]:
    return [
        rule
        for rule in rules().values()
        if rule.is_migration and rule.is_default and rule.reads(kind.language.name)
    ]


def _wrong_outcome(diagnostic: Diagnostic) -> str | None:
    """Say how a finding's fate differs from what its line's comment asks. None if it does not."""
    was_rewritten = diagnostic.applicable
    must_stay = diagnostic.excerpt.text.endswith(_MUST_STAY)
    if was_rewritten and must_stay:
        return "was rewritten, and must stay"
    if not was_rewritten and not must_stay:
        return f"was left: {diagnostic.message}"
    return None

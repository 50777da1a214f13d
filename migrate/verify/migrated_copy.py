"""A copy of the reference library, migrated with the shipped rules."""

from pathlib import Path

from migrate.core.catalogue import rules
from migrate.core.checks import Check, Status
from migrate.core.errors import MigrateError
from migrate.core.version import Bound, Target, TorchVersion
from migrate.engine.languages import kind_by_name
from migrate.engine.rewrite import Rewriter
from migrate.project.context import Context
from migrate.project.project import Project

_MUST_STAY = " stays"  # ends the comment on such a line


def migrate_copy(name: str, before: Path, after: Path, floor: TorchVersion) -> Check:
    """Fails unless just the marked calls are left: an unmigrated copy would pass any comparison."""
    after.mkdir(parents=True)
    target = Target(Bound(floor, "the reference library"))
    fixed = left = 0
    problems = []
    for path in sorted(before.iterdir()):
        kind = kind_by_name(path.name)
        if kind is None:
            continue
        data = path.read_bytes()
        context = Context(path, target, Project())
        own_rules = [
            rule
            for rule in rules().values()
            if rule.is_migration and rule.is_default and rule.reads(kind.language.name)
        ]
        try:
            outcome = Rewriter(kind, own_rules, context).run(data)
        except MigrateError as error:
            return Check(name, Status.FAILED, f"{path.name}: {error}")
        (after / path.name).write_bytes(outcome.data)
        for diagnostic in outcome.if_unwritten:
            fixed += diagnostic.applicable and diagnostic.subject == "call"
            left += not diagnostic.applicable
            if diagnostic.applicable == diagnostic.excerpt.text.endswith(_MUST_STAY):
                fate = (
                    "was rewritten, and must stay"
                    if diagnostic.applicable
                    else f"was left: {diagnostic.message}"
                )
                problems.append(f"{path.name}:{diagnostic.start.line} {fate}")
    if problems or not fixed:
        return Check(name, Status.FAILED, "the wrong calls were rewritten", tuple(problems))
    return Check(name, Status.PASSED, f"{fixed} calls rewritten, {left} left on purpose")

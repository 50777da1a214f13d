"""A place where torch's behaviour has changed, and the finding that follows from the evidence.

Each rule of this subject takes the changes of one `Effect`.
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.core.types import TENSOR
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.py.editing.comparison import Substitutions
from migrate.py.editing.recipes.invariant import RewriteInvariant, substitutions_for
from migrate.py.editing.recipes.new_code import Rewrite, fresh_name, fresh_nodes, is_fresh
from migrate.py.editing.recipes.writing import fix_for
from migrate.py.editing.renaming.evidence import (
    doubt_about_arguments,
    doubt_about_repairing,
    doubt_about_replacing,
)
from migrate.py.model.observed import observed_failures
from migrate.py.model.reach.control_flow import never_runs, reach
from migrate.py.model.reach.exceptions import expects_a_warning
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.dotted import is_under
from migrate.releases.reach import supported
from migrate.releases.sets import since


class Effect(Enum):
    """What the code does now."""

    RAISES = auto()
    WARNS = auto()
    DIFFERS = auto()  # it gives another result, and says nothing


class Certainty(Enum):
    """How sure it is that this place is affected."""

    CERTAIN = auto()  # the source proves it, or a run has shown it
    LIKELY = auto()
    POSSIBLE = auto()  # it depends on the data


@dataclass(frozen=True)
class Change:
    """One place that a change in torch affects."""

    node: ast.expr
    effect: Effect
    release: str  # the first torch with the new behaviour
    problem: str  # what is wrong, as the start of a message
    advice: str  # what to write
    rewrite: Rewrite | Refusal | None = None
    certainty: Certainty = Certainty.CERTAIN
    name: str = ""  # torch's dotted name for what is used, which a guard may ask about
    failure: str = "RuntimeError"  # the exception, if it raises
    needs: TorchVersion = ANY_TORCH  # the oldest torch for the rewrite, if its names do not say

    @property
    def first_release(self) -> TorchVersion:
        return TorchVersion.parse(self.release)


def findings_for(unit: PyUnit, changes: Iterable[Change]) -> Iterator[Finding]:
    """Yield a finding for each change that matters on the releases that the project supports."""
    for change in changes:
        level = None if never_runs(unit, change.node) else _level(unit, change)
        if level is None:
            continue
        fix = _fix(unit, change)
        message = f"{change.problem}; {change.advice}"
        if isinstance(fix, Refusal):
            message += f". It is not rewritten, as {fix}"
            fix = None
        if change.effect is Effect.WARNS and fix is None:
            level = Level.NOTE
        span = unit.span(change.node)
        is_harmful = change.effect is not Effect.WARNS
        yield Finding(span, message, fix, level, "use", span, is_harmful=is_harmful)


def invariant_for(unit: PyUnit, find_changes: Callable[[PyUnit], Iterable[Change]]) -> object:
    """Return a value for the self-check, which lets only the rewrites of those changes pass."""

    def plan(old: PyUnit) -> Substitutions:
        return substitutions_for(change.rewrite for change in find_changes(old))

    return RewriteInvariant(unit, plan)


def is_written_before(unit: PyUnit, release: str) -> bool:
    """Tell whether the project is known to be for a torch older than `release`.

    If it is not, only a result that certainly differs since that release is reported.
    """
    return unit.context.target.predates(TorchVersion.parse(release)) is True


def _level(unit: PyUnit, change: Change) -> Level | None:
    """Return the level of a change's finding, or None if the project is not affected."""
    if change.effect is Effect.RAISES:
        return _level_of_failure(unit, change)
    newest = max(supported(unit.context.target))
    if newest < change.first_release or newest not in reach(unit, change.node).certain:
        return None
    if change.effect is Effect.WARNS:
        return None if expects_a_warning(unit, change.node) else Level.WARNING
    is_older = unit.context.target.predates(change.first_release)
    if is_older is None:  # nothing says which behaviour was meant, but harm speaks for itself
        return Level.WARNING if change.certainty is Certainty.CERTAIN else None
    if not is_older:
        return None
    return Level.NOTE if change.certainty is Certainty.POSSIBLE else Level.WARNING


def _level_of_failure(unit: PyUnit, change: Change) -> Level | None:
    """Return the level for code that raises, which is lower the less certain that is.

    Return None if a guard keeps the failing releases away from it.
    """
    is_certain = change.certainty is Certainty.CERTAIN
    if is_certain and observed_failures(unit, change.node):
        return Level.ERROR
    failing = since(change.first_release)
    level = level_of(unit, change.node, change.name or "torch", failing, change.failure)
    if level is None or is_certain:
        return level
    highest = Level.WARNING if change.certainty is Certainty.LIKELY else Level.NOTE
    return min(level, highest)


def _fix(unit: PyUnit, change: Change) -> Fix | Refusal | None:
    """Turn a change's rewrite into a fix, which is unsafe if any code may notice it.

    Return None if the change has no rewrite.
    """
    if not isinstance(change.rewrite, Rewrite):
        return change.rewrite
    rewrite = change.rewrite
    if change.effect is Effect.DIFFERS and not rewrite.conditions:
        rewrite = rewrite.assuming(f"you want the result of torch {change.first_release.previous}")
    doubt = None if rewrite.conditions else _doubt(unit, change, rewrite)
    if doubt:
        rewrite = rewrite.assuming(doubt)
    fix = fix_for(unit, rewrite)
    if isinstance(fix, Refusal):
        return fix
    needed = max(fix.since, change.needs)
    return replace(fix, since=reach(unit, change.node).floor_for(needed))


def _doubt(unit: PyUnit, change: Change, rewrite: Rewrite) -> str | None:
    """Return what must hold for nothing in the project to notice a rewrite, or None."""
    doubt = None
    old = _function_called(unit, rewrite.call) if rewrite.call else None
    if change.effect is Effect.RAISES and change.name:
        doubt = doubt_about_repairing(unit, change.node, change.name)
    elif rewrite.call and old:
        doubt = doubt_about_arguments(unit, rewrite.call.func, old)
    written = [_function_called(unit, node) for node in fresh_nodes(unit, rewrite.new)]
    return doubt or doubt_about_replacing(unit, [name for name in written if name])


def _function_called(unit: PyUnit, code: ast.AST) -> str | None:
    """Return torch's name for what old or new code calls. A method counts as a tensor's."""
    if not isinstance(code, ast.Call):
        return None
    name = fresh_name(unit, code.func)
    if name is None and not is_fresh(unit, code.func):
        name = resolved_name(unit, code.func)
    if name and is_under(name, "torch"):
        return name
    if isinstance(code.func, ast.Attribute):
        return f"{TENSOR}.{code.func.attr}"
    return None

"""For one test, the releases on which it holds and those on which it does not."""

import ast
import re
from typing import Any, NamedTuple

from migrate.core.version import TorchVersion
from migrate.project.unit import per_unit
from migrate.py.model.reach.expressions import Defined, Frame
from migrate.py.model.reach.interpreter import Interpreter
from migrate.py.model.unit import PyUnit
from migrate.releases.reach import Reach
from migrate.releases.sets import EVERY, NEWEST, NONE, Releases
from migrate.releases.simulation.installed import TooInvolvedError
from migrate.releases.simulation.values import VERSION, Skip, Unknown, blurred, truth

_PATCHES = (0, 1, 2)  # no release has had more
_TO_COME = (
    *(TorchVersion(NEWEST.major, NEWEST.minor + step) for step in (1, 2, 3, 4, 50)),
    TorchVersion(NEWEST.major + 1, 0),
    TorchVersion(9, 9),
)


class Settled(NamedTuple):
    truth: bool
    probed: frozenset[str]  # the names of torch that it rests on


class Guards(NamedTuple):
    """The releases that get past some guards, and what those ask for."""

    reach: Reach = Reach()
    checked: frozenset[str] = frozenset()  # names of torch, and the topics of flags

    def then(self, other: "Guards") -> "Guards":
        if other == UNGUARDED:
            return self
        possible, certain = (
            mine & theirs for mine, theirs in zip(self.reach, other.reach, strict=True)
        )
        return Guards(Reach(possible, certain), self.checked | other.checked)

    def or_else(self, other: "Guards") -> "Guards":
        possible, certain = (
            mine | theirs for mine, theirs in zip(self.reach, other.reach, strict=True)
        )
        return (
            UNGUARDED
            if certain == EVERY
            else Guards(Reach(possible, certain), self.checked | other.checked)
        )


UNGUARDED, UNREACHABLE = Guards(), Guards(Reach(frozenset(), frozenset()))


def guards_of_test(
    unit: PyUnit, test: ast.expr, outcome: bool, topics: frozenset[str] = frozenset()
) -> Guards:
    """The releases on which `test` can be `outcome`. An unknown flag counts for `topics`."""
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, outcome = test.operand, not outcome
    if isinstance(test, ast.BoolOp):
        needs_all = isinstance(test.op, ast.And) == outcome
        passage = UNGUARDED if needs_all else UNREACHABLE
        for operand in (guards_of_test(unit, operand, outcome, topics) for operand in test.values):
            passage = passage.then(operand) if needs_all else passage.or_else(operand)
        return passage
    return _passage(unit, test, outcome, topics, False)


def not_skipped(unit: PyUnit, mark: ast.expr, topics: frozenset[str]) -> Guards:
    """The releases on which a test with that decorator, or `pytestmark`, runs."""
    return _passage(unit, mark, False, topics, True)


def settled(unit: PyUnit, test: ast.expr, releases: Releases) -> Settled | None:
    """The one answer that a check of torch gives on `releases`, and on the versions to come."""
    first = Interpreter(NEWEST, 0)
    answer = _truth(first, unit, test, False)
    if isinstance(answer, Unknown) or not first.probed:
        return None
    patches = _PATCHES if first.reads_version else [0]
    runs = [Interpreter(release, patch) for release in sorted(releases) for patch in patches]
    runs += (Interpreter(NEWEST, 0, later) for later in _TO_COME if first.reads_version)
    if not all(_truth(run, unit, test, False) is answer and run.is_exact for run in runs):
        return None
    return Settled(answer, frozenset(name for run in runs for name in run.probed))


@per_unit
def _passage(
    unit: PyUnit, node: ast.expr, holds: bool, topics: frozenset[str], is_mark: bool
) -> Guards:
    outcomes, probed = _outcomes(unit, node, is_mark)
    unknown = {outcome for _, outcome in outcomes if isinstance(outcome, Unknown)}
    flagged = {topic for outcome in unknown for topic in outcome.topics & topics}
    varies = len({outcome.inputs for outcome in unknown}) > 1
    possible = certain = NONE
    for releases, outcome in outcomes:
        if isinstance(outcome, Unknown) or outcome is holds:
            possible |= releases
            if not isinstance(outcome, Unknown) or not (varies or outcome.topics & topics):
                certain |= releases
    passage = Guards(Reach(possible, certain), probed | flagged - {VERSION})
    return UNGUARDED if passage == UNGUARDED else passage  # which is quick to compare


@per_unit
def _outcomes(
    unit: PyUnit, node: ast.expr, is_mark: bool
) -> tuple[list[tuple[Releases, bool | Unknown]], frozenset[str]]:
    """Its truth on each release, for each patch of it if that can matter, and what it probes."""
    first = Interpreter(NEWEST, 0)
    outcome = _truth(first, unit, node, is_mark)
    if not first.probed:
        # A constant of the project's is an option too, which a user or a test may set.
        is_fixed = is_mark or isinstance(node, ast.Constant) or isinstance(outcome, Unknown)
        return [(EVERY, outcome if is_fixed else Unknown())], frozenset()
    if not first.can_afford(0):
        return [(EVERY, outcome)], frozenset(first.probed)
    outcomes, probed, left = [], set(), EVERY
    while left:
        release = max(left)
        for patch in _PATCHES:
            run = Interpreter(release, patch)
            outcome = _truth(run, unit, node, is_mark)
            outcomes.append((run.alike, outcome))
            probed |= run.probed
            if not run.reads_version:
                break
        left -= run.alike
    return outcomes, frozenset(probed)


def _truth(run: Interpreter, unit: PyUnit, node: ast.expr, is_mark: bool) -> bool | Unknown:
    try:
        value = run.value(Frame(unit, {}), node)
        if not is_mark:
            return truth(value)
        conditions = [
            _condition(run, mark) for mark in (value if isinstance(value, list) else [value])
        ]
    except (TooInvolvedError, RecursionError):
        return run.unreadable
    unknown = [condition for condition in conditions if isinstance(condition, Unknown)]
    return True in conditions or (blurred(unknown) if unknown else False)


def _condition(run: Interpreter, mark: Any) -> Any:
    if isinstance(mark, Defined):
        if _only_parametrizes(mark):
            return False
        mark = run.invoke(mark, [Unknown()], {})
    if not isinstance(mark, Skip):
        return blurred([mark])
    return mark.condition if run.probed or mark.is_unconditional else blurred([mark.condition])


def _only_parametrizes(decorator: Defined) -> bool:
    """Whether it skips no test, whatever it asks of torch to choose the parameters."""
    source = decorator.frame.unit.source
    results = [source(node) for node in ast.walk(decorator.node) if isinstance(node, ast.Return)]
    is_plain = all(re.match(rb"return [\w.]*mark\.parametrize\(", result) for result in results)
    return bool(results) and is_plain and not re.search(rb"skip|xfail", source(decorator.node))

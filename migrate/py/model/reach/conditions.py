"""For one test, such as that of an `if`, the releases on which it is true or false.

A test may read a flag that cannot be evaluated, such as another package's `HAS_JIT`. The words of
the flag's name are its "topics". It counts as a guard only if one of them is also a topic of the
use in question, as "jit" is of `torch.jit.script`. Torch's version is a topic of every use.

A "mark" is a decorator or a `pytestmark`, which may skip a test of a test suite.
"""

import ast
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from migrate.core.version import TorchVersion
from migrate.project.unit import per_unit
from migrate.py.model.reach.expressions import Frame, ProjectFunction
from migrate.py.model.reach.interpreter import Interpreter
from migrate.py.model.unit import PyUnit
from migrate.releases.companions.versions import COMPANIONS
from migrate.releases.reach import Reach
from migrate.releases.sets import EVERY, NEWEST, NONE, Releases
from migrate.releases.simulation.installed import TooInvolvedError
from migrate.releases.simulation.values import VERSION, Skip, Unknown, blurred, truth

Topics = frozenset[str]

_PATCHES = (0, 1, 2)  # the Z of X.Y.Z; no release has had more
_SUFFIX_OF_A_BUILD = "+cu130"
_FUTURE_VERSIONS = (
    *(TorchVersion(NEWEST.major, NEWEST.minor + step) for step in (1, 2, 3, 4, 50)),
    TorchVersion(NEWEST.major + 1, 0),
    TorchVersion(9, 9),
)
_RETURNS_PARAMETRIZE = re.compile(rb"return [\w.]*mark\.parametrize\(")


class Guards(NamedTuple):
    """The combined effect of some guards: the releases that get past them, and what they check."""

    reach: Reach = Reach()
    checked: frozenset[str] = frozenset()  # dotted names of torch, and the topics of flags

    def then(self, other: "Guards") -> "Guards":
        """Return the effect of having to pass both these guards and `other`."""
        if other == UNGUARDED:
            return self
        possible = self.reach.possible & other.reach.possible
        certain = self.reach.certain & other.reach.certain
        return Guards(Reach(possible, certain), self.checked | other.checked)

    def or_else(self, other: "Guards") -> "Guards":
        """Return the effect of having to pass either these guards or `other`."""
        possible = self.reach.possible | other.reach.possible
        certain = self.reach.certain | other.reach.certain
        if certain == EVERY:
            return UNGUARDED
        return Guards(Reach(possible, certain), self.checked | other.checked)


UNGUARDED = Guards()
UNREACHABLE = Guards(Reach(NONE, NONE))


class FixedAnswer(NamedTuple):
    """The truth that a check of torch has on all the releases in question."""

    is_true: bool
    probed: frozenset[str]  # the names of torch that it rests on


class _Answers(NamedTuple):
    """What one test gives on all the releases."""

    by_releases: list[tuple[Releases, bool | Unknown]]  # a release may recur, for each patch
    probed: frozenset[str]  # the names of torch that it asks for


def guards_of_test(
    unit: PyUnit, test: ast.expr, outcome: bool, topics: Topics = frozenset()
) -> Guards:
    """Return the releases on which `test` can have the truth `outcome`, and what it checks."""
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test = test.operand
        outcome = not outcome
    if not isinstance(test, ast.BoolOp):
        return _guards_of_check(unit, test, outcome, topics, is_mark=False)

    needs_every_operand = isinstance(test.op, ast.And) == outcome  # a true `and`, or a false `or`
    if needs_every_operand:
        guards = UNGUARDED
        for operand in test.values:
            guards = guards.then(guards_of_test(unit, operand, outcome, topics))
    else:
        guards = UNREACHABLE
        for operand in test.values:
            guards = guards.or_else(guards_of_test(unit, operand, outcome, topics))
    return guards


def guards_of_mark(unit: PyUnit, mark: ast.expr, topics: Topics) -> Guards:
    """Return the releases on which a mark does not skip its test, and what it checks."""
    return _guards_of_check(unit, mark, outcome=False, topics=topics, is_mark=True)


def fixed_answer(unit: PyUnit, test: ast.expr, releases: Releases) -> FixedAnswer | None:
    """Return the one answer that `test` gives on `releases`, and on the versions to come.

    Return None if it has several, if one is not certain, or if the test does not ask about torch.
    """
    on_newest = Interpreter(NEWEST, patch=0)
    answer = _answer(on_newest, unit, test, is_mark=False)
    if isinstance(answer, Unknown) or not on_newest.probed:
        return None
    if any(name.partition(".")[0] in COMPANIONS for name in on_newest.probed):
        return None  # their versions to come are not simulated
    patches = _PATCHES if on_newest.reads_version else [0]
    interpreters = [
        Interpreter(release, patch) for release in sorted(releases) for patch in patches
    ]
    if on_newest.reads_version:
        interpreters.append(Interpreter(NEWEST, patch=0, suffix=_SUFFIX_OF_A_BUILD))
        for version in _FUTURE_VERSIONS:
            interpreters.append(Interpreter(NEWEST, patch=0, posing_as=version))
    probed: set[str] = set()
    for interpreter in interpreters:
        interpreter.wants_proof = True
        if _answer(interpreter, unit, test, is_mark=False) is not answer:
            return None
        if not interpreter.is_exact:
            return None
        probed |= interpreter.probed
    return FixedAnswer(answer, frozenset(probed))


def package_versioned_by(unit: PyUnit, test: ast.expr) -> str | None:
    """Return torch, or the companion, whose version is all that a test asks about; else None."""
    _, on_newest = _answer_on_newest(unit, test, is_mark=False)
    if _versioned_package(on_newest.probed) is None:  # the other releases can only add questions
        return None
    return _versioned_package(_answers_on_all_releases(unit, test, is_mark=False).probed)


def _versioned_package(probed: Collection[str]) -> str | None:
    match list(probed):
        case [name] if name.endswith(".__version__"):
            return name.partition(".")[0]
    return None


def truth_by_release(unit: PyUnit, test: ast.expr) -> dict[TorchVersion, bool]:
    """Return what a test of one version gives on each release where that is certain.

    The result is empty for a test of anything else. A release whose patches differ is left out.
    """
    if package_versioned_by(unit, test) is None:
        return {}
    answers = _answers_on_all_releases(unit, test, is_mark=False)
    seen: dict[TorchVersion, set[bool | Unknown]] = {}
    for releases, answer in answers.by_releases:
        for release in releases:
            seen.setdefault(release, set()).add(answer)
    certain = [release for release in sorted(seen) if seen[release] in ({True}, {False})]
    return {release: True in seen[release] for release in certain}


def stays_in_future(unit: PyUnit, test: ast.expr, outcome: bool) -> bool:
    """Tell whether a test has the truth `outcome` on every version after the newest release."""
    for version in _FUTURE_VERSIONS:
        interpreter = Interpreter(NEWEST, patch=0, posing_as=version)
        if _answer(interpreter, unit, test, is_mark=False) is not outcome:
            return False
    return True


def value_on_newest(unit: PyUnit, node: ast.expr, suffix: str = "") -> Any:
    """Return an expression's value on the newest release. It is an Unknown if it would raise."""
    try:
        return Interpreter(NEWEST, patch=0, suffix=suffix).evaluate(Frame(unit, {}), node)
    except (TooInvolvedError, RecursionError):
        return Unknown()


@per_unit
def _guards_of_check(
    unit: PyUnit, check: ast.expr, outcome: bool, topics: Topics, *, is_mark: bool
) -> Guards:
    """Return the releases on which a mark, or a test without `and` or `or`, can be `outcome`."""
    answers = _answers_on_all_releases(unit, check, is_mark=is_mark)
    unknowns = [answer for _, answer in answers.by_releases if isinstance(answer, Unknown)]
    depends_on_release = len({unknown.inputs for unknown in unknowns}) > 1
    possible = NONE
    certain = NONE
    checked = answers.probed
    for releases, answer in answers.by_releases:
        if answer is outcome:
            possible |= releases
            certain |= releases
        elif isinstance(answer, Unknown):
            possible |= releases
            shared_topics = answer.topics & topics
            checked |= shared_topics - {VERSION}
            if not depends_on_release and not shared_topics:
                certain |= releases  # it is about something else, so torch does not decide it
    guards = Guards(Reach(possible, certain), checked)
    return UNGUARDED if guards == UNGUARDED else guards  # the same object is quick to compare


@per_unit
def _answers_on_all_releases(unit: PyUnit, check: ast.expr, *, is_mark: bool) -> _Answers:
    """Evaluate a test or a mark once for each group of releases that it cannot tell apart."""
    answer, on_newest = _answer_on_newest(unit, check, is_mark=is_mark)
    if not on_newest.probed:
        if isinstance(answer, bool) and not is_mark and not isinstance(check, ast.Constant):
            answer = Unknown()  # a constant of the project is an option, which a user may set
        return _Answers([(EVERY, answer)], frozenset())
    has_run_out_of_steps = not on_newest.can_afford(0)
    if has_run_out_of_steps:
        return _Answers([(EVERY, answer)], frozenset(on_newest.probed))

    by_releases = []
    probed: set[str] = set()
    remaining = EVERY
    while remaining:
        release = max(remaining)
        for patch in _PATCHES:
            interpreter = Interpreter(release, patch)
            answer = _answer(interpreter, unit, check, is_mark=is_mark)
            by_releases.append((interpreter.alike, answer))
            probed |= interpreter.probed
            if not interpreter.reads_version:  # then the other patches give the same
                break
        remaining -= interpreter.alike
    return _Answers(by_releases, frozenset(probed))


@per_unit
def _answer_on_newest(
    unit: PyUnit, check: ast.expr, *, is_mark: bool
) -> tuple[bool | Unknown, Interpreter]:
    """Return what `_answer` gives on the newest release, with the interpreter as that left it."""
    interpreter = Interpreter(NEWEST, patch=0)
    return _answer(interpreter, unit, check, is_mark=is_mark), interpreter


def _answer(
    interpreter: Interpreter, unit: PyUnit, check: ast.expr, *, is_mark: bool
) -> bool | Unknown:
    """Return the truth of a test on the interpreter's release, or whether a mark skips there."""
    try:
        value = interpreter.evaluate(Frame(unit, {}), check)
        if not is_mark:
            return truth(value)
        marks = value if isinstance(value, list) else [value]
        conditions = [_skip_condition(interpreter, mark) for mark in marks]
    except (TooInvolvedError, RecursionError):
        return interpreter.unreadable
    if True in conditions:
        return True
    if unknowns := [condition for condition in conditions if isinstance(condition, Unknown)]:
        return blurred(unknowns)
    return False


def _skip_condition(interpreter: Interpreter, mark: Any) -> Any:
    """Return whether the value of one mark skips its test: True, False or an Unknown."""
    if isinstance(mark, ProjectFunction):
        if _only_parametrizes(mark):
            return False
        decorated_test = Unknown()
        mark = interpreter.call_function(mark, [decorated_test], {})
    if not isinstance(mark, Skip):
        return blurred([mark])
    if interpreter.probed or mark.is_unconditional:
        return mark.condition
    return blurred([mark.condition])  # it rests on a constant of the project, which a user may set


def _only_parametrizes(decorator: ProjectFunction) -> bool:
    """Tell whether a decorator skips no test, whatever it asks torch to choose the parameters."""
    unit = decorator.frame.unit
    returns = [node for node in ast.walk(decorator.node) if isinstance(node, ast.Return)]
    if not returns or re.search(rb"skip|xfail", unit.source(decorator.node)):
        return False
    return all(_RETURNS_PARAMETRIZE.match(unit.source(statement)) for statement in returns)

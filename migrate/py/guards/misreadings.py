"""Tests of the version of torch, or of a companion, that do not give what their author meant.

Such a test takes the version apart by hand, in a way that held while it had the form 1.x with one
digit. What was meant is worked out from the test's answers on all the releases: one that orders
versions must change its answer once, and one that names a release must be true only there.
"""

import ast
import re
from typing import NamedTuple

from migrate.core.version import TorchVersion
from migrate.py.model.reach.conditions import (
    guards_of_test,
    package_versioned_by,
    truth_by_release,
    value_on_newest,
)
from migrate.py.model.reach.control_flow import reach
from migrate.py.model.unit import PyUnit
from migrate.releases.companions.versions import version_beside
from migrate.releases.sets import IN_ORDER, NEWEST, Releases, since
from migrate.releases.simulation.values import is_known

Truths = dict[TorchVersion, bool]

_RELEASE = re.compile(r"(\d+)\.(\d+)")


class Misreading(NamedTuple):
    wrong: Releases  # where the test gives the opposite of what was meant
    relation: str  # what was meant: ">=", "<", "==" or "!="; empty if no one comparison says it
    release: TorchVersion  # what the version was to be compared with


def misreading_of(unit: PyUnit, test: ast.expr) -> Misreading | None:
    """Return how a comparison, a `startswith` or an `and` misreads the version, if it does."""
    if isinstance(test, ast.BoolOp) and not _may_forget_the_major(unit, test):
        return None  # asked first, as it spares running the test on every release
    every_truth = truth_by_release(unit, test)
    if not every_truth:
        return None
    deciding = _releases_that_it_decides_on(unit, test)
    truths = {release: truth for release, truth in every_truth.items() if release in deciding}
    match test:
        case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
            found = _misread_order(unit, test, truths)
        case _ if package_versioned_by(unit, test) != "torch":
            return None
        case ast.BoolOp(ast.And()):
            found = _forgotten_major(unit, test, truths)
        case ast.Compare(ops=[_]) | ast.Call():
            found = _misread_prefix(test, truths)
        case _:
            return None
    return found if found and found.wrong else None


def _releases_that_it_decides_on(unit: PyUnit, test: ast.expr) -> Releases:
    """Return the releases that get to a test, and on which no later operand overrules it."""
    releases = reach(unit, test).possible
    for parent, child in unit.ancestors(test):
        if isinstance(parent, ast.BoolOp) and isinstance(child, ast.expr):
            goes_on = isinstance(parent.op, ast.And)
            for later in parent.values[parent.values.index(child) + 1 :]:
                releases &= guards_of_test(unit, later, goes_on).reach.possible
        elif not isinstance(parent, ast.UnaryOp):
            break
    return releases


def _misread_order(unit: PyUnit, test: ast.Compare, truths: Truths) -> Misreading | None:
    """Return the misreading in the like of `float(version[:3]) >= 2.2` or `minor >= 8`."""
    (operator,) = test.ops
    is_true_above = isinstance(operator, ast.Gt | ast.GtE)
    named = _release_named_by(unit, test, test.comparators[0])
    if named is None:
        named = _release_named_by(unit, test, test.left)
        is_true_above = not is_true_above
    if named is None:
        return _misread_number(unit, truths)

    first = named
    is_strictly_above = is_true_above == isinstance(operator, ast.Gt | ast.Lt)
    # Under `> "1.6"`, whether 1.6.0 itself counts as above depends on how the version was cut.
    if is_strictly_above and truths.get(named) is not is_true_above:
        first = min(since(named) - {named}, default=TorchVersion(named.major, named.minor + 1))
    found = _against_threshold(truths, first, is_true_above=is_true_above)
    return found._replace(wrong=found.wrong - {named}) if _names_a_patch(unit, test) else found


def _names_a_patch(unit: PyUnit, test: ast.Compare) -> bool:
    """Tell whether a test draws its line inside a release, as `>= "1.6.3"` does."""
    sides = [_constant_text(unit, side) for side in (test.left, *test.comparators)]
    return any(re.match(r"\d+\.\d+\.[1-9]", side) for side in sides)


def _misread_number(unit: PyUnit, truths: Truths) -> Misreading | None:
    """Return the misreading of a test against a bare number. Its first change says what it meant.

    A project that starts at 2.0 means 2.8 by `minor >= 8`, so earlier major versions do not count.
    """
    releases = []
    for release in truths:
        if unit.context.target.predates(TorchVersion(release.major + 1, 0)) is not False:
            releases.append(release)
    for release in releases:
        if truths[release] != truths[releases[0]]:
            counted = {release: truths[release] for release in releases}
            return _against_threshold(counted, release, is_true_above=truths[release])
    return None


def _against_threshold(truths: Truths, first: TorchVersion, *, is_true_above: bool) -> Misreading:
    wrong = [
        release for release in truths if truths[release] != ((release >= first) == is_true_above)
    ]
    relation = ">=" if is_true_above else "<"
    return Misreading(frozenset(wrong), relation, first)


def _release_named_by(unit: PyUnit, test: ast.expr, node: ast.expr) -> TorchVersion | None:
    """Return the release that a constant such as "1.10", 1.10 or (1, 10) stands for, or None."""
    numbers = _RELEASE.match(_constant_text(unit, node))
    if numbers is None:
        return None
    package = package_versioned_by(unit, test) or "torch"
    for release in IN_ORDER:
        if version_of(package, release) == (int(numbers[1]), int(numbers[2])):
            return release
    return None


def version_of(package: str, release: TorchVersion) -> TorchVersion:
    """Return a release of torch, or the major and minor number of a companion that goes with it."""
    if package == "torch":
        return release
    return TorchVersion.parse(version_beside(package, release))


def _constant_text(unit: PyUnit, node: ast.expr) -> str:
    """Return a constant as a version is written. It is empty for what depends on the release."""
    value = value_on_newest(unit, node)
    if not is_known(value) or truth_by_release(unit, node):
        return ""
    if isinstance(value, tuple | list):
        return ".".join(str(part) for part in value)
    if isinstance(value, float) and isinstance(node, ast.Constant):
        return unit.source(node).decode()  # 1.10 is written so, though it equals 1.1
    return str(value)


def _may_forget_the_major(unit: PyUnit, test: ast.BoolOp) -> bool:
    """Tell whether a test is like `major == 1 and minor >= 8`, and nothing beside it covers 2.0."""
    return isinstance(test.op, ast.And) and len(test.values) == 2 and _stands_alone(unit, test)


def _forgotten_major(unit: PyUnit, test: ast.BoolOp, truths: Truths) -> Misreading | None:
    """Return the misreading in `major == 1 and minor >= 8`, or None if the test is unlike it."""
    true_on = [release for release in truths if truths[release]]
    if len(true_on) < 2:
        return None
    first = true_on[0]
    of_that_major = [release for release in IN_ORDER if release.major == first.major]
    runs_to_its_end = true_on == [release for release in of_that_major if release >= first]
    if not runs_to_its_end or first == of_that_major[0] or first.major == NEWEST.major:
        return None
    for operand in test.values:
        operand_truths = truth_by_release(unit, operand)
        if [release for release in operand_truths if operand_truths[release]] == of_that_major:
            return _against_threshold(truths, first, is_true_above=True)
    return None


def _stands_alone(unit: PyUnit, test: ast.expr) -> bool:
    """Tell whether a test decides by itself, with no `or` and no `elif` for other versions."""
    parent = unit.parent[test]
    if isinstance(parent, ast.UnaryOp):
        parent = unit.parent[parent]
    if isinstance(parent, ast.If):
        block, index = unit.place_of(parent)
        others = [*parent.orelse, *block[max(index - 1, 0) : index], *block[index + 1 : index + 2]]
        tests = [other.test for other in others if isinstance(other, ast.If)]
        return not any(truth_by_release(unit, other) for other in tests)
    return isinstance(parent, ast.IfExp | ast.Assert)


def _misread_prefix(test: ast.Compare | ast.Call, truths: Truths) -> Misreading | None:
    """Return the misreading in the like of `version.startswith("2.1")`, which 2.16 passes too."""
    named = []
    for node in ast.walk(test):
        if isinstance(node, ast.Constant) and _RELEASE.fullmatch(str(node.value)):
            named.append(TorchVersion.parse(str(node.value)))
    if not named:
        return None
    is_negated = isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.NotEq | ast.NotIn)
    wrong = set()
    for release, truth in truths.items():
        is_longer = release not in named and str(release).startswith(tuple(map(str, named)))
        if is_longer and truth != is_negated:
            wrong.add(release)
    relation = "!=" if is_negated else "=="
    if len(named) != 1:  # no one comparison says the same
        relation = ""
    return Misreading(frozenset(wrong), relation, named[0])

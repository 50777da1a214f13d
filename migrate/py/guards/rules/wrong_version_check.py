"""A check of torch's version that fails, or comes out wrong, on a supported release."""

import ast
import re
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.core.version import TorchVersion
from migrate.project.unit import per_unit
from migrate.py.editing.plans.invariant import PlannedTree
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.guards.misreadings import Misreading, misreading_of, version_of
from migrate.py.model.contributions import contributing_nodes
from migrate.py.model.graph.summary import Role
from migrate.py.model.observed import observed_failures
from migrate.py.model.reach.conditions import (
    package_versioned_by,
    stays_in_future,
    truth_by_release,
    value_on_newest,
)
from migrate.py.model.reach.control_flow import reach, runs_at_import
from migrate.py.model.reach.exceptions import catchers_around
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.tree import dotted, identifiers, last_name
from migrate.releases.reach import supported
from migrate.releases.sets import since
from migrate.releases.simulation.values import is_known

_VERSION = "torch.__version__"
_ABOUT_A_VERSION = re.compile(r"version|major|minor|(^|_)ver$", re.IGNORECASE)
_FIRST_WITH_A_SUFFIX = TorchVersion(1, 13)  # by then, PyPI's builds for Linux had one
_SUFFIX = "+cu128"


def find(unit: PyUnit) -> Iterator[Finding]:
    misread = {}
    for test in _tests_of_versions(unit):
        if any(ancestor in misread for ancestor in unit.around(test)):
            continue  # a test around it is reported
        if misreading := misreading_of(unit, test):
            misread[test] = misreading
    stopping = set()  # the misread tests that stop the program
    for statement in _refusals_of_the_newest(unit):
        if causes := misread.keys() & set(contributing_nodes(unit, [statement.test])):
            stopping.update(causes)
        else:
            yield from _refusal_finding(unit, statement)
    for test, misreading in misread.items():
        yield from _misreading_finding(unit, test, misreading, stops=test in stopping)
    yield from _failing_conversions(unit)


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the fixes of `find` change the tree."""
    return PlannedTree(unit, find(unit))


@per_unit
def _mentions_of_versions(unit: PyUnit) -> list[ast.expr]:
    """Return the names that may hold a version, by their spelling or by what they are assigned."""
    pending: list[ast.expr] = []
    for variable in unit.names.read_variables:
        if _ABOUT_A_VERSION.search(variable):
            pending.extend(unit.names.loads(variable))
    for name, attributes in unit.attributes.items():
        if _ABOUT_A_VERSION.search(name):
            pending.extend(attributes)
    mentions = dict.fromkeys(pending)
    while pending:
        statement = unit.statement_of(pending.pop())
        if not isinstance(statement, ast.Assign) or not _reads_the_version(unit, statement):
            continue
        for variable in identifiers(statement.targets[0]):
            loads = [load for load in unit.names.loads(variable) if load not in mentions]
            mentions.update(dict.fromkeys(loads))
            pending.extend(loads)
    return list(mentions)


def _reads_the_version(unit: PyUnit, assignment: ast.Assign) -> bool:
    """Tell whether what is assigned is worked out from torch's version, and is no mere flag."""
    value = assignment.value
    return not isinstance(value, ast.Compare) and bool(truth_by_release(unit, value))


def _expressions_around_versions(unit: PyUnit) -> list[ast.expr]:
    """Return each expression that holds a mention of a version, outer before inner."""
    found: dict[ast.expr, None] = {}
    for mention in _mentions_of_versions(unit):
        around = []
        for ancestor in unit.around(mention):
            if isinstance(ancestor, ast.stmt) or ancestor in found:
                break
            if isinstance(ancestor, ast.expr):
                around.append(ancestor)
        found.update(dict.fromkeys(reversed(around)))
    return list(found)


def _tests_of_versions(unit: PyUnit) -> Iterator[ast.expr]:
    for node in _expressions_around_versions(unit):
        is_a_prefix_test = isinstance(node, ast.Call) and last_name(node.func) == "startswith"
        if is_a_prefix_test or isinstance(node, ast.Compare | ast.BoolOp):
            yield node


def _misreading_finding(
    unit: PyUnit, test: ast.expr, misreading: Misreading, *, stops: bool
) -> Iterator[Finding]:
    """Yield a finding for a test that is wrong on a supported release.

    `stops` says that the wrong answer ends the program, which makes it an error.
    """
    target = unit.context.target
    wrong = misreading.wrong & supported(target)
    if not wrong:
        return
    is_wrong_today = max(supported(target)) in wrong
    if target.in_use and target.in_use.version in wrong:
        is_wrong_today = True
    if not is_wrong_today and not target.floor:
        return
    if not is_wrong_today and not stops and unit.context.is_a_repair:
        return
    level = Level.ERROR if stops else Level.WARNING
    truth = str(truth_by_release(unit, test)[max(wrong)]).lower()
    package = package_versioned_by(unit, test) or "torch"
    version = f"{package}.__version__"
    misreading = misreading._replace(release=version_of(package, misreading.release))
    message = (
        f"this misreads {package}'s version, and is {truth} on {version_of(package, max(wrong))}"
    )
    if not misreading.relation:
        message += "; compare the major and the minor number, and not the start of the text"
        yield finding_with(unit, test, message, None, level, "check")
        return
    message += f"; write {_meant_test(misreading, package, version)}"
    plan = Plan(unit)
    meant = _meant_test(misreading, package, _spelling(unit, plan, test, version))
    plan.replace(test, _bracketed(unit, test, meant))
    condition = "the check was meant to compare versions, and the other branch works"
    yield finding_with(unit, test, message, plan.finish(condition), level, "check")


def _meant_test(misreading: Misreading, package: str, version: str) -> str:
    """Return the test that was meant, in a form that is right on every release."""
    relation = misreading.relation
    major, minor = misreading.release
    if relation == "==":
        return f'{version}.startswith("{major}.{minor}.")'
    if relation == "!=":
        return f'not {version}.startswith("{major}.{minor}.")'
    # A companion's version compares as text, and so did torch's before 1.10: "1.9" > "1.10".
    if package != "torch" or (major == 1 and minor >= 10):
        return f'tuple(map(int, {version}.split(".")[:2])) {relation} ({major}, {minor})'
    return f'{version} {relation} "{major}.{minor}"'


def _bracketed(unit: PyUnit, test: ast.expr, code: str) -> str:
    """Return `code` in brackets if it is a `not` that would bind too little in `test`'s place."""
    is_an_operand = isinstance(unit.parent[test], ast.BinOp | ast.Compare | ast.Attribute)
    return f"({code})" if is_an_operand and code.startswith("not ") else code


def _spelling(unit: PyUnit, plan: Plan, test: ast.expr, version: str) -> str:
    """Return how to write the dotted name `version` in the place of `test`."""
    for node in ast.walk(test):
        if isinstance(node, ast.Name | ast.Attribute) and resolved_name(unit, node) == version:
            return dotted(node)
    return plan.spell(version, test)


def _refusals_of_the_newest(unit: PyUnit) -> Iterator[ast.Assert | ast.If]:
    """Yield each `assert`, and each `if` that raises, which the newest torch does not get past."""
    newest = max(supported(unit.context.target))
    statements = {unit.statement_of(mention) for mention in _mentions_of_versions(unit)}
    for statement in sorted(statements, key=unit.span):
        if isinstance(statement, ast.Assert):
            passing = True
        elif isinstance(statement, ast.If) and _ends_the_program(statement.body[-1]):
            passing = False
        else:
            continue
        is_refused = truth_by_release(unit, statement.test).get(newest) is (not passing)
        is_caught = any(catchers_around(unit, statement))
        if is_refused and not is_caught and newest in reach(unit, statement).certain:
            yield statement


def _ends_the_program(statement: ast.stmt) -> bool:
    match statement:
        case ast.Raise(exception) if exception:
            return not any("skip" in name.lower() for name in identifiers(exception))
        case ast.Expr(ast.Call(callee)):
            return dotted(callee) in ("exit", "quit", "sys.exit")
    return False


def _refusal_finding(unit: PyUnit, statement: ast.Assert | ast.If) -> Iterator[Finding]:
    """Yield a finding for a check that keeps the newest torch out, unless it wants a newer one."""
    test = statement.test
    newest = max(supported(unit.context.target))
    truths = truth_by_release(unit, test)
    stays_refused = all(truths.get(release) is truths[newest] for release in since(newest))
    if not stays_refused or not stays_in_future(unit, test, truths[newest]):
        return
    if observed_failures(unit, statement) or observed_failures(unit, test):
        level = Level.ERROR
    elif runs_at_import(unit, statement) and _is_only_imported_by_older(unit, newest):
        return
    elif unit.parent[statement] is unit.root:
        level = Level.ERROR
    elif isinstance(statement, ast.Assert) or runs_at_import(unit, statement):
        level = Level.WARNING
    else:
        return  # a function may well refuse one feature on a new torch
    plan = Plan(unit)
    is_an_elif = unit.source(statement).startswith(b"elif")
    if isinstance(statement, ast.If) and (statement.orelse or is_an_elif):
        plan.refuse(Refusal("the check has other branches"))
    else:
        plan.remove(statement)
    message = (
        f"this check of the version stops the program on torch {newest}; "
        "delete it, or declare that upper bound in the requirements"
    )
    fix = plan.finish("the code works on the releases that the check kept out")
    yield finding_with(unit, test, message, fix, level, "check")


def _is_only_imported_by_older(unit: PyUnit, newest: TorchVersion) -> bool:
    """Tell whether the project imports this module, and keeps `newest` from each such import."""
    word = unit.context.module_name.rpartition(".")[2]
    paths = {user.path for user in unit.modules.users() if user.role is Role.IMPORT}
    imports = []
    for path in sorted(paths):
        other = unit.modules.parsed(path)
        if other is None:
            return False
        for alias in other.nodes(ast.alias):
            if word in other.names.loaded(alias).split("."):
                imports.append(newest in reach(other, alias).possible)
    return bool(imports) and not any(imports)


def _failing_conversions(unit: PyUnit) -> Iterator[Finding]:
    """Yield an error for each conversion to numbers that a suffix such as +cu128 makes raise."""
    failing = [node for node in _expressions_around_versions(unit) if _raises_on_suffix(unit, node)]
    for node in failing:
        sources = set(contributing_nodes(unit, [node])) - {node}
        if not sources.isdisjoint(failing):  # that one raises first
            continue
        level = level_of(unit, node, _VERSION, since(_FIRST_WITH_A_SUFFIX), "ValueError")
        if level is not None:
            message = (
                f"this raises on a version with a suffix, such as {_SUFFIX}, which most builds "
                f'have; start from {_VERSION}.split("+")[0]'
            )
            yield finding_with(unit, node, message, _without_suffix(unit, node), level, "check")


def _raises_on_suffix(unit: PyUnit, node: ast.expr) -> bool:
    if not _converts_to_numbers(node) or not is_known(value_on_newest(unit, node)):
        return False
    return not is_known(value_on_newest(unit, node, _SUFFIX))


def _converts_to_numbers(node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Name("int" | "float")) | ast.Call(ast.Name("map"), [ast.Name("int"), _]):
            return True
        case ast.ListComp(element) | ast.GeneratorExp(element):
            return _converts_to_numbers(element)
    return False


def _without_suffix(unit: PyUnit, conversion: ast.expr) -> Fix | Refusal:
    """Cut a suffix such as `+cpu` from the version that goes into a conversion to numbers."""
    sources = []
    for node in contributing_nodes(unit, [conversion]):
        if isinstance(node, ast.Attribute) and resolved_name(unit, node) == _VERSION:
            sources.append(node)
    if len(sources) != 1:
        return Refusal("the version is read elsewhere")
    (version,) = sources
    plan = Plan(unit)
    plan.replace(version, '{version}.split("+")[0]', version=version)
    if unit.is_within(version, conversion):
        return plan.finish()
    return plan.finish("nothing else needs the suffix of this copy of the version")

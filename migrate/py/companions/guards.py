"""Whether a use of a companion is reached on the releases where it fails or warns."""

import ast
import re

from migrate.core.finding import Level
from migrate.py.model.reach.conditions import package_versioned_by
from migrate.py.model.reach.control_flow import enclosing_tests, never_runs
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import identifiers
from migrate.releases.sets import Releases

# Such as TORCHVISION_VERSION, _TORCHAUDIO_GREATER_EQUAL_0_10 or tv_ver.
_ABOUT_ITS_VERSION = re.compile(
    r"(vision|audio|\btv)\w*?(_ver|major|minor|greater|less|_[gl][et]q?(?![a-z])|\d)", re.IGNORECASE
)


def level_of_use(
    unit: PyUnit, node: ast.expr | ast.alias, package: str, lacking: Releases, failure: str = ""
) -> Level | None:
    """Return the level of a use that raises on the torch releases `lacking`, or None if it is fine.

    `failure` is the exception; by default, that of a missing name.
    """
    places = [node, *unit.names.imports_under(node)] if isinstance(node, ast.expr) else [node]
    if never_runs(unit, node) or any(_is_a_fallback(unit, place, package) for place in places):
        return None
    # A flag such as HAS_TORCHVISION says nothing of the release, so it gets no name to match.
    return level_of(unit, node, "", lacking, failure)


def _is_a_fallback(unit: PyUnit, node: ast.AST, package: str) -> bool:
    """Tell whether a guard that cannot be evaluated seems to keep `node` for other releases."""
    for test, _ in enclosing_tests(unit, node):
        if any(_is_an_unread_check(unit, operand, package) for operand in _operands_of(test)):
            return True
    for parent, child in unit.ancestors(node):
        if isinstance(parent, ast.Try) and isinstance(child, ast.ExceptHandler):
            return any(_uses(unit, statement, package) for statement in parent.body)
    return False


def _is_an_unread_check(unit: PyUnit, test: ast.expr, package: str) -> bool:
    if package_versioned_by(unit, test):
        return False
    if any(_ABOUT_ITS_VERSION.search(name) for name in identifiers(test)):
        return True
    text = unit.source(test)
    is_a_probe = b"hasattr" in text or b"version" in text.lower()
    return is_a_probe and (package.encode() in text or _uses(unit, test, package))


def _operands_of(test: ast.expr) -> list[ast.expr]:
    return test.values if isinstance(test, ast.BoolOp) else [test]


def _uses(unit: PyUnit, tree: ast.AST, package: str) -> bool:
    """Tell whether some code imports from the package, or reads a variable that came from it."""
    for node in ast.walk(tree):
        name = (
            unit.names.loaded(node) if isinstance(node, ast.alias) else unit.names.qualified(node)
        )
        if name and name.partition(".")[0] == package:
            return True
    return False

"""What the guards around a use of torch mean for it: its level, and whether it may be renamed.

A "guard" is whatever keeps some torch releases from a line, such as a check of the version.
Throughout, `name` is the dotted name that is used. It raises the exception named `failure` on the
releases `lacking`. Without a `failure`, that is the one for a missing name.
"""

import ast

from migrate.core.finding import Level, Refusal
from migrate.core.version import Target, TorchVersion
from migrate.py.model.prerequisites import failure_of
from migrate.py.model.reach.conditions import UNREACHABLE, Guards
from migrate.py.model.reach.control_flow import guards_on_way_to, runs_at_import
from migrate.py.model.reach.exceptions import catchers_around, is_caught
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import is_under
from migrate.releases.reach import Reach, supported
from migrate.releases.replacements import presence
from migrate.releases.sets import Releases
from migrate.releases.simulation.values import SIGNATURE, topics_of

GUARDED = Refusal("a check of the installed torch guards this")
FALLBACK = Refusal(f"{GUARDED} fallback for an older one")


def level_of(
    unit: PyUnit,
    node: ast.AST,
    name: str,
    lacking: Releases,
    failure: str = "",
    target: Target | None = None,
) -> Level | None:
    """Return the level at which to report a failing use, or None if it is not worth reporting.

    `target` is the range of releases to judge by, which by default is the project's.
    """
    target = target or unit.context.target
    releases = supported(target)
    if lacking.isdisjoint(releases):
        return None
    if not target.floor and max(releases) not in lacking:
        return None  # the project does not claim to work on the older ones
    guards = guards_of_use(unit, node, name, lacking, failure)
    level = guards.reach.level(lacking, target, runs_at_import(unit, node))
    if level is Level.NOTE and guards.checked & {name, SIGNATURE, *topics_of(name)}:
        return None  # a guard checks for this very name, so the author knows
    return level


def guards_of_use(
    unit: PyUnit, node: ast.AST, name: str, lacking: Releases, failure: str = ""
) -> Guards:
    """Return the releases that reach a use with nothing to catch its failure."""
    if is_caught(unit, node, name, failure or failure_of(node)):
        return UNREACHABLE
    # A test of any function's parameters may be one of whether this call's keyword is taken.
    about_keywords = frozenset({SIGNATURE}) if failure == "TypeError" else frozenset()
    guards = guards_on_way_to(unit, node, name, about_keywords)

    # A name that an import gave is used only where that import ran.
    imports = unit.names.imports_under(node) if isinstance(node, ast.expr) else []
    if len(imports) != 1 or imports[0].name == "torch":
        return guards
    (alias,) = imports
    is_import_caught = any(catcher.stops("ImportError") for catcher in catchers_around(unit, alias))
    if is_import_caught and presence(unit.names.loaded(alias)).absent >= lacking:
        return UNREACHABLE
    return guards.then(guards_on_way_to(unit, alias, name))


def oldest_torch_for_rename(
    unit: PyUnit, node: ast.AST, old: str, new: str, first: TorchVersion
) -> TorchVersion | Refusal:
    """Return the oldest torch that a project may support if the name `old` becomes `new` here.

    `new` came in the release `first`. A fallback for older releases is refused, and so is a use
    that the code expects some torch to lack.
    """
    guards = guards_on_way_to(unit, node, new)
    reaching = guards.reach
    if guards == UNREACHABLE:  # it is dead code, but not for torch's sake
        reaching = Reach()
    if reaching.is_fallback(first, unit.context.target) or _is_default_for(unit, node, new):
        return FALLBACK
    checks_only_old = any(
        is_under(old, name) and not is_under(new, name) for name in guards.checked
    )
    if checks_only_old or _is_tried(unit, node):
        return GUARDED
    return reaching.floor_for(first)


def _is_default_for(unit: PyUnit, node: ast.AST, name: str) -> bool:
    """Tell whether `node` is in the default of a `getattr` that gets the dotted name `name`."""
    for parent, child in unit.ancestors(node):
        is_third_argument = isinstance(parent, ast.Call) and child in parent.args[2:]
        if is_third_argument and name in unit.names.meanings(parent):
            return True
    return False


def _is_tried(unit: PyUnit, node: ast.AST) -> bool:
    """Tell whether a `try` around a use seems to be there in case torch lacks the name."""
    failure = failure_of(node)
    for catcher in catchers_around(unit, node):
        if catcher.is_expected:
            continue
        if catcher.names_it(failure) or (catcher.is_brief and catcher.stops(failure)):
            return True
    return False

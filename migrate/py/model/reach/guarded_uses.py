"""What the guards around a use of torch mean for it."""

import ast

from migrate.core.finding import Level, Refusal
from migrate.core.version import Target, TorchVersion
from migrate.py.model.needs import failure_of
from migrate.py.model.reach import exceptions
from migrate.py.model.reach.conditions import UNREACHABLE, Guards
from migrate.py.model.reach.control_flow import guards_on_way_to, runs_at_import
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import is_under
from migrate.releases.reach import Reach, supported
from migrate.releases.sets import Releases
from migrate.releases.simulation.values import topics_of
from migrate.releases.twins import presence

GUARDED = Refusal("a check of the installed torch guards this")
FALLBACK = Refusal(f"{GUARDED} fallback for an older one")


def level_of(
    unit: PyUnit,
    node: ast.expr | ast.alias,
    name: str,
    lacking: Releases,
    failure: str = "",
    target: Target | None = None,
) -> Level | None:
    """The level of a use of `name`, which raises `failure` on the releases `lacking`."""
    target = target or unit.context.target
    if not lacking & supported(target) or (
        not target.floor and max(supported(target)) not in lacking
    ):
        return None
    passage = guards_of_use(unit, node, name, lacking, failure)
    level = passage.reach.level(lacking, target, runs_at_import(unit, node))
    is_flagged = level is Level.NOTE and passage.checked & {name, *topics_of(name)}
    return None if is_flagged else level


def guards_of_use(
    unit: PyUnit, node: ast.expr | ast.alias, name: str, lacking: Releases, failure: str = ""
) -> Guards:
    """The releases that reach a use with nothing to catch its failure."""
    if exceptions.is_caught(unit, node, name, failure or failure_of(node)):
        return UNREACHABLE
    passage = guards_on_way_to(unit, node, name)
    # A name that an import gave is used only where that import ran.
    imports = unit.names.imports_under(node) if isinstance(node, ast.expr) else []
    for alias in imports if len(imports) == 1 and imports[0].name != "torch" else ():
        is_caught = any(
            catch.stops("ImportError") for catch in exceptions.catchers_around(unit, alias)
        )
        if is_caught and presence(unit.names.loaded(alias)).absent >= lacking:
            return UNREACHABLE
        passage = passage.then(guards_on_way_to(unit, alias, name))
    return passage


def oldest_torch_for_rename(
    unit: PyUnit, node: ast.AST, old: str, new: str, first: TorchVersion
) -> TorchVersion | Refusal:
    """The floor that lets the name `old` become `new` here, which came in the release `first`.

    A fallback is refused, and so is a use that the code expects some torch to lack.
    """
    passage = guards_on_way_to(unit, node, new)
    reaching = (
        Reach() if passage == UNREACHABLE else passage.reach
    )  # dead, but not for torch's sake
    if reaching.is_fallback(first, unit.context.target) or _is_a_default(unit, node, new):
        return FALLBACK
    failure = failure_of(node)
    is_tried = any(
        catch.names_it(failure) or (catch.is_brief and catch.stops(failure))
        for catch in exceptions.catchers_around(unit, node)
        if not catch.is_expected
    )
    is_probed = any(is_under(old, name) and not is_under(new, name) for name in passage.checked)
    return GUARDED if is_tried or is_probed else reaching.floor_for(first)


def _is_a_default(unit: PyUnit, node: ast.AST, name: str) -> bool:
    return any(
        isinstance(parent, ast.Call)
        and child in parent.args[2:]
        and name in unit.names.meanings(parent)
        for parent, child in unit.ancestors(node)
    )

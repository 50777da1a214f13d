"""A name or a keyword that torchvision or torchaudio has removed."""

import ast
import json
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.py.companions.guards import level_of_use
from migrate.py.editing.calls import Argument, arguments_of, quoted
from migrate.py.editing.imports.edits import remove_names
from migrate.py.editing.plans.invariant import PlannedTree
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.editing.renaming.evidence import doubt_about_class_tests
from migrate.py.model.exports import is_read_anywhere
from migrate.py.model.graph.summary import Role
from migrate.py.model.reach.control_flow import reach
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import Use, uses_of
from migrate.py.syntax.dotted import prefixes
from migrate.py.syntax.tree import Import
from migrate.releases.companions.changes import Removal, addresses, removal_of, removed_keyword
from migrate.releases.companions.versions import COMPANIONS

_MAY_BE_COPIED = "nothing changes torchvision's table or this copy, and its last addresses will do"
_TRANSFORMS = "torchvision.transforms"
# Each of these gives an image of the kind that it gets.
_KEEPING_THE_KIND = frozenset({
    "CenterCrop", "ColorJitter", "Grayscale", "Pad", "RandomCrop", "RandomHorizontalFlip",
    "RandomResizedCrop", "RandomRotation", "RandomSizedCrop", "RandomVerticalFlip", "Resize",
    "Scale",
})  # fmt: skip


def find(unit: PyUnit) -> Iterator[Finding]:
    for package in COMPANIONS:
        if unit.modules.is_of_the_project(package):  # a copy of it, or its own sources
            continue
        for use in uses_of(unit, package):
            if removal := removal_of(use.name):
                yield from _of_name(unit, use, removal)
            elif call := unit.call_of(use.node):
                yield from _of_keywords(unit, use, call)


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the fixes of `find` change the tree."""
    return PlannedTree(unit, find(unit))


def _of_name(unit: PyUnit, use: Use, removal: Removal) -> Iterator[Finding]:
    """Yield a finding for a use of a removed name, unless it is guarded or supplied."""
    if removal_of(use.start):  # the import has failed already
        return
    node = use.spelling(removal.name) or use.node
    is_assigned = isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load)
    level = level_of_use(unit, node, removal.package, removal.lacking)
    if level is None or is_assigned or _is_supplied(unit, removal.name):
        return
    message = _gone(removal.name, removal)
    if removal.advice:
        message += f"; {removal.advice}"
    elif removal.new:
        message += f"; use {removal.new}"
    if level is not Level.ERROR:  # a guard that cannot be read may be there for it
        yield finding_with(unit, node, message, None, level, "use")
    elif isinstance(node, ast.alias):
        yield finding_with(unit, node, message, _fix_import(unit, node, removal), level, "import")
    else:
        yield finding_with(unit, node, message, _fix_chain(unit, node, removal), level, "use")


def _is_supplied(unit: PyUnit, name: str) -> bool:
    """Tell whether the project puts the name in place itself, as many do in `sys.modules`."""
    for prefix in prefixes(name):
        if not removal_of(prefix):
            continue
        for sighting in unit.modules.replacements(prefix):
            is_for_a_test = sighting.path != unit.context.path and unit.modules.is_a_test(
                sighting.path
            )
            if sighting.role is Role.STORE and not is_for_a_test:
                return True
    return False


def _gone(shown: str, removal: Removal) -> str:
    message = f"{shown} is gone in {removal.package} {removal.removed}"
    return f"{message}, which goes with torch {min(removal.lacking)}"


def _finish(unit: PyUnit, plan: Plan, node: ast.AST, removal: Removal) -> Fix | Refusal:
    """Return the plan's fix. If the new name is another object, a test of classes is a doubt."""
    condition = removal.condition
    if removal.resizes and _gets_only_pil_images(unit, node):
        condition = None
    is_only_moved = removal.name.rpartition(".")[2] == removal.new.rpartition(".")[2]
    if removal.new and not (is_only_moved and removal.new.startswith(removal.package)):
        condition = condition or doubt_about_class_tests(unit, removal.name, removal.new)
    return plan.finish(condition, reach(unit, node).floor_for(removal.oldest_torch_for_new))


def _gets_only_pil_images(unit: PyUnit, transform: ast.AST) -> bool:
    """Tell whether a Compose hands a transform's result to ToTensor, which takes no tensor."""
    step = unit.parent[transform]
    steps = unit.parent[step]
    if not isinstance(step, ast.Call) or not isinstance(steps, ast.List):
        return False
    if _transform_made_by(unit, unit.parent[steps]) != "Compose":
        return False
    for later in steps.elts[steps.elts.index(step) :]:
        name = _transform_made_by(unit, later)
        if name not in _KEEPING_THE_KIND:
            return name == "ToTensor"
    return False


def _transform_made_by(unit: PyUnit, node: ast.AST) -> str:
    """Return the "Pad" of `transforms.Pad(4)`, or "" if `node` is no such call."""
    if not isinstance(node, ast.Call):
        return ""
    module, _, name = (unit.names.qualified(node.func) or "").rpartition(".")
    return name if module == _TRANSFORMS else ""


def _fix_import(unit: PyUnit, alias: ast.alias, removal: Removal) -> Fix | Refusal | None:
    """Import the new name, drop an unused import, or write out a removed table of addresses.

    Return None if none of these applies.
    """
    statement = unit.parent[alias]
    assert isinstance(statement, Import)
    is_plain = isinstance(statement, ast.Import) and not alias.asname
    if is_plain or alias.name == "*":
        return None
    plan = Plan(unit)
    name = unit.names.imported(alias)
    if removal.new:
        plan.import_instead(alias, removal.new + name.removeprefix(removal.name))
        return _finish(unit, plan, alias, removal)
    if not is_read_anywhere(unit, alias):
        plan.change_imports(remove_names(unit, statement, [alias]))
        return plan.finish()
    if table := addresses(name):
        rows = "".join(
            f"\t{json.dumps(model)}: {json.dumps(url)},\n" for model, url in table.items()
        )
        plan.define_instead(alias, quoted(unit, f"{bound_name(alias)} = {{\n{rows}}}"))
        return plan.finish(_MAY_BE_COPIED)
    return None


def _fix_chain(unit: PyUnit, chain: ast.expr, removal: Removal) -> Fix | Refusal | None:
    """Write the new name for a dotted one, or delete a needless call. None if neither applies."""
    plan = Plan(unit)
    call = unit.call_of(chain)
    if removal.new:
        plan.replace(chain, plan.spell(removal.new, chain))
    elif removal.is_deleted and call and isinstance(unit.parent[call], ast.Expr):
        plan.remove(unit.statement_of(call))
    else:
        return None
    return _finish(unit, plan, chain, removal)


def _of_keywords(unit: PyUnit, use: Use, call: ast.Call) -> Iterator[Finding]:
    """Yield a finding for each keyword of a call that its function no longer takes."""
    removals = {}
    for keyword in call.keywords:
        if keyword.arg is None:
            continue
        if removal := removed_keyword(use.name, keyword.arg):
            removals[keyword.arg] = removal
    for keyword in call.keywords:
        removal = removals.get(keyword.arg or "")
        if removal is None:
            continue
        level = level_of_use(unit, call, removal.package, removal.lacking, "TypeError")
        if level is None:
            continue
        message = _gone(f"{use.name}({keyword.arg}=)", removal)
        if removal.new:
            message += f"; write {removal.new}="
        fix = None
        if removal.new and level is Level.ERROR:
            # One fix renames them all, so it has all their conditions.
            conditions = [other.condition for other in removals.values() if other.condition]
            whole = removal._replace(condition=" and ".join(conditions) or None)
            fix = _finish(unit, _with_new_keywords(unit, call, removals), call, whole)
        yield finding_with(unit, keyword, message, fix, level, "argument")


def _with_new_keywords(unit: PyUnit, call: ast.Call, removals: dict[str, Removal]) -> Plan:
    """Plan to rename all of a call's removed keywords at once."""
    plan = Plan(unit)
    passed = {keyword.arg for keyword in call.keywords}
    arguments = []
    for value, keyword in arguments_of(call):
        if keyword in removals and removals[keyword].new:
            keyword = removals[keyword].new
            if keyword in passed:
                plan.refuse(Refusal(f"the call passes {keyword}= too"))
        arguments.append(Argument(value, keyword))
    plan.pass_arguments(call, arguments)
    return plan

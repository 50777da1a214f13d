"""Fitting a recipe's result to the code around the call, where the old result was a tuple.

A recipe may return `(solution, factors)`. In place of `torch.solve(b, a)[0]` only the first is
written, and in place of `x, _ = torch.solve(b, a)` the statement `x = solution`.
"""

import ast

from migrate.core.finding import Refusal
from migrate.py.editing.recipes.new_code import Rewrite
from migrate.py.model.flow import readers_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import reaching_bindings
from migrate.releases.recipes import Recipe


def fit_result(unit: PyUnit, recipe: Recipe, call: ast.expr, result: ast.expr) -> Rewrite | Refusal:
    """Return the part of a recipe's `result` that the code around `call` reads."""
    if not isinstance(result, ast.Tuple):
        return Rewrite(call, result)
    items = result.elts
    parent = unit.parent[call]
    position = _position_read(recipe, parent, call, len(items))
    if position is not None and isinstance(parent, ast.expr):
        return _no_equal(recipe, items, [position]) or Rewrite(parent, items[position])
    match parent:
        case ast.Assign([ast.Tuple(targets) | ast.List(targets) as whole]) if _pairs_up(
            targets, items
        ):
            return _fit_to_targets(unit, recipe, call, items, whole)
        case ast.Expr():
            return Rewrite(call, items[0])
    if refusal := _no_equal(recipe, items, list(range(len(items)))):
        return refusal
    # What is left is to pass on a plain tuple, which has no named fields.
    if not recipe.fields or _is_only_indexed(unit, call):
        return Rewrite(call, result)
    if any(_may_read_field(unit, name) for name in recipe.fields):
        return Refusal("a field of its result may be read by name, and a plain tuple has none")
    return Rewrite(call, result).assuming(f"nothing reads `.{recipe.fields[0]}` of the result")


def _position_read(recipe: Recipe, parent: ast.AST, call: ast.expr, length: int) -> int | None:
    """Return which item `call[1]` or `call.field` reads, or None if `parent` is neither."""
    match parent:
        case ast.Attribute(attr=name, ctx=ast.Load()) if name in recipe.fields:
            return recipe.fields.index(name)
        case ast.Subscript(value, key, ast.Load()) if value is call:
            for position in range(length):
                if ast.unparse(key) in (str(position), str(position - length)):
                    return position
    return None


def _pairs_up(targets: list[ast.expr], items: list[ast.expr]) -> bool:
    has_star = any(isinstance(target, ast.Starred) for target in targets)
    return len(targets) == len(items) and not has_star


def _fit_to_targets(
    unit: PyUnit, recipe: Recipe, call: ast.expr, items: list[ast.expr], whole: ast.Tuple | ast.List
) -> Rewrite | Refusal:
    """Keep the targets of an unpacking assignment that something reads, and their items."""
    kept = [position for position, target in enumerate(whole.elts) if _is_read(unit, target)] or [0]
    if refusal := _no_equal(recipe, items, kept):
        return refusal
    new = items[kept[0]]
    if len(kept) > 1:
        new = ast.Tuple([items[position] for position in kept], ast.Load())
    if len(kept) == len(items):
        return Rewrite(call, new)
    return Rewrite(call, new, old_targets=whole, kept_targets=tuple(whole.elts[i] for i in kept))


def _is_read(unit: PyUnit, target: ast.expr) -> bool:
    """Tell whether any code may see the value that an assignment gives to `target`."""
    if not isinstance(target, ast.Name) or unit.names.loads("locals"):
        return True
    readers = readers_of(unit, target)
    # A notebook's variables are there to be looked at, unless their name says otherwise.
    is_on_show = unit.is_notebook and unit.names.scope_of(target) is unit.root
    if (not readers.is_all or is_on_show) and target.id != "_":
        return True
    for binding in unit.names.bindings(target.id, target):
        if isinstance(unit.parent[binding], ast.AugAssign):
            return True
    loads = unit.names.loads_of(target.id, target)
    return any(target in reaching_bindings(unit, load) for load in loads)


def _may_read_field(unit: PyUnit, name: str) -> bool:
    """Tell whether the file reads an attribute of that name from anything but a call."""
    return any(
        not isinstance(attribute.value, ast.Call) for attribute in unit.attributes_named(name)
    )


def _is_only_indexed(unit: PyUnit, call: ast.expr) -> bool:
    """Tell whether the call's result goes to a variable that is only indexed or unpacked."""
    assignment = unit.parent[call]
    if not isinstance(assignment, ast.Assign) or len(assignment.targets) > 1:
        return False
    readers = readers_of(unit, assignment.targets[0])
    for reader in readers.nodes:
        match unit.parent[reader]:
            case ast.Subscript() | ast.Assign([ast.Tuple()]):
                pass
            case _:
                return False
    return readers.is_all


def _no_equal(recipe: Recipe, items: list[ast.expr], read: list[int]) -> Refusal | None:
    """Return a refusal if the recipe has `...` for one of the items that are read."""
    for position in read:
        item = items[position]
        if isinstance(item, ast.Constant) and item.value is ...:
            name = recipe.fields[position] if recipe.fields else f"item {position}"
            return Refusal(f"the {name} of its result is used, and has no equal")
    return None

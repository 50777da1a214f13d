"""Putting a recipe's new code in the place of a call.

Each argument must still run once, and in the old order wherever that can show.
"""

import ast
from collections import Counter
from dataclasses import replace
from itertools import combinations

from migrate.core.finding import Fix, Refusal
from migrate.py.editing.recipes.expanding import Expansion, expand
from migrate.py.editing.recipes.new_code import Rewrite, code, fresh_nodes, own_parts
from migrate.py.editing.recipes.results import fit_result
from migrate.py.editing.recipes.writing import fix_for, text_for
from migrate.py.model.effects import can_swap, has_no_effect
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.releases.recipes import Recipe

_ANY_ORDER = "the order in which the arguments run does not matter"
_ONLY_THE_FIRST = "only the first item of the result has to be as it was"
_NOT_CALLED = Refusal("it is not called on the spot, and its callers may rely on the old signature")
_LONGEST_ADVICE = 160  # characters of code


def inlined(
    unit: PyUnit, recipe: Recipe, callee: ast.expr, receiver: ast.expr | None = None
) -> Rewrite | Refusal:
    """Return the new code for the call of `callee`, or why the recipe cannot apply to it.

    `receiver` is the `x` of a method call `x.f(...)`.
    """
    call = unit.call_of(callee)
    expansion = _expansion(unit, recipe, callee, receiver)
    if isinstance(expansion, Refusal):
        return expansion
    rewrite = fit_result(unit, recipe, call or callee, expansion.result)
    if isinstance(rewrite, Refusal):
        return rewrite
    result = expansion.result
    reads_more = isinstance(result, ast.Tuple) and rewrite.new is not result.elts[0]
    if reads_more and not expansion.conditions:
        rewrite = rewrite.assuming(_ONLY_THE_FIRST)
    if recipe.contiguous:
        rewrite = rewrite._replace(new=code("result.contiguous()", result=rewrite.new))
    rewrite = rewrite._replace(call=call).assuming(*expansion.conditions)
    arguments = [receiver] if receiver else []
    if call:
        arguments += [*call.args, *(keyword.value for keyword in call.keywords)]
    return checked(unit, rewrite, arguments)


def checked(unit: PyUnit, rewrite: Rewrite, arguments: list[ast.expr]) -> Rewrite | Refusal:
    """Return the rewrite, if it runs each of the old `arguments` as the old code did.

    It gains a condition if two of them change their order.
    """
    parts = [part for part in own_parts(unit, rewrite.new) if part in arguments]
    counts = Counter(parts)
    for node in fresh_nodes(unit, rewrite.new):
        if isinstance(node, ast.IfExp):  # what is in a branch may not run
            counts.update(own_parts(unit, node.body))
            counts.update(own_parts(unit, node.orelse))
    for argument in arguments:
        if counts[argument] == 1 or has_no_effect(unit, argument):
            continue
        if not has_no_effect(unit, argument, on_trust=True):
            return Refusal("an argument would not run exactly once; give it a name first")
        rewrite = rewrite.assuming("working out an argument has no effect")
    for earlier, later in combinations(parts, 2):
        is_swapped = arguments.index(earlier) > arguments.index(later)
        if is_swapped and not can_swap(unit, earlier, later):
            return rewrite.assuming(_ANY_ORDER)
    return rewrite


def apply_recipe(
    unit: PyUnit,
    recipe: Recipe,
    callee: ast.expr,
    receiver: ast.expr | None = None,
    new_callee: str | None = None,
) -> Fix | Refusal:
    """Return the fix that writes a recipe's new code in the place of the call of `callee`.

    `new_callee` is how to write the recipe's main function here, if the caller has settled that,
    as by changing an import.
    """
    rewrite = inlined(unit, recipe, callee, receiver)
    if isinstance(rewrite, Refusal):
        return rewrite
    spellings = {}
    if new_callee is not None:
        spellings[recipe.main_callee] = new_callee
    elif recipe.keyword or resolved_name(unit, callee) == recipe.main_callee:
        spellings[recipe.main_callee] = unit.source(callee).decode()
    fix = fix_for(unit, rewrite, spellings)
    if isinstance(fix, Refusal):
        return fix
    return replace(fix, since=max(fix.since, recipe.since))


def advice_for(
    unit: PyUnit, recipe: Recipe, callee: ast.expr, receiver: ast.expr | None = None
) -> str:
    """Return what to tell a person who rewrites the call of `callee` by hand.

    That is the code for the call's own arguments, or else the recipe's general advice.
    """
    expansion = _expansion(unit, recipe, callee, receiver)
    if isinstance(expansion, Refusal):
        return recipe.advice
    call = unit.call_of(callee) or callee
    rewrite = fit_result(unit, recipe, call, expansion.result)
    if isinstance(rewrite, Refusal):
        rewrite = Rewrite(call, expansion.result)
    text = " ".join(text_for(unit, rewrite).split())
    if len(text) > _LONGEST_ADVICE or "#" in text or "..." in text:
        return recipe.advice
    if rewrite.old_targets is not None:
        targets = ", ".join(unit.source(target).decode() for target in rewrite.kept_targets)
        text = f"{targets} = {text}"
    return f"write `{text}`"


def _expansion(
    unit: PyUnit, recipe: Recipe, callee: ast.expr, receiver: ast.expr | None
) -> Expansion | Refusal:
    """Apply a recipe to the call of `callee`. A bare decorator counts as an empty call."""
    if call := unit.call_of(callee):
        return expand(unit, recipe, call, receiver)
    if recipe.decorator and unit.is_decorator(callee):
        return expand(unit, recipe, ast.Call(callee, [], []))
    return _NOT_CALLED

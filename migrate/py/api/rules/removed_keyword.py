"""An argument for a parameter that torch has removed."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.py.api.breaks import Kind, breaks
from migrate.py.editing.calls import Rearrangement, arguments_of, rearrange
from migrate.py.editing.recipes.inlining import apply_recipe, inlined
from migrate.py.editing.renaming.invariant import RenamingInvariant, substitutions_for
from migrate.py.model.effects import has_no_effect
from migrate.py.model.prerequisites import Prerequisite, passed_keywords, prerequisites
from migrate.py.model.reach.control_flow import reach
from migrate.py.model.unit import PyUnit
from migrate.releases.keywords import RemovedKeyword, removed_keyword


def find(unit: PyUnit) -> Iterator[Finding]:
    for broken in breaks(unit, Kind.GONE):
        if not broken.needed.keyword:
            continue
        message = f"{broken.shown} was removed in torch {broken.where.removal(broken.release)}"
        if removed := _known_removal(broken.needed):
            fix = _fix(unit, broken.needed, removed)
            yield broken.finding(unit, f"{message}; {removed.advice}", fix)
        else:
            yield broken.finding(unit, message)


def invariant(unit: PyUnit) -> object:
    """Return the module with each such call as its fix would leave it."""
    substitutions: dict[ast.AST, ast.AST] = {}
    for needed in prerequisites(unit):
        removed = _known_removal(needed)
        call = needed.node
        if removed is None or not isinstance(call, ast.Call):
            continue
        if removed.recipe:
            substitutions |= substitutions_for([inlined(unit, removed.recipe, call.func)])
        elif argument := _argument_to_delete(unit, needed, removed):
            positional = [value for value in call.args if value is not argument]
            keywords = [keyword for keyword in call.keywords if keyword.value is not argument]
            substitutions[call] = ast.Call(call.func, positional, keywords)
    return RenamingInvariant(unit, {}, substitutions)


def _known_removal(needed: Prerequisite) -> RemovedKeyword | None:
    removed = removed_keyword(needed.name)
    return removed if removed and removed.keyword == needed.keyword else None


def _fix(unit: PyUnit, needed: Prerequisite, removed: RemovedKeyword) -> Fix | None:
    call = needed.node
    assert isinstance(call, ast.Call)
    if removed.recipe:
        fix = apply_recipe(unit, removed.recipe, call.func)
        if isinstance(fix, Refusal):
            return None
        return replace(fix, since=reach(unit, call).floor_for(fix.since))
    argument = _argument_to_delete(unit, needed, removed)
    if argument is None:
        return None
    old = arguments_of(call)
    new = [found for found in old if found.value is not argument]
    edits = rearrange(unit, call, Rearrangement(old, new))
    if isinstance(edits, Refusal):
        return None
    return Fix.of(edits, ANY_TORCH, removed.condition)


def _argument_to_delete(
    unit: PyUnit, needed: Prerequisite, removed: RemovedKeyword
) -> ast.expr | None:
    """Return the argument, if deleting it is the fix and running it has no effect."""
    assert isinstance(needed.node, ast.Call)
    argument = passed_keywords(needed.name, needed.node)[needed.keyword]
    if removed.condition and has_no_effect(unit, argument):
        return argument
    return None

"""An argument for a parameter that torch has removed.

A `Prerequisite` is what a call needs of torch: here, that a function takes a keyword. A "break" is
one that fails on a release which the project supports.
"""

import ast
from collections.abc import Iterator
from dataclasses import replace

from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import TorchVersion
from migrate.py.api.breaks import Kind, breaks
from migrate.py.editing.calls import Rearrangement, arguments_of, condition_for_deleting, rearrange
from migrate.py.editing.comparison import Substitute
from migrate.py.editing.receivers import doubt_about_receiver
from migrate.py.editing.recipes.inlining import apply_recipe, inlined
from migrate.py.editing.recipes.invariant import substitutions_for
from migrate.py.editing.renaming.evidence import doubt_about_repairing
from migrate.py.editing.renaming.invariant import RenamingInvariant
from migrate.py.model.binding import parameter_for
from migrate.py.model.prerequisites import Prerequisite, passed_keywords, prerequisites
from migrate.py.model.reach.control_flow import reach
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.releases.keywords import RemovedKeyword, removed_keyword
from migrate.releases.reach import unbroken_since
from migrate.releases.sets import EVERY, NONE
from migrate.releases.signature_history import eras_of


def find(unit: PyUnit) -> Iterator[Finding]:
    for broken in breaks(unit, Kind.GONE):
        if not broken.prerequisite.keyword:
            continue
        message = (
            f"{broken.display_name} was removed in torch {broken.presence.removal(broken.release)}"
        )
        fix = _fix(unit, broken.prerequisite)
        if fix and not fix.condition:
            doubt = doubt_about_repairing(unit, broken.prerequisite.node, broken.prerequisite.name)
            fix = replace(fix, condition=doubt)
        removed = _known_removal(broken.prerequisite)
        if fix and not fix.condition and not (removed and removed.recipe):
            message += "; delete it, which changes nothing"
        elif removed:
            message += f"; {removed.advice}"
        yield broken.finding(unit, message, fix)


def invariant(unit: PyUnit) -> object:
    """Return the module with each such call as its fix would leave it."""
    substitutions: dict[ast.AST, Substitute] = {}
    deleted: dict[ast.Call, list[ast.expr]] = {}
    for needed in prerequisites(unit):
        removed = _known_removal(needed)
        call = needed.node
        if not needed.keyword or not isinstance(call, ast.Call):
            continue
        if removed and removed.recipe:
            substitutions |= substitutions_for([inlined(unit, removed.recipe, call.func)])
            continue
        argument = passed_keywords(needed.name, call)[needed.keyword]
        outcome = condition_for_deleting(unit, needed.name, needed.keyword, argument)
        if not isinstance(outcome, Refusal):
            deleted.setdefault(call, []).append(argument)
    for call, arguments in deleted.items():
        positional = [value for value in call.args if value not in arguments]
        keywords = [keyword for keyword in call.keywords if keyword.value not in arguments]
        substitutions.setdefault(call, ast.Call(call.func, positional, keywords))
    return RenamingInvariant(unit, {}, substitutions)


def _known_removal(needed: Prerequisite) -> RemovedKeyword | None:
    """Return the table's advice or recipe for this keyword, or None if it has no row."""
    removed = removed_keyword(needed.name)
    return removed if removed and removed.keyword == needed.keyword else None


def _fix(unit: PyUnit, needed: Prerequisite) -> Fix | None:
    """Rewrite the call by its recipe, or else delete the argument. None if that cannot be done."""
    call = needed.node
    assert isinstance(call, ast.Call)
    removed = _known_removal(needed)
    if removed and removed.recipe:
        fix = apply_recipe(unit, removed.recipe, call.func)
        if isinstance(fix, Refusal):
            return None
        return replace(fix, since=reach(unit, call).floor_for(fix.since))
    argument = passed_keywords(needed.name, call)[needed.keyword]
    condition = condition_for_deleting(unit, needed.name, needed.keyword, argument)
    old = arguments_of(call)
    new = [passed for passed in old if passed.value is not argument]
    edits = rearrange(unit, call, Rearrangement(old, new))
    if isinstance(condition, Refusal) or isinstance(edits, Refusal):
        return None
    if resolved_name(unit, call.func) != needed.name:
        condition = condition or doubt_about_receiver(unit, call.func)
    since = _first_without(needed.name, needed.keyword)
    return Fix.of(edits, reach(unit, call).floor_for(since), condition)


def _first_without(function: str, keyword: str) -> TorchVersion:
    """Return the first torch from which a call may leave the argument out."""
    requiring = NONE
    for era in eras_of(function):
        parameters = [parameter_for(signature, keyword) for signature in era.signatures]
        if any(parameter and parameter.default is None for parameter in parameters):
            requiring |= era.releases
    return unbroken_since(EVERY - requiring)

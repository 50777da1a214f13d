"""Methods of tensors that torch has removed or deprecated, and a loader's `next`."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Refusal
from migrate.core.types import TENSOR
from migrate.core.version import ANY_TORCH
from migrate.project.unit import per_unit
from migrate.py.behaviour.changes import Certainty, Change, Effect
from migrate.py.behaviour.receivers import (
    Receiver,
    is_the_projects_too,
    receiver_of,
    unless_others_come,
)
from migrate.py.editing.recipes.inlining import advice_for, inlined
from migrate.py.editing.recipes.new_code import Rewrite, code
from migrate.py.editing.renaming.evidence import doubt_about_replacing
from migrate.py.model.effects import has_no_effect
from migrate.py.model.observed import failed_with, observed_types
from migrate.py.model.prerequisites import STUB_FAILURE
from migrate.py.model.types.classes import ITERATOR, LOADER_ITERATOR
from migrate.py.model.types.questions import is_class_proved, is_instance, types_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import possible_values
from migrate.py.syntax.dotted import is_under
from migrate.releases import index
from migrate.releases.reach import unbroken_since
from migrate.releases.recipes import Recipe, recipes
from migrate.releases.replacements import DEPRECATED, REMOVED, deprecation
from migrate.releases.sets import NEWEST, OLDEST, Releases

# Objects of SciPy, NumPy, SymPy and their kin have methods of these names.
_COMMON_NAMES = ("lu", "lu_solve", "resize", "solve")
_LOADERS_ITER = "torch.utils.data.DataLoader.__iter__"


def removed_methods(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each use of a removed method of a tensor or a loader's iterator."""
    for method, members in _named_like_members_of_tensors(unit):
        name = f"{TENSOR}.{method}"
        where = index.name(name)
        failing = where.absent | index.stubs(name)
        if NEWEST in failing and where.present:
            for member in members:
                yield from _of_tensor(unit, member, Effect.RAISES, failing)
    for member in unit.attributes_named("next"):
        yield from _of_loader_iterator(unit, member)


def deprecated_methods(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each use of a tensor's method that still works, and warns."""
    for method, members in _named_like_members_of_tensors(unit):
        name = f"{TENSOR}.{method}"
        warning = deprecation(name)
        if NEWEST in warning and NEWEST in index.name(name).present - index.stubs(name):
            for member in members:
                yield from _of_tensor(unit, member, Effect.WARNS, warning)


@per_unit
def _named_like_members_of_tensors(unit: PyUnit) -> list[tuple[str, list[ast.Attribute]]]:
    """Return each name that a tensor has in some release, with the attributes of that name."""
    known = index.members_ever(TENSOR)
    return [(name, members) for name, members in unit.attributes.items() if name in known]


def _of_tensor(
    unit: PyUnit, member: ast.Attribute, effect: Effect, affected: Releases
) -> Iterator[Change]:
    """Yield the change for `x.method`, if there is evidence that `x` is a tensor."""
    name = f"{TENSOR}.{member.attr}"
    recipe = recipes().get(name)
    call = unit.call_of(member)
    is_a_stub = NEWEST in index.stubs(name)
    needs_a_call = is_a_stub or effect is Effect.WARNS
    if not isinstance(member.ctx, ast.Load) or (needs_a_call and call is None):
        return
    is_rare = (recipe is not None or member.attr.endswith("_")) and member.attr not in _COMMON_NAMES
    receiver = receiver_of(unit, member, is_name_telling=is_rare and call is not None)
    if receiver in (Receiver.UNKNOWN, Receiver.OTHER):
        return

    release = max(unbroken_since(affected), OLDEST)
    problem = f"{name} was removed in torch {release}"
    if effect is Effect.WARNS:
        problem = f"{name} is deprecated"
    rewrite = None
    advice = _general_advice(name)
    if recipe:
        rewrite = _rewrite(unit, recipe, member, receiver)
        advice = advice_for(unit, recipe, member, member.value)
    yield Change(
        call or member,
        effect,
        str(release),
        problem,
        advice,
        rewrite,
        _certainty(unit, member, receiver),
        name,
        failure=STUB_FAILURE if is_a_stub else "AttributeError",
        needs=recipe.since if recipe else ANY_TORCH,
    )


def _certainty(unit: PyUnit, member: ast.Attribute, receiver: Receiver) -> Certainty:
    """Return how sure it is that the member is a tensor's, and that no test guards it."""
    if any(text == member.attr for text, _ in unit.strings):  # as in `hasattr(x, "names")`
        return Certainty.CERTAIN if observed_types(unit, member.value) else Certainty.POSSIBLE
    if receiver is Receiver.TENSOR or observed_types(unit, member.value):
        return Certainty.CERTAIN
    return Certainty.LIKELY


def _general_advice(name: str) -> str:
    row = REMOVED.get(name) or DEPRECATED.get(name)
    if row and row.advice:
        return row.advice
    return "see torch's release notes for what takes its place"


def _rewrite(
    unit: PyUnit, recipe: Recipe, member: ast.Attribute, receiver: Receiver
) -> Rewrite | Refusal:
    """Return the recipe's code for a call of the method, as far as the receiver allows it."""
    rewrite = inlined(unit, recipe, member, member.value)
    if isinstance(rewrite, Refusal) or receiver is Receiver.TENSOR:
        return rewrite
    if receiver is Receiver.MIXED and has_no_effect(unit, member.value):
        return _only_for_tensors(rewrite, member.value)
    if len({type_.name for type_ in types_of(unit, member.value) if type_.name}) > 1:
        return Refusal("objects of other classes come here too; test for a tensor first")
    return rewrite.assuming(f"`.{member.attr}` is called only on tensors here")


def _only_for_tensors(rewrite: Rewrite, owner: ast.expr) -> Rewrite:
    """Return a rewrite that leaves the old call for any object that is no tensor."""
    otherwise = rewrite.old
    if isinstance(rewrite.old_targets, ast.Tuple | ast.List):
        (kept,) = rewrite.kept_targets  # of a pair
        otherwise = code(f"old[{rewrite.old_targets.elts.index(kept)}]", old=rewrite.old)
    new = code(
        "new if isinstance(owner, torch.Tensor) else otherwise",
        new=rewrite.new,
        owner=owner,
        otherwise=otherwise,
    )
    return rewrite._replace(new=new, call=None)


def _of_loader_iterator(unit: PyUnit, member: ast.Attribute) -> Iterator[Change]:
    """Yield the change for `batches.next()`, where `batches` comes from `iter(...)`."""
    call = unit.call_of(member)
    if call is None or call.args or call.keywords:
        return
    owner = member.value
    rewrite = Rewrite(call, code("next(owner)", owner=owner))
    was_seen = failed_with(unit, call, "DataLoaderIter") or failed_with(
        unit, member, "DataLoaderIter"
    )
    certainty = Certainty.CERTAIN
    if was_seen and is_the_projects_too(unit, "next"):
        rewrite = rewrite.assuming("whatever else has its `next` called here is an iterator")
    elif not was_seen and not is_instance(unit, owner, LOADER_ITERATOR):
        if not is_instance(unit, owner, ITERATOR):
            return
        # Only a class with a `next` of its own could work here, and that is nearly always equal.
        certainty = Certainty.POSSIBLE if is_the_projects_too(unit, "next") else Certainty.LIKELY
        rewrite = rewrite.assuming("the iterator has no `next` of its own that does something else")
    elif not was_seen and _may_supply_the_iterator(unit, owner):
        certainty = Certainty.LIKELY
        rewrite = rewrite.assuming("the loader's iterator is torch's, and not the project's own")
    problem = "a DataLoader's iterator has no method `next` since torch 1.13"
    yield Change(
        call,
        Effect.RAISES,
        "1.13",
        problem,
        "call the builtin `next` on it",
        unless_others_come(unit, rewrite, owner, lambda seen: ITERATOR in seen.bases),
        certainty,
        failure="AttributeError",
    )


def _may_supply_the_iterator(unit: PyUnit, owner: ast.expr) -> bool:
    """Tell whether an iterator of the project's own may come in the place of a DataLoader's."""
    if not is_the_projects_too(unit, "next"):
        return False
    if is_the_projects_too(unit, "_get_iterator") or not _is_of_a_plain_loader(unit, owner):
        return True
    return doubt_about_replacing(unit, [_LOADERS_ITER]) is not None


def _is_of_a_plain_loader(unit: PyUnit, iterator: ast.expr) -> bool:
    """Tell whether it is always `iter(loader)`, of what is proved to be no subclass's instance."""
    for value in possible_values(unit, iterator):
        match value:
            case ast.Call(_, [loader]) if is_class_proved(unit, loader):
                if all(is_under(type_.name, "torch") for type_ in types_of(unit, loader)):
                    continue
        return False
    return True

"""Applying the recipes to a file, and naming each use of torch that has none."""

import re

from migrate.cpp.model import macros, presence
from migrate.cpp.stable.porting import checks, values
from migrate.cpp.stable.porting.draft import Draft
from migrate.cpp.stable.porting.order import check_order
from migrate.cpp.stable.porting.values import Rewrite
from migrate.cpp.stable.reading import names
from migrate.cpp.stable.reading.chains import Step, chain_at
from migrate.cpp.stable.reading.declarations import declared_indices
from migrate.cpp.stable.reading.kinds import OPTIONS, TENSOR, UNKNOWN, Kind
from migrate.cpp.stable.reading.matching import Match
from migrate.cpp.stable.reading.recipes import advice_for, recipes
from migrate.cpp.stable.reading.source import Source
from migrate.cpp.syntax.brackets import has_bare_comma, unwrapped
from migrate.releases.sets import NEWEST
from migrate.releases.stable import FIRST_USEFUL_TARGET

_GENERAL_ADVICE = "write it with what torch::stable has, or move it to Python"
_ADVICE_ON_ARGUMENTS = (
    "they fit no recipe, or their types cannot be told; write a type in place of any auto, "
    f"or else {_GENERAL_ADVICE}"
)


def port_expressions(draft: Draft) -> None:
    """Rewrite every name and call of torch's in a file, or record a blocker for it."""
    source = draft.source
    rewrites: list[Rewrite] = []
    calls: set[int] = set()  # the parentheses that belong to a chain, and so start none
    for index in source.code:
        if index in draft.claimed or index in calls or index in declared_indices(source):
            continue
        if source.word(index) != b"(" and not source.starts_name(index):
            continue
        steps = chain_at(source, index)
        calls.update(step.arguments for step in steps if step.arguments is not None)
        rewrites += _rewrites_in_chain(draft, index, steps)
    # Inner calls go first. Of two with the same tokens, the one that was found first is inside.
    for rewrite in sorted(rewrites, key=lambda rewrite: len(rewrite.tokens)):
        draft.replace(rewrite.tokens, rewrite.template, rewrite.values)


def _rewrites_in_chain(draft: Draft, start: int, steps: list[Step]) -> list[Rewrite]:
    """Return the rewrites of the chain at a token, up to the first step that is blocked."""
    rewrites: list[Rewrite] = []
    for position, step in enumerate(steps):
        if step.name in draft.claimed:  # an outer recipe has taken the rest of the chain
            return rewrites
        if step.has_no_recipe:
            if position == 0:
                _block_name(draft, range(start, step.name + 1))
            else:
                _block_member(draft, step, steps[position - 1].kind)
            return rewrites
        if step.match:
            rewrites += _rewrites_for(draft, step.match)
    if steps and not draft.source.is_in_kernel(start):
        rewrites += values.check_use(draft, start, steps)
    return rewrites


def _rewrites_for(draft: Draft, match: Match) -> list[Rewrite]:
    """Record a match, and return the rewrites that it takes. Code that stays takes none."""
    source = draft.source
    recipe = match.recipe
    own_tokens = set(match.tokens)
    for value in match.values.values():
        own_tokens.difference_update(value)
    draft.claimed |= own_tokens
    shown = f".{recipe.name}()" if recipe.receiver else _spelled_name(source, match)
    if match.since > FIRST_USEFUL_TARGET:
        draft.require(range(match.name, match.name + 1), match.since, shown)
    if recipe.new is None or _keeps_its_spelling(source, match):
        return []
    counted_as = "[]" if recipe.name == "[" else recipe.name.rpartition("::")[2]
    draft.counts[counted_as] += 1

    rewrite = Rewrite(match.tokens, recipe.new, match.values)
    if recipe.receiver and f"${recipe.receiver}." not in recipe.new:
        receiver = match.values[recipe.receiver]
        check_order(draft, receiver, range(match.name + 1, match.tokens.stop))
        rewrite = _with_receiver_as_argument(source, rewrite, recipe.receiver)
    rewrites = [rewrite]
    if recipe.name in recipes().macros:
        rewrites += checks.rewrites_around(draft, match)
    return rewrites


def _spelled_name(source: Source, match: Match) -> str:
    return source.spelling(range(match.tokens.start, match.name + 1))


def _with_receiver_as_argument(source: Source, rewrite: Rewrite, receiver: str) -> Rewrite:
    """Adapt a method that becomes a function: `p->f()` gives `f(*p)`, and `(a).f()` `f(a)`."""
    tokens = rewrite.values[receiver]
    if source.word(tokens.stop) == b"->":
        template = re.sub(rf"\${receiver}\b", f"*${receiver}", rewrite.template)
        return rewrite._replace(template=template)
    is_argument = rewrite.template != f"${receiver}"
    inside = unwrapped(source.all_words, tokens)
    if is_argument and not has_bare_comma(source.all_words, inside):
        return rewrite._replace(values=rewrite.values | {receiver: inside})
    return rewrite


def _keeps_its_spelling(source: Source, match: Match) -> bool:
    """Tell whether a type's name is right as it stands, so that less of the file changes."""
    recipe = match.recipe
    if recipe.gives.name != "type" or recipe.new is None:
        return False
    if match.tokens.start == match.name:
        is_imported = recipe.name == "Tensor" or names.is_imported_by_name(source, recipe.name)
        return is_imported and recipe.new.endswith(f"::{recipe.name}")
    # A kernel's body stays as it is where it can: the stable headers have `at::Half` too.
    is_number = recipe.name in macros.DTYPES or recipe.name == "complex"
    is_in_at = source.word(match.name - 2) in (b"at", b"c10")
    return is_number and is_in_at and source.is_in_kernel(match.name)


def _block_member(draft: Draft, step: Step, receiver: Kind) -> None:
    """Say why a method or a subscript, on a value of some kind, has no recipe."""
    word = draft.source.tokens.name(step.name)
    if receiver == UNKNOWN:
        subject = "[]" if word == "[" else f".{word}"
        reason = (
            f"{subject} is used on something that is torch's only in some uses; "
            "give those a function of their own"
        )
    elif word == "[":
        reason = f"this subscript has no stable form: {advice_for('.index')}"
    else:
        reason = _why_no_method(word, receiver)
    draft.block(range(step.name, step.name + 1), reason)


def _why_no_method(name: str, receiver: Kind) -> str:
    """Say why a method of a value of torch's is not ported."""
    if receiver == OPTIONS:
        return _no_form(f".{name}() of TensorOptions", None, has_other_forms=False)
    subject = f".{name}() of a {receiver.name.replace('_', ' ')}"
    if receiver != TENSOR:
        return _no_form(subject, None, has_other_forms=False)
    forms = recipes().methods.get(name, ())
    has_other_forms = name != "type" and any(form.is_on_tensor for form in forms)
    return _no_form(subject, advice_for(f".{name}"), has_other_forms=has_other_forms)


def _block_name(draft: Draft, tokens: range) -> None:
    """Say why a function, a type or a macro of torch's is not ported."""
    source = draft.source
    spelled = source.spelling(tokens)
    if spelled in macros.LEGACY or spelled == macros.V2:
        return  # dispatches.py has these
    name = source.qualified_name(tokens.start)
    assert name
    canonical = names.canonical_name(source, name)
    if canonical is not None:
        has_other_forms = canonical in recipes().names
        reason = _no_form(spelled, advice_for(canonical), has_other_forms=has_other_forms)
    elif NEWEST in presence.macro(spelled).absent:
        reason = f"today's torch has no {spelled}; run `migrate repair` first"
        draft.block(tokens, reason, is_repairable=True)
        return
    else:
        advice = "define it in the extension, or do without it"
        reason = _no_form(spelled, advice, has_other_forms=spelled in recipes().macros)
    draft.block(tokens, reason)


def _no_form(subject: str, advice: str | None, *, has_other_forms: bool) -> str:
    """Word a blocker. `has_other_forms` means that its subject ports with some other arguments."""
    if has_other_forms:
        return f"{subject} with these arguments is not ported: {advice or _ADVICE_ON_ARGUMENTS}"
    return f"{subject} is not ported: {advice or _GENERAL_ADVICE}"

"""An option that must be a keyword is passed by position."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.py.editing.calls import Argument, Rearrangement, arguments_of, rearrange
from migrate.py.foreach.calls import ForeachCall, known_calls
from migrate.py.foreach.invariants import lint_invariant
from migrate.py.model.types.questions import is_number
from migrate.py.model.unit import PyUnit

invariant = lint_invariant


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in known_calls(unit):
        if call.has_star:
            continue
        signature = call.signature
        if call.is_public:
            allowed = len(signature.operands)
            keywords = signature.public_keywords
        else:
            allowed = len(signature.operands) + len(signature.options)
            keywords = signature.keyword_only
        surplus = call.node.args[allowed:]
        if len(surplus) > len(keywords):
            yield call.finding(surplus[0], f"{call.op} takes {allowed} by position, and gets more")
        elif surplus:
            fix = _fix(unit, call, allowed, keywords[: len(surplus)])
            yield call.finding(surplus[0], f"{call.op} takes {keywords[0]} by keyword only", fix)


def _fix(unit: PyUnit, call: ForeachCall, allowed: int, keywords: list[str]) -> Fix | None:
    """Return the fix that gives these keywords to the arguments after the `allowed` first ones."""
    if call.keyword(*keywords) or any(keyword.arg is None for keyword in call.node.keywords):
        return None
    old = arguments_of(call.node)
    new = list(old)
    for place, keyword in enumerate(keywords, start=allowed):
        new[place] = Argument(old[place].value, keyword)
    edits = rearrange(unit, call.node, Rearrangement(old, new))
    if isinstance(edits, Refusal):
        return None
    # Tensor.add_ and addcmul_ once took the factor first, and ported code may still do so.
    if keywords[0] in ("alpha", "value") and not is_number(unit, call.node.args[allowed]):
        return Fix.of(edits, ANY_TORCH, "the last argument is the factor")
    return Fix.of(edits, ANY_TORCH)

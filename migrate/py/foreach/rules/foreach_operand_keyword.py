"""The public functions take their operands by position only."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.py.editing.calls import Argument, Rearrangement, arguments_of, rearrange
from migrate.py.foreach.calls import ForeachCall, known_calls
from migrate.py.foreach.invariants import lint_invariant
from migrate.py.model.unit import PyUnit
from migrate.releases.foreach import PUBLIC_NAMES

invariant = lint_invariant


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in known_calls(unit):
        if not call.is_public:
            continue
        named = [keyword for keyword in call.node.keywords if _place_of(call, keyword) is not None]
        if named:
            message = f"torch.foreach.{call.op} takes {named[0].arg} by position only"
            yield call.finding(named[0], message, _fix(unit, call, named))


def _place_of(call: ForeachCall, keyword: ast.keyword) -> int | None:
    """Return the place of the operand that a keyword names, by its private or its public name."""
    for place, names in enumerate(call.signature.operands):
        if keyword.arg in (*names, *PUBLIC_NAMES.get(place, ())):
            return place
    return None


def _fix(unit: PyUnit, call: ForeachCall, named: list[ast.keyword]) -> Fix | None:
    """Return the fix that drops the keywords, if they already stand where their positions are."""
    operands = len(call.signature.operands)
    open_places = list(range(len(call.node.args), operands))
    if call.has_star or named != call.node.keywords[: len(named)]:
        return None
    if [_place_of(call, keyword) for keyword in named] != open_places:
        return None
    old = arguments_of(call.node)
    new = [Argument(value, None) for value, _ in old[:operands]] + old[operands:]
    edits = rearrange(unit, call.node, Rearrangement(old, new))
    if isinstance(edits, Refusal):
        return None
    return Fix.of(edits, ANY_TORCH)

"""The public functions take their operands by position only."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix
from migrate.core.version import ANY_TORCH
from migrate.py.arguments import Passed, Plan, passed
from migrate.py.foreach_calls import ForeachCall, known_calls
from migrate.py.foreach_ops import (
    PUBLIC_NAMES,
)
from migrate.py.lint_meaning import lint_meaning
from migrate.py.reshape_call import reshape
from migrate.py.unit import PyUnit

meaning = lint_meaning


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in (each for each in known_calls(unit) if each.is_public):
        operands = [
            [*names, *PUBLIC_NAMES.get(at, ())] for at, names in enumerate(call.signature.operands)
        ]
        named = [
            each for each in call.node.keywords if any(each.arg in names for names in operands)
        ]
        if named:
            message = f"torch.foreach.{call.op} takes {named[0].arg} by position only"
            yield call.finding(named[0], message, _fix(unit, call, operands, named))


def _fix(
    unit: PyUnit, call: ForeachCall, operands: list[list[str]], named: list[ast.keyword]
) -> Fix | None:
    """Only if the keywords already stand where the positions are."""
    wanted = operands[len(call.node.args) :]
    in_place = named == call.node.keywords[: len(wanted)] and len(named) == len(wanted)
    if (
        call.has_star
        or not in_place
        or any(each.arg not in names for each, names in zip(named, wanted, strict=True))
    ):
        return None
    old = passed(call.node)
    new = [Passed(each.value, None) if at < len(operands) else each for at, each in enumerate(old)]
    edits = reshape(unit, call.node, Plan(old, new))
    return Fix.of(edits, ANY_TORCH) if edits else None

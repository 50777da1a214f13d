"""The public functions take their operands by position only."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.py.editing.arguments import Passed, Plan, passed
from migrate.py.editing.calls import rearrange
from migrate.py.foreach.calls import ForeachCall, known_calls
from migrate.py.foreach.meaning import lint_meaning
from migrate.py.model.unit import PyUnit
from migrate.releases.foreach import PUBLIC_NAMES

invariant = lint_meaning


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in (call for call in known_calls(unit) if call.is_public):
        operands = [
            [*names, *PUBLIC_NAMES.get(at, ())] for at, names in enumerate(call.signature.operands)
        ]
        named = [
            keyword
            for keyword in call.node.keywords
            if any(keyword.arg in names for names in operands)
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
        or any(keyword.arg not in names for keyword, names in zip(named, wanted, strict=True))
    ):
        return None
    old = passed(call.node)
    new = [
        Passed(argument.value, None) if at < len(operands) else argument
        for at, argument in enumerate(old)
    ]
    edits = rearrange(unit, call.node, Plan(old, new))
    return None if isinstance(edits, Refusal) else Fix.of(edits, ANY_TORCH)

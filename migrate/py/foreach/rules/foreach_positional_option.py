"""An option that must be a keyword is passed by position."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.py.editing.arguments import Passed, Plan, passed
from migrate.py.editing.calls import rearrange
from migrate.py.foreach.calls import ForeachCall, known_calls
from migrate.py.foreach.meaning import lint_meaning
from migrate.py.model.numbers import is_number
from migrate.py.model.unit import PyUnit

invariant = lint_meaning


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in (call for call in known_calls(unit) if not call.has_star):
        signature = call.signature
        options = [names[0] for names in signature.options]
        allowed = len(signature.operands) + (0 if call.is_public else len(options))
        keywords = [*(options if call.is_public else []), *signature.keyword_only]
        if len(surplus := call.node.args[allowed:]) > len(keywords):
            yield call.finding(surplus[0], f"{call.op} takes {allowed} by position, and gets more")
        elif surplus:
            message = f"{call.op} takes {keywords[0]} by keyword only"
            yield call.finding(
                surplus[0], message, _fix(unit, call, allowed, keywords[: len(surplus)])
            )


def _fix(unit: PyUnit, call: ForeachCall, allowed: int, keywords: list[str]) -> Fix | None:
    if call.keyword(*keywords) or any(keyword.arg is None for keyword in call.node.keywords):
        return None
    old = passed(call.node)
    names = dict(enumerate(keywords, allowed))
    new = [
        Passed(argument.value, names.get(at, argument.keyword)) for at, argument in enumerate(old)
    ]
    edits = rearrange(unit, call.node, Plan(old, new))
    # Tensor.add_ and addcmul_ once took the factor first, and ported code may still do so.
    is_in_doubt = keywords[0] in ("alpha", "value") and not is_number(unit, call.node.args[allowed])
    condition = "the last argument is the factor" if is_in_doubt else None
    return None if isinstance(edits, Refusal) else Fix.of(edits, ANY_TORCH, condition)

"""An argument of the per-tensor op that its foreach form does not take."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.foreach.calls import ForeachCall, known_calls
from migrate.py.model.types.questions import is_number, is_zero_dim_tensor
from migrate.py.model.unit import PyUnit
from migrate.releases.foreach import PUBLIC_NAMES

_ADVICE = {
    "out": "use the in-place form",
    "decimals": "scale, round and scale back",
    "rounding_mode": "follow it with floor_ or trunc_",
    "p": "it is called ord",
}
_PLACE_OF_FACTOR = 3  # in addcmul and addcdiv


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in known_calls(unit):
        for keyword in call.node.keywords:
            if problem := _problem_with_keyword(unit, call, keyword):
                yield call.finding(keyword, problem)
        if call.op.startswith("addc") and not call.is_public and not call.keyword("value"):
            factor = call.argument(_PLACE_OF_FACTOR)
            if factor and is_zero_dim_tensor(unit, factor):
                yield call.finding(factor, f"foreach {call.op} takes a 0-D tensor only as value=")
        if call.op == "norm":
            order = call.argument(1)
            if isinstance(order, ast.Constant) and isinstance(order.value, str):
                yield call.finding(order, "foreach norm takes a number as ord, not a name")


def _problem_with_keyword(unit: PyUnit, call: ForeachCall, keyword: ast.keyword) -> str | None:
    """Say why a foreach call refuses a keyword, or return None if it may take it."""
    if keyword.arg is None:
        return None
    if keyword.arg not in _accepted_keywords(call):
        advice = f"; {_ADVICE[keyword.arg]}" if keyword.arg in _ADVICE else ""
        return f"foreach {call.op} takes no {keyword.arg}={advice}"
    if keyword.arg == "alpha":
        operand = _operand_that_takes_no_alpha(unit, call)
        if operand:
            return f"foreach {call.op} takes no alpha= with {operand}"
    if keyword.arg == "value" and call.is_public and is_zero_dim_tensor(unit, keyword.value):
        return f"torch.foreach.{call.op} takes no 0-D tensor as value="
    return None


def _accepted_keywords(call: ForeachCall) -> set[str]:
    """Return the keywords that are no fault here.

    The operands' names are among them even where they are positional-only: that is another rule's.
    """
    signature = call.signature
    accepted = set(signature.public_keywords)
    for place, names in enumerate(signature.operands):
        accepted.update(names)
        if call.is_public:
            accepted.update(PUBLIC_NAMES.get(place, ()))
    if not call.is_public:
        for names in signature.options:
            accepted.update(names)
        if "other" in accepted:
            accepted.add("x2")  # torch's parser takes NumPy's name too
    return accepted


def _operand_that_takes_no_alpha(unit: PyUnit, call: ForeachCall) -> str | None:
    """Return in words what the second operand is, if `alpha` does not go with that."""
    operand = call.argument(1)
    if operand is None:
        return None
    if is_number(unit, operand) or call.keyword("scalar"):
        return "a number"
    items = operand.elts if isinstance(operand, ast.List | ast.Tuple) else []
    if (items and all(is_number(unit, item) for item in items)) or call.keyword("scalars"):
        return "a list of numbers"
    if call.op.startswith("sub") and is_zero_dim_tensor(unit, operand):
        return "a single tensor"
    return None

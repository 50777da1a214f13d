"""An argument of the per-tensor op that its foreach form does not take."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.foreach.calls import ForeachCall, known_calls
from migrate.py.model.numbers import is_number, zero_dim_sources
from migrate.py.model.unit import PyUnit
from migrate.releases.foreach import PUBLIC_NAMES

_ADVICE = {
    "out": "use the in-place form",
    "decimals": "scale, round and scale back",
    "rounding_mode": "follow it with floor_ or trunc_",
    "p": "it is called ord",
}


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in known_calls(unit):
        accepted = _keywords(call)
        for keyword in call.node.keywords:
            if keyword.arg and keyword.arg not in accepted:
                advice = f"; {_ADVICE[keyword.arg]}" if keyword.arg in _ADVICE else ""
                yield call.finding(keyword, f"foreach {call.op} takes no {keyword.arg}={advice}")
            elif keyword.arg == "alpha" and (operand := _operand_without_alpha(unit, call)):
                yield call.finding(keyword, f"foreach {call.op} takes no alpha= with {operand}")
            elif (
                keyword.arg == "value" and call.is_public and zero_dim_sources(unit, keyword.value)
            ):
                yield call.finding(
                    keyword, f"torch.foreach.{call.op} takes no 0-D tensor as value="
                )
        factor = call.argument(3) if not (call.is_public or call.keyword("value")) else None
        if factor and call.op.startswith("addc") and zero_dim_sources(unit, factor):
            yield call.finding(factor, f"foreach {call.op} takes a 0-D tensor only as value=")
        order = next(iter(call.node.args[1:]), None) or getattr(call.keyword("ord"), "value", None)
        if call.op == "norm" and isinstance(order, ast.Constant) and isinstance(order.value, str):
            yield call.finding(order, "foreach norm takes a number as ord, not a name")


def _keywords(call: ForeachCall) -> set[str]:
    """With the operands' names even where they are positional-only, which is another rule's."""
    signature = call.signature
    names = {name for spellings in signature.operands for name in spellings} | {
        *signature.keyword_only
    }
    if call.is_public:
        public = (
            name for at in range(len(signature.operands)) for name in PUBLIC_NAMES.get(at, ())
        )
        return {*names, *public, *(spellings[0] for spellings in signature.options)}
    aliases = {"x2"} if "other" in names else set()  # torch's parser takes NumPy's name too
    return {*names, *aliases, *(name for spellings in signature.options for name in spellings)}


def _operand_without_alpha(unit: PyUnit, call: ForeachCall) -> str | None:
    operand = call.argument(1)
    if operand is None:
        return None
    if is_number(unit, operand) or call.keyword("scalar"):
        return "a number"
    items = operand.elts if isinstance(operand, ast.List | ast.Tuple) else []
    if (items and all(is_number(unit, item) for item in items)) or call.keyword("scalars"):
        return "a list of numbers"
    return (
        "a single tensor" if call.op.startswith("sub") and zero_dim_sources(unit, operand) else None
    )

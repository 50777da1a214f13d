"""A scale that comes before the tensors, as in `x.add_(alpha, y)` and `addcmul_(value, a, b)`.

The index has these as deprecated overloads, and so says which keyword each scale now is.
"""

import ast
from collections.abc import Iterator

from migrate.core.finding import Refusal
from migrate.py.behaviour.calls import TorchCall, operator_calls
from migrate.py.behaviour.changes import Certainty, Change, Effect
from migrate.py.behaviour.receivers import Receiver
from migrate.py.editing.recipes.inlining import checked
from migrate.py.editing.recipes.new_code import Rewrite
from migrate.py.model.binding import Binding, bind
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.tree import last_name
from migrate.releases import index
from migrate.releases.parameters import Signature
from migrate.releases.sets import NEWEST

_COMMON_NAMES = ("add", "sub")  # of methods of sets, patterns and many other objects
_OPERATORS = ("add", "addbmm", "addcdiv", "addcmul", "addmm", "addmv", "addr", "baddbmm", "sub")


def scales_before_tensors(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each call like `x.add_(0.1, y)`, which now wants `alpha=0.1`."""
    for operator in _OPERATORS:
        for name in (operator, f"{operator}_"):
            if not any(len(call.args) > 1 for call in _calls_named(unit, name)):
                continue
            for call in operator_calls(unit, name, is_name_telling=name not in _COMMON_NAMES):
                yield from _of_call(unit, call)


def _calls_named(unit: PyUnit, name: str) -> Iterator[ast.Call]:
    for callee in (*unit.attributes_named(name), *unit.names.loads(name)):
        if call := unit.call_of(callee):
            yield call


def _of_call(unit: PyUnit, call: TorchCall) -> Iterator[Change]:
    """Yield a change if a call has its scale before its tensors, as `x.add_(0.1, y)` does."""
    overloads = index.signatures(call.name, NEWEST)
    bindings = [bind(call.node, overload) for overload in overloads]
    fitting = [binding for binding in bindings if _fits(unit, binding)]
    if not fitting or not fitting[0].signature.is_deprecated:
        return
    given = fitting[0].given
    for overload in overloads:
        names = {parameter.name for parameter in overload.parameters}
        if not overload.is_deprecated and names >= given.keys():
            break
    else:
        return

    rewrite = _rearranged(unit, call.node, given, overload)
    is_proved = call.receiver in (None, Receiver.TENSOR)
    if isinstance(rewrite, Rewrite) and not is_proved:
        rewrite = rewrite.assuming(f"`.{last_name(call.node.func)}` is called only on tensors here")
    options = [
        declared_parameter.name
        for declared_parameter in overload.parameters
        if not declared_parameter.has_position
    ]
    scales = [f"{option}=" for option in options if option in given and option != "out"]
    problem = f"{call.name} with a scale before the tensors is deprecated"
    advice = f"pass {' and '.join(scales)} after them"
    certainty = Certainty.CERTAIN if is_proved else Certainty.LIKELY
    yield Change(call.node, Effect.WARNS, "1.5", problem, advice, rewrite, certainty)


def _fits(unit: PyUnit, binding: Binding[ast.expr]) -> bool:
    """Tell whether an overload takes the call. Where it wants a dtype, it must seem to get one."""
    if not binding.fits or not binding.is_whole:
        return False
    for parameter in binding.signature.parameters:
        argument = binding.given.get(parameter.name)
        if argument and parameter.type.startswith("ScalarType"):
            is_torchs = (resolved_name(unit, argument) or "").startswith("torch.")
            return is_torchs or "type" in ast.unparse(argument).lower()
    return True


def _rearranged(
    unit: PyUnit, call: ast.Call, given: dict[str, ast.expr], overload: Signature
) -> Rewrite | Refusal:
    """Return the call with its arguments passed as the current `overload` takes them."""
    positional = []
    keywords: list[ast.keyword] = []
    by_keyword = {keyword.value for keyword in call.keywords}
    for parameter in overload.parameters:
        argument = given.get(parameter.name)
        if argument is None:
            continue
        if parameter.has_position and argument not in by_keyword and not keywords:
            positional.append(argument)
        elif argument in by_keyword or ast.unparse(argument) != parameter.default:
            keywords.append(ast.keyword(parameter.name, argument))
    rewrite = Rewrite(call, ast.Call(call.func, positional, keywords), call=call)
    return checked(unit, rewrite, [*call.args, *(keyword.value for keyword in call.keywords)])

"""Calls that leave an option to a default which has changed, or which torch wants written out."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.project.unit import per_unit
from migrate.py.behaviour.calls import (
    TorchCall,
    every_function_call,
    function_calls,
    method_called_on,
    name_called,
    operator_calls,
)
from migrate.py.behaviour.changes import Certainty, Change, Effect
from migrate.py.editing.recipes.new_code import Rewrite, code, with_keywords
from migrate.py.model.effects import is_literal
from migrate.py.model.flow import holders_of
from migrate.py.model.observed import failed_with, is_on_trial
from migrate.py.model.types.classes import INT
from migrate.py.model.types.questions import is_instance, types_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import possible_values
from migrate.py.syntax.tree import last_name
from migrate.releases import index
from migrate.releases.sets import NEWEST


class _Default(NamedTuple):
    """An option of some functions, and the value that gives what leaving it out gave."""

    functions: tuple[str, ...]
    option: str
    old_value: str
    release: str
    problem: str
    needs: TorchVersion = ANY_TORCH  # before that, a `**kwargs` hides that the option is refused


_REENTRANT = _Default(
    ("torch.utils.checkpoint.checkpoint",),
    "use_reentrant",
    "True",
    "2.1",
    "leaving out use_reentrant= is deprecated",
    needs=TorchVersion(1, 11),
)
_UNSAID = (
    _REENTRANT,
    _REENTRANT._replace(
        functions=("torch.utils.checkpoint.checkpoint_sequential",), needs=TorchVersion(2, 0)
    ),
    _Default(
        ("torch.meshgrid", "torch.functional.meshgrid"),
        "indexing",
        "'ij'",
        "1.10",
        "leaving out meshgrid's indexing= is deprecated",
    ),
)
_CHANGED = (
    _Default(
        ("torch.nn.functional.affine_grid", "torch.nn.functional.grid_sample"),
        "align_corners",
        "True",
        "1.3",
        "grids give other values since torch 1.3, as align_corners= is False by default",
    ),
    _Default(
        ("torch.onnx.export",),
        "dynamo",
        "False",
        "2.9",
        "since torch 2.9 onnx.export needs onnxscript, writes the weights to a second file, "
        "and may choose a newer opset",
    ),
)
_TAKE_ANY_NUMBER = ("Cauchy", "Gumbel", "Laplace", "MultivariateNormal", "Normal", "StudentT")
REFUSED_BY_A_DISTRIBUTION = (
    "Expected parameter .* to satisfy|Expected value argument|log_prob must be a Tensor"
)


def unsaid_defaults(unit: PyUnit) -> Iterator[Change]:
    for default in _UNSAID:
        yield from _calls_without(unit, default, Effect.WARNS)


def changed_defaults(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each call that leaves out an option whose default has changed."""
    for default in _CHANGED:
        yield from _calls_without(unit, default, Effect.DIFFERS)
    yield from _fractional_scales(unit)
    yield from _validated_distributions(unit)
    yield from _changes_without_a_rewrite(unit)


def _calls_without(unit: PyUnit, default: _Default, effect: Effect) -> Iterator[Change]:
    """Yield a change for each call that leaves an option to a default which has changed."""
    advice = f"pass {default.option}={default.old_value}".replace("'", '"')
    for function in default.functions:
        for call in function_calls(unit, function.rpartition(".")[2]):
            if call.name == function and call.lacks(default.option):
                rewrite = with_keywords(call.node, **{default.option: default.old_value})
                problem = default.problem
                yield Change(
                    call.node,
                    effect,
                    default.release,
                    problem,
                    advice,
                    rewrite,
                    Certainty.LIKELY,
                    needs=default.needs,
                )


def _fractional_scales(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each `interpolate` whose `scale_factor` may not be whole."""
    problem = "interpolate gives other values since torch 1.6 if size * scale_factor is not whole"
    for call in function_calls(unit, "interpolate"):
        factor = call.argument("scale_factor")
        if factor and call.lacks("recompute_scale_factor") and not _is_whole(unit, factor):
            rewrite = with_keywords(call.node, recompute_scale_factor="True")
            if not is_literal(factor):
                rewrite = rewrite.assuming("scale_factor is never None here")
            advice = "pass recompute_scale_factor=True"
            yield Change(
                call.node, Effect.DIFFERS, "1.6", problem, advice, rewrite, Certainty.POSSIBLE
            )


def _is_whole(unit: PyUnit, factor: ast.expr) -> bool:
    """Tell whether a scale factor is None, or made only of whole numbers."""
    if isinstance(factor, ast.Tuple | ast.List):
        return all(_is_whole(unit, item) for item in factor.elts)
    if isinstance(factor, ast.Constant):
        return not isinstance(factor.value, float) or factor.value.is_integer()
    return types_of(unit, factor) == {INT}


def _validated_distributions(unit: PyUnit) -> Iterator[Change]:
    """Yield each distribution whose `log_prob` is taken in sight, or that a run saw refuse."""
    for call in checking_distributions(unit):
        if is_on_trial(unit, call):  # its trial reports it
            continue
        if call in _refusing_distributions(unit):
            certainty = Certainty.CERTAIN
        # A test that has invalid values fails, and so needs no hint.
        elif _scores_other_values(unit, call) and not unit.modules.is_a_test(unit.context.path):
            certainty = Certainty.POSSIBLE
        else:
            continue
        if change := without_validation(unit, call):
            yield replace(change, certainty=certainty)


def checking_distributions(unit: PyUnit) -> Iterator[ast.Call]:
    """Yield each call that makes one of torch's distributions, and lacks `validate_args`."""
    for call in every_function_call(unit):
        if _is_a_distribution(call) and call.lacks("validate_args"):
            yield call.node


def without_validation(unit: PyUnit, call: ast.expr) -> Change | None:
    """Return the change at a distribution, or None if the project has chosen a default itself."""
    assert isinstance(call, ast.Call)
    if _sets_validation(unit):
        return None
    problem = "a distribution refuses a zero scale, or a value outside its support, since torch 1.8"
    rewrite = with_keywords(call, validate_args="False")
    rewrite = rewrite.assuming("such values are meant, and no sign of a fault")
    advice = "mend the values, or pass validate_args=False"
    return Change(call, Effect.DIFFERS, "1.8", problem, advice, rewrite)


@per_unit
def _refusing_distributions(unit: PyUnit) -> set[ast.expr]:
    """Return what has made each distribution that a run saw refuse a parameter or a value."""
    makers: set[ast.expr] = set()
    if not unit.context.observations.failures:
        return makers
    for call in unit.nodes(ast.Call):
        if failed_with(unit, call, REFUSED_BY_A_DISTRIBUTION):
            makers.add(call)
            if isinstance(call.func, ast.Attribute):
                makers.update(possible_values(unit, call.func.value, anywhere=True))
    return makers


def _scores_other_values(unit: PyUnit, distribution: ast.Call) -> bool:
    """Tell whether a `log_prob` in sight may be of a value outside the distribution's support."""
    if last_name(distribution.func) in _TAKE_ANY_NUMBER:
        return False
    scored = []
    samples = set()
    for holder in holders_of(unit, distribution):
        method = method_called_on(unit, holder)
        if method and name_called(method) == "log_prob":
            scored.append(method)
        elif method and name_called(method) in ("sample", "rsample"):
            samples.update(holders_of(unit, method))
    return any(samples.isdisjoint(score.args) for score in scored)


def _is_a_distribution(call: TorchCall) -> bool:
    if not call.name.startswith("torch.distributions."):
        return False
    return NEWEST in index.keyword(call.name, "validate_args").present


def _sets_validation(unit: PyUnit) -> bool:
    """Tell whether the project chooses for itself whether distributions check their arguments."""
    word = "set_default_validate_args"
    for path, _ in unit.modules.summaries_with(word):
        if path.name == "conftest.py" or not unit.modules.is_a_test(path):  # one test has no say
            return True
    return bool(unit.attributes_named(word))


def _changes_without_a_rewrite(unit: PyUnit) -> Iterator[Change]:
    """Yield the calls whose behaviour has changed in a way that only a person can answer."""
    for call in function_calls(unit, "load"):
        if call.name == "torch.hub.load" and call.lacks("trust_repo") and call.lacks("source"):
            problem = "hub.load asks before it runs a new repository's code since torch 2.11"
            advice = "where nobody can answer, pass trust_repo=True for a repository that you trust"
            yield Change(
                call.node, Effect.DIFFERS, "2.11", problem, advice, None, Certainty.POSSIBLE
            )
    for call in operator_calls(unit, "cholesky_solve", is_name_telling=True):
        factor = call.argument("input2")
        if factor is None or not is_instance(unit, factor, "torch.nn.Parameter"):
            continue  # a factor that is worked out passes on only its triangle's gradient
        problem = "in torch 2.16, cholesky_solve gives the factor's unread triangle no gradient"
        advice = "check that nothing else reads that part of the parameter"
        yield Change(call.node, Effect.DIFFERS, "2.16", problem, advice, None, Certainty.POSSIBLE)
    for call in function_calls(unit, "Conv1d", "Conv2d", "Conv3d"):
        mode = call.argument("padding_mode")
        if isinstance(mode, ast.Constant) and mode.value == "circular":
            problem = "circular padding counts for each side since torch 1.5, and not for both"
            advice = "halve padding="
            yield Change(call.node, Effect.DIFFERS, "1.5", problem, advice, None, Certainty.LIKELY)


def old_options(unit: PyUnit) -> Iterator[Change]:
    """Yield each `volatile=True`, and each loss that is given `size_average=` or `reduce=`."""
    for call in every_function_call(unit):
        keywords = {keyword.arg: keyword.value for keyword in call.node.keywords}
        if call.name.endswith(".Variable") and "volatile" in keywords:
            problem = "volatile= has no effect, so gradients are recorded and take memory"
            yield Change(call.node, Effect.WARNS, "1.0", problem, "use `with torch.no_grad():`")
        elif call.name.startswith("torch.nn.") and keywords.keys() & {"size_average", "reduce"}:
            yield from _old_reduction(call, keywords)


def _old_reduction(call: TorchCall, keywords: dict[str | None, ast.expr]) -> Iterator[Change]:
    """Yield a change if a loss gets `size_average=` or `reduce=` in place of `reduction=`."""
    flags = {name: keywords.get(name, code("None")) for name in ("size_average", "reduce")}
    if NEWEST not in index.keyword(call.name, "size_average").present:
        return
    if not all(is_literal(flag) for flag in flags.values()) or not call.lacks("reduction"):
        return
    values = {name: ast.literal_eval(flag) for name, flag in flags.items()}
    is_by_position = any(call.argument(name) in call.node.args for name in flags)
    if is_by_position or set(values.values()) == {None}:
        return
    reduction = "mean"
    if values["reduce"] is not None and not values["reduce"]:
        reduction = "none"
    elif values["size_average"] is not None and not values["size_average"]:
        reduction = "sum"
    kept = [ast.keyword(name, value) for name, value in keywords.items() if name not in flags]
    kept.append(ast.keyword("reduction", ast.Constant(reduction)))
    rewrite = Rewrite(call.node, ast.Call(call.node.func, call.node.args, kept), call=call.node)
    problem = "size_average= and reduce= are deprecated"
    yield Change(call.node, Effect.WARNS, "1.0", problem, f'pass reduction="{reduction}"', rewrite)

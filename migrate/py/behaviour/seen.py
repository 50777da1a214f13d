"""Code that fails for the values that it gets, so that only `repair --run` can find it."""

import ast
import re
from collections.abc import Iterator

from migrate.core.finding import Refusal
from migrate.core.types import TENSOR
from migrate.core.version import TorchVersion
from migrate.py.behaviour.changes import Change, Effect
from migrate.py.behaviour.handlers import outdated_handlers
from migrate.py.behaviour.receivers import unless_others_come
from migrate.py.editing.recipes.new_code import Rewrite, code, with_keywords
from migrate.py.model.effects import has_no_effect
from migrate.py.model.observed import failed_with, observed_failures
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.model.values import possible_values
from migrate.py.syntax.tree import last_name

_ROUNDING_MODE_CAME = TorchVersion(1, 8)
_VIEW_OF_A_LEAF = "a view of a leaf Variable"
_VIEWING_METHODS = ("chunk", "narrow", "reshape", "t", "transpose", "view")


def seen_failures(unit: PyUnit) -> Iterator[Change]:
    """Yield the changes that only the error messages of a run can show."""
    if unit.context.observations.failures:
        yield from _converted_losses(unit)
        yield from _tensors_in_json(unit)
        yield from _integer_targets(unit)
        yield from _misshapen_targets(unit)
        yield from _unbroadcast_expectations(unit)
        yield from _integers_divided_in_place(unit)
        yield from _extremes_of_masks(unit)
        yield from _joined_scalars(unit)
        yield from _indexed_arrays(unit)
        yield from _exports_without_onnxscript(unit)
        yield from _writes_to_parameters(unit)
        yield from outdated_handlers(unit)


def _calls_that_raised(unit: PyUnit, pattern: str, *, least_arguments: int) -> Iterator[ast.Call]:
    """Yield the calls that raised with such a message, and pass that many arguments by position."""
    for call in unit.nodes(ast.Call):
        is_spread = any(isinstance(argument, ast.Starred) for argument in call.args)
        if is_spread or len(call.args) < least_arguments:
            continue
        failures = observed_failures(unit, call)
        if any(failure.is_raised and re.search(pattern, failure.message) for failure in failures):
            yield call


def _for_tensors(unit: PyUnit, old: ast.expr, new: ast.expr, condition: str) -> Rewrite | Refusal:
    """Return the rewrite of an argument, unless a run saw it be anything but a tensor."""
    rewrite = Rewrite(old, new, (condition,))
    return unless_others_come(unit, rewrite, old, lambda seen: seen.name == TENSOR)


def _converted_losses(unit: PyUnit) -> Iterator[Change]:
    """Yield each `float(loss)` whose warning was raised as an error.

    torch warns only once in a process, so to mend those that are merely shown would take a round
    for each.
    """
    problem = "torch warns if a tensor with a gradient becomes a number, which raises here"
    for call in _calls_that_raised(unit, "requires_grad=True to a scalar", least_arguments=1):
        if len(call.args) == 1:
            (tensor,) = call.args
            new = code("tensor.detach()", tensor=tensor)
            rewrite = _for_tensors(unit, tensor, new, "only tensors come here")
            yield Change(call, Effect.RAISES, "2.8", problem, "detach it first", rewrite)


def _tensors_in_json(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each `json.dump` or `dumps` that a run saw fail on a tensor."""
    problem = "json takes no tensor, and a sum or an item of a tensor is one since torch 1.0"
    advice = "call .item() where the value is made, or pass default=torch.Tensor.tolist"
    for call in _calls_that_raised(unit, "Tensor'? is not JSON serializable", least_arguments=1):
        keywords = {keyword.arg for keyword in call.keywords}
        if last_name(call.func) in ("dump", "dumps") and keywords.isdisjoint(
            {"cls", "default", None}
        ):
            rewrite = with_keywords(call, default="torch.Tensor.tolist")
            rewrite = rewrite.assuming("each tensor here is meant to be written as its numbers")
            yield Change(call, Effect.RAISES, "1.0", problem, advice, rewrite)


def _integer_targets(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each loss that a run saw fail on a target of integers."""
    problem = "this loss needs a target of floats, and torch.full of an int gives none since 1.7"
    for call in _calls_that_raised(unit, "Found dtype Long but expected Float", least_arguments=2):
        target = call.args[1]
        new = code("target.float()", target=target)
        rewrite = _for_tensors(unit, target, new, "the loss's input is always of float32")
        yield Change(call, Effect.RAISES, "1.7", problem, "call .float() on it", rewrite)


def _misshapen_targets(unit: PyUnit) -> Iterator[Change]:
    """Yield each binary cross entropy of shapes like (n, 1) and (n,), which only warned once."""
    problem = "a binary cross entropy needs its input and target in one shape since torch 1.7"
    refusal = "Using a target size .* different to the input size .* is deprecated"
    for call in _calls_that_raised(unit, refusal, least_arguments=2):
        scores, target = call.args[:2]
        rewrite: Rewrite | Refusal
        if has_no_effect(unit, scores, on_trust=True):
            new = code("target.reshape_as(scores)", target=target, scores=scores)
            rewrite = _for_tensors(unit, target, new, "both list their elements in the same order")
        else:
            new = code("scores.reshape_as(target)", target=target, scores=scores)
            rewrite = _for_tensors(unit, scores, new, "both list their elements in the same order")
            if not has_no_effect(unit, target, on_trust=True):
                rewrite = Refusal("an argument would be worked out twice")
        yield Change(call, Effect.RAISES, "1.7", problem, "use reshape_as on one", rewrite)


def _unbroadcast_expectations(unit: PyUnit) -> Iterator[Change]:
    """Yield each `assert_allclose(actual, expected)` that counts on `expected` being expanded."""
    problem = "assert_allclose needs equal shapes, where torch 1.7 expanded the expected value"
    condition = "the shapes are meant to differ"
    for call in _calls_that_raised(unit, "'shape' do not match", least_arguments=2):
        actual, expected, *others = call.args
        if last_name(call.func) != "assert_allclose":
            continue
        if has_no_effect(unit, actual, on_trust=True):
            new = code("expected.expand_as(actual)", actual=actual, expected=expected)
            rewrite = _for_tensors(unit, expected, new, condition)
        else:
            both = code("torch.broadcast_tensors(a, b)", a=actual, b=expected)
            arguments = [ast.Starred(both, ast.Load()), *others]
            keywords = [ast.keyword(keyword.arg, keyword.value) for keyword in call.keywords]
            rewrite = Rewrite(call, ast.Call(call.func, arguments, keywords), (condition,))
        advice = "pass expected.expand_as(actual)"
        yield Change(call, Effect.RAISES, "1.8", problem, advice, rewrite)


def _integers_divided_in_place(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each `div_` that a run saw fail on an integer tensor."""
    problem = "div_ on an integer tensor fails since torch 1.7, as the quotient is a float"
    advice = 'pass rounding_mode="trunc"'
    for call in _calls_that_raised(unit, "result type Float can't be cast", least_arguments=1):
        if isinstance(call.func, ast.Attribute) and call.func.attr == "div_":
            rewrite = with_keywords(call, rounding_mode="'trunc'")
            rewrite = rewrite.assuming("both sides of the division are always integers")
            outcome = unless_others_come(
                unit, rewrite, call.func.value, lambda seen: "int" in (seen.dtype or "")
            )
            yield Change(
                call, Effect.RAISES, "1.7", problem, advice, outcome, needs=_ROUNDING_MODE_CAME
            )


def _extremes_of_masks(unit: PyUnit) -> Iterator[Change]:
    """Yield the like of `(x > 0).argmax()`."""
    problem = "argmax and argmin take no bools, which a comparison gives since torch 1.2"
    for call in _calls_that_raised(unit, r"argm(ax|in)\b.*[Bb]ool", least_arguments=0):
        if not isinstance(call.func, ast.Attribute) or not call.func.attr.startswith("argm"):
            continue
        is_a_function = resolved_name(unit, call.func.value) == "torch"
        if is_a_function and not call.args:
            continue
        mask = call.args[0] if is_a_function else call.func.value
        rewrite = Rewrite(mask, code("mask.byte()", mask=mask), ("only bool tensors come here",))
        outcome = unless_others_come(unit, rewrite, mask, lambda seen: seen.dtype == "bool")
        yield Change(call, Effect.RAISES, "1.2", problem, "call .byte() on the mask", outcome)


def _joined_scalars(unit: PyUnit) -> Iterator[Change]:
    """Yield the like of `torch.cat(losses)`."""
    problem = "cat cannot join losses or full reductions, which have no dimension since torch 1.0"
    for call in _calls_that_raised(unit, "zero-dimensional tensor .* concat", least_arguments=1):
        if resolved_name(unit, call.func) == "torch.cat":
            condition = "none of the tensors here ever has a dimension"
            rewrite = Rewrite(call.func, code("torch.stack"), (condition,))
            yield Change(call, Effect.RAISES, "1.0", problem, "use torch.stack", rewrite)


def _indexed_arrays(unit: PyUnit) -> Iterator[Change]:
    """Yield each `loss.numpy()[0]`."""
    problem = "a loss or a full reduction has no dimension to index since torch 1.0"
    for subscript in unit.nodes(ast.Subscript):
        match subscript:
            case ast.Subscript(ast.Call(ast.Attribute(tensor, "numpy"), [], []), ast.Constant(0)):
                if failed_with(unit, subscript, "too many indices for array"):
                    condition = "the tensor here never has more than one element"
                    rewrite = Rewrite(subscript, code("tensor.item()", tensor=tensor), (condition,))
                    yield Change(subscript, Effect.RAISES, "1.0", problem, "use .item()", rewrite)


def _exports_without_onnxscript(unit: PyUnit) -> Iterator[Change]:
    """Yield each `torch.onnx.export` that fails as the package of the new exporter is missing."""
    problem = "since torch 2.9 onnx.export needs onnxscript, which is not installed"
    advice = "install it, or pass dynamo=False"
    for call in _calls_that_raised(unit, "No module named .onnxscript", least_arguments=0):
        keywords = {keyword.arg for keyword in call.keywords}
        is_the_export = resolved_name(unit, call.func) == "torch.onnx.export"
        if is_the_export and keywords.isdisjoint({"dynamo", None}):
            rewrite = with_keywords(call, dynamo="False").assuming("you want the old exporter")
            yield Change(call, Effect.RAISES, "2.9", problem, advice, rewrite)


def _writes_to_parameters(unit: PyUnit) -> Iterator[Change]:
    """Yield the like of `layer.bias[:n] += 1`, which sets a parameter's first values."""
    problem = "since torch 1.8 a view of a parameter cannot be changed in place under autograd"
    advice = "write to its .data, or under torch.no_grad()"
    for written in _written_views_of_leaves(unit):
        tensor = written.value if isinstance(written, ast.Subscript) else written
        # A function's argument may also be a tensor whose change autograd has to follow.
        if _is_a_view_of_an_attribute(unit, tensor):
            rewrite = Rewrite(tensor, code("tensor.data", tensor=tensor))
            rewrite = rewrite.assuming("no gradient is meant to flow through the change")
            yield Change(written, Effect.RAISES, "1.8", problem, advice, rewrite)


def _written_views_of_leaves(unit: PyUnit) -> Iterator[ast.expr]:
    """Yield what is written to by each `x[i] = v`, `x[i] += v` and `x.fill_(v)` that failed so."""
    for subscript in unit.nodes(ast.Subscript):
        if isinstance(subscript.ctx, ast.Store):
            statement = unit.statement_of(subscript)
            if any(failed_with(unit, node, _VIEW_OF_A_LEAF) for node in (subscript, statement)):
                yield subscript
    for call in _calls_that_raised(unit, _VIEW_OF_A_LEAF, least_arguments=0):
        is_a_statement = isinstance(unit.parent[call], ast.Expr)
        if is_a_statement and isinstance(call.func, ast.Attribute) and call.func.attr.endswith("_"):
            yield call.func.value


def _is_a_view_of_an_attribute(unit: PyUnit, tensor: ast.expr) -> bool:
    """Tell whether a tensor is like `layer.bias`, a view of that, or a variable that holds one."""
    values = possible_values(unit, tensor) if isinstance(tensor, ast.Name) else [tensor]
    return bool(values) and all(isinstance(_viewed(value), ast.Attribute) for value in values)


def _viewed(tensor: ast.expr | None) -> ast.expr | None:
    """Return the `x` of the like of `x.view(2, -1)[0]`."""
    match tensor:
        case ast.Subscript(whole):
            return _viewed(whole)
        case ast.Call(ast.Attribute(whole, method)) if method in _VIEWING_METHODS:
            return _viewed(whole)
    return tensor

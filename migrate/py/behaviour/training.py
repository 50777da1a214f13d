"""Optimizers, schedulers and parameters that no longer behave as a training loop expects."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from migrate.core.version import TorchVersion
from migrate.py.behaviour.calls import TorchCall, function_calls, name_called, operator_calls
from migrate.py.behaviour.changes import Certainty, Change, Effect
from migrate.py.behaviour.receivers import is_the_projects_too
from migrate.py.editing.recipes.new_code import Rewrite, code, with_keywords, with_method
from migrate.py.editing.recipes.writing import text_for
from migrate.py.model.effects import is_literal
from migrate.py.model.observed import failed_with, is_on_trial
from migrate.py.model.types.classes import INT
from migrate.py.model.types.questions import (
    is_class_proved,
    is_instance,
    is_number,
    is_tensor,
    types_of,
)
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import possible_values
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Function, dotted, identifiers, last_name

_SET_TO_NONE = TorchVersion(1, 7)  # the first release with that keyword
_LAST_LR = TorchVersion(1, 4)  # the first with get_last_lr
_HAVE_ZERO_GRAD = ("torch.optim.Optimizer", "torch.nn.Module")
_SCHEDULER = "torch.optim.lr_scheduler.LRScheduler"
_MAY_MAKE_GRADIENTS = ("backward", "closure", "grad", "step")
_FILLS = {"zeros": 0, "zeros_like": 0, "ones": 1, "ones_like": 1}
_RESIZING = ("resize_", "resize_as_", "set_")


def integer_betas(unit: PyUnit) -> Iterator[Change]:
    """Yield each int among Adam's betas, as in `betas=(0, 0.99)`."""
    problem = "Adam's betas must be floats since torch 2.6"
    for betas in _betas(unit):
        call = unit.parent[betas]
        if isinstance(call, ast.keyword):
            call = unit.parent[call]
        rewrites = _betas_as_floats(unit, betas)
        if not rewrites and failed_with(unit, call, "betas must be either"):
            rewrite = Rewrite(betas, code("tuple(map(float, betas))", betas=betas))
            rewrites = [rewrite.assuming("the betas here are never tensors")]
        for rewrite in rewrites:
            if not rewrite.conditions and _reads_betas_back(unit):
                rewrite = rewrite.assuming("the code that reads the betas back can take 0.0 for 0")
            certainty = Certainty.CERTAIN
            types = types_of(unit, rewrite.old)
            may_be_a_float = INT in types and len(types) > 1
            if may_be_a_float and not failed_with(unit, call, "betas must be either"):
                certainty = Certainty.LIKELY
            yield Change(
                rewrite.old,
                Effect.RAISES,
                "2.6",
                problem,
                "write 0.0 for 0",
                rewrite,
                certainty,
                failure="ValueError",
            )


def _betas(unit: PyUnit) -> list[ast.expr]:
    """Return the betas of each Adam and AdamW, and those of any call that a run saw refuse them."""
    found = [call.argument("betas") for call in function_calls(unit, "Adam", "AdamW")]
    if unit.context.observations.failures:
        for keyword in unit.nodes(ast.keyword):
            if keyword.arg == "betas" and failed_with(unit, unit.parent[keyword], "betas must be"):
                found.append(keyword.value)
    return [betas for betas in dict.fromkeys(found) if betas is not None]


def _reads_betas_back(unit: PyUnit) -> bool:
    """Tell whether a module, other than an optimizer's own, may get the betas from an optimizer."""
    if any(dotted(member.value) != "self" for member in unit.attributes_named("defaults")):
        return True
    others = [summary for _, summary in unit.modules.summaries_with("betas") if summary]
    for summary in (unit.summary, *others):
        reads_settings = not summary.attributes_read.isdisjoint({"defaults", "param_groups"})
        if reads_settings and "betas" in summary.strings and "step" not in summary.methods:
            return True
    return False


def _betas_as_floats(unit: PyUnit, betas: ast.expr) -> list[Rewrite]:
    """Return the rewrites that turn each int in an optimizer's `betas` into a float."""
    if not isinstance(betas, ast.Tuple | ast.List):
        for value in possible_values(unit, betas, anywhere=True):
            if isinstance(value, ast.Tuple | ast.List) and _betas_as_floats(unit, value):
                rewrite = Rewrite(betas, code("tuple(map(float, betas))", betas=betas))
                if _is_a_literal_tuple(unit, betas):
                    return [rewrite]
                return [rewrite.assuming("the betas here are never tensors, nor changed later")]
        return []
    rewrites = []
    for beta in betas.elts:
        if INT not in types_of(unit, beta):
            continue
        if isinstance(beta, ast.Constant):
            rewrites.append(Rewrite(beta, code(f"{beta.value!r}.0")))
            continue
        rewrite = Rewrite(beta, code("float(beta)", beta=beta))
        if not is_number(unit, beta) or not is_class_proved(unit, beta):
            rewrite = rewrite.assuming("the betas here are never tensors")
        rewrites.append(rewrite)
    return rewrites


def _is_a_literal_tuple(unit: PyUnit, node: ast.expr) -> bool:
    values = possible_values(unit, node, anywhere=True)
    are_literals = all(isinstance(value, ast.Tuple) and is_literal(value) for value in values)
    return are_literals and is_class_proved(unit, node)


def changed_training(unit: PyUnit) -> Iterator[Change]:
    """Yield the changes to gradients, parameters and rates that alter a training silently."""
    yield from _gradients_read_after_zeroing(unit)
    yield from _clamped_parameters(unit)
    yield from _rates_read_from_outside(unit)
    yield from _resized_data(unit)


def _gradients_read_after_zeroing(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each `zero_grad()` after which a `.grad`, now None, is used."""
    for call in bare_zeroings(unit):
        certainty = _use_of_gradients_after(unit, unit.statement_of(call))
        if certainty is None or is_on_trial(unit, call):  # its trial reports it
            continue
        if change := zeroing_as_before(unit, call):
            problem = f"{change.problem}, and one is used after this"
            yield replace(change, problem=problem, certainty=certainty)


def bare_zeroings(unit: PyUnit) -> Iterator[ast.expr]:
    """Yield each call of a `zero_grad` that has no argument, and is a statement of its own."""
    for member in unit.attributes_named("zero_grad"):
        call = unit.call_of(member)
        if call and not call.args and not call.keywords and isinstance(unit.parent[call], ast.Expr):
            yield call


def zeroing_as_before(unit: PyUnit, call: ast.expr) -> Change | None:
    """Return the change at a bare `zero_grad()`, or None if that method may not be torch's."""
    assert isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
    owner = call.func.value
    if is_instance(unit, owner, *_HAVE_ZERO_GRAD) is False:
        return None
    may_be_overridden = not _is_torchs_own(unit, owner) and unit.modules.defines_method("zero_grad")
    # In a test, the trial itself shows whether the method takes the keyword.
    is_tried_in_a_test = is_on_trial(unit, call) and unit.modules.is_a_test(unit.context.path)
    if may_be_overridden and not is_tried_in_a_test:
        return None
    problem = "zero_grad() sets each .grad to None since torch 2.0"
    rewrite = with_keywords(call, set_to_none="False")
    advice = "pass set_to_none=False"
    return Change(call, Effect.DIFFERS, "2.0", problem, advice, rewrite, needs=_SET_TO_NONE)


def _is_torchs_own(unit: PyUnit, node: ast.expr) -> bool:
    """Tell whether an object is of one of torch's classes, and not of a subclass in the project."""
    return all(is_under(type_.name, "torch") for type_ in types_of(unit, node))


def _use_of_gradients_after(unit: PyUnit, zeroing: ast.stmt) -> Certainty | None:
    """Say how sure it is that a `.grad` is used as a tensor before any is made again."""
    block, index = unit.place_of(zeroing)
    certainty = Certainty.CERTAIN
    for statement in block[index + 1 :]:
        nodes = list(ast.walk(statement))
        gradients = [
            node for node in nodes if isinstance(node, ast.Attribute) and node.attr == "grad"
        ]
        callees = [name_called(node) for node in nodes if isinstance(node, ast.Call)]
        if any(word in callee for callee in callees for word in _MAY_MAKE_GRADIENTS):
            return None
        if gradients:
            return (
                certainty if all(_is_used_as_a_tensor(unit, node) for node in gradients) else None
            )
        if callees:  # any call may run a backward pass
            certainty = Certainty.POSSIBLE
    return None


def _is_used_as_a_tensor(unit: PyUnit, gradient: ast.Attribute) -> bool:
    parent = unit.parent[gradient]
    return isinstance(parent, ast.Attribute | ast.Subscript | ast.BinOp | ast.AugAssign)


def _clamped_parameters(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each clamped parameter, which gets no gradient at its bound."""
    problem = "clamp passes no gradient at its bound since torch 2.14, so a parameter there stays"
    for call in operator_calls(
        unit, "clamp", "clip", "clamp_min", "clamp_max", is_name_telling=False
    ):
        parameter = call.operand
        if parameter is None or not is_instance(unit, parameter, "torch.nn.Parameter"):
            continue
        bounds = _bounds_of(call)
        if not bounds or _is_without_gradients(unit, call.node):
            continue
        starts = _initial_values(unit, parameter)
        literals = {bound.value for bound in bounds.values() if isinstance(bound, ast.Constant)}
        certainty = Certainty.CERTAIN if starts & literals else Certainty.POSSIBLE
        # It is not rewritten: moving the parameter's start off the bound is nearly always better.
        old_form = text_for(unit, _clamp_with_old_gradient(call, parameter, bounds))
        advice = f"start it inside the bounds, or write `{old_form}`"
        yield Change(call.node, Effect.DIFFERS, "2.14", problem, advice, None, certainty)


def _bounds_of(clamp: TorchCall) -> dict[str, ast.expr]:
    bounds = {}
    for name in ("min", "max"):
        bound = clamp.argument(name)
        if bound is not None and ast.unparse(bound) != "None":
            bounds[name] = bound
    return bounds


def _is_without_gradients(unit: PyUnit, node: ast.expr) -> bool:
    """Tell whether `node` stands under `torch.no_grad()`, as a block or as a decorator."""
    for ancestor in unit.around(node):
        marks: list[ast.expr] = []
        if isinstance(ancestor, ast.With):
            marks = [item.context_expr for item in ancestor.items]
        elif isinstance(ancestor, Function):
            marks = ancestor.decorator_list
        if any(identifiers(mark) & {"no_grad", "inference_mode"} for mark in marks):
            return True
    return False


def _initial_values(unit: PyUnit, parameter: ast.expr) -> set[object]:
    """Return the 0 of a parameter that is made as `Parameter(torch.zeros(n))`, or likewise 1."""
    makers = possible_values(unit, parameter)
    if isinstance(parameter, ast.Attribute):
        stores = unit.attributes_named(parameter.attr)
        assigned = [unit.names.assigned_value(store) for store in stores]
        makers = [value for value in assigned if value]
    values: set[object] = set()
    for maker in makers:
        match maker:
            case ast.Call(_, [ast.Call(fill), *_]) if last_name(fill) in _FILLS:
                values.add(_FILLS[last_name(fill)])
    return values


def _clamp_with_old_gradient(clamp: TorchCall, x: ast.expr, bounds: dict[str, ast.expr]) -> Rewrite:
    tests = {"min": "(x >= min)", "max": "(x <= max)"}
    is_inside = " & ".join(tests[name] for name in bounds)
    keywords = ", ".join(f"{name}={name}" for name in bounds)
    template = f"torch.where({is_inside}, x, x.detach().clamp({keywords}))"
    return Rewrite(clamp.node, code(template, x=x, **bounds))


def _rates_read_from_outside(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each call of a scheduler's `get_lr()` from outside its class."""
    problem = "since torch 1.4 a scheduler's get_lr() works out the next step, not the current rate"
    if unit.attributes_named("_get_lr_called_within_step"):
        return  # the code stands in for the scheduler's own step, and wants the next rate
    for member in unit.attributes_named("get_lr"):
        call = unit.call_of(member)
        owner = member.value
        if call is None or call.args or dotted(owner) == "self" or isinstance(owner, ast.Call):
            continue
        if is_instance(unit, owner, _SCHEDULER) and _is_torchs_own(unit, owner):
            certainty = Certainty.CERTAIN
        elif "sched" in last_name(owner).lower() and not is_the_projects_too(unit, "get_lr"):
            certainty = Certainty.LIKELY
        else:
            continue
        rewrite = with_method(call, "get_last_lr").assuming("you want the rate that is in use")
        advice = "use get_last_lr()"
        yield Change(
            call, Effect.DIFFERS, "1.4", problem, advice, rewrite, certainty, needs=_LAST_LR
        )


def _resized_data(unit: PyUnit) -> Iterator[Change]:
    """Yield each `x.data.resize_(...)`, which now resizes only a detached copy of `x`."""
    for method in _RESIZING:
        for member in unit.attributes_named(method):
            data = member.value
            if not isinstance(data, ast.Attribute) or data.attr != "data":
                continue
            if unit.call_of(member) and is_tensor(unit, data.value) is not False:
                problem = f"x.data.{method}() leaves x as it is since torch 1.1"
                rewrite = Rewrite(data, data.value).assuming("the tensor needs no gradient")
                advice = "call it on x itself, under torch.no_grad()"
                yield Change(data, Effect.DIFFERS, "1.1", problem, advice, rewrite)

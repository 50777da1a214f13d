"""Turning the instances of an autograd.Function into calls of its `.apply`."""

import ast

from migrate.core.finding import Refusal
from migrate.py.editing.calls import Argument
from migrate.py.editing.plans.steps import Plan
from migrate.py.model.binding import bind, positional_parameters, signature_of
from migrate.py.model.classes import Class
from migrate.py.model.effects import has_no_effect, is_literal
from migrate.py.model.flow import readers_of
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, dotted
from migrate.releases.parameters import Signature


def holders_of_instance(unit: PyUnit, call: ast.Call) -> list[ast.expr]:
    """Return the reads of the variable or attribute that `call` is assigned to, or else `call`."""
    match unit.parent[call]:
        case ast.Assign([ast.Name(name) as target]) if len(unit.names.bindings(name, target)) == 1:
            return list(unit.names.loads_of(name, target))
        case ast.Assign([ast.Attribute() as target]):
            readers = readers_of(unit, target).nodes
            return [reader for reader in readers if dotted(reader) == dotted(target)]
    return [call]


def convert_instance(plan: Plan, unit: PyUnit, creation: ast.Call, function: Class) -> None:
    """Turn `F(k)(x)` into `F.apply(x, k)`, and an `F(k)` that is kept into a function."""
    call = unit.call_of(creation)
    if not all(unit.call_of(holder) for holder in holders_of_instance(unit, creation)):
        plan.refuse(Refusal("an instance is used for more than calling it"))
        return
    state = _arguments_for_state(unit, creation, function)
    if isinstance(state, Refusal):
        plan.refuse(state)
    elif not state or call:
        plan.replace(creation, "{function}.apply", function=creation.func)
        if call and state:
            inputs = [Argument(value, None) for value in call.args]
            values = [Argument(value, None) for value in state.values()]
            plan.pass_arguments(call, inputs + values)
    else:
        _keep_as_function(plan, creation, state)


def _keep_as_function(plan: Plan, creation: ast.Call, state: dict[str, ast.expr | str]) -> None:
    """Write a lambda whose defaults hold the state, so that it is worked out once, as before."""
    parts = {}
    parameters = ["*inputs"]
    arguments = ["*inputs"]
    for name, value in state.items():
        if isinstance(value, str):
            arguments.append(value.replace("{", "{{").replace("}", "}}"))
            continue
        parts[f"{name}_value"] = value
        if is_literal(value):
            arguments.append(f"{{{name}_value}}")
        else:
            parameters.append(f"{name}={{{name}_value}}")
            arguments.append(name)
    template = f"lambda {', '.join(parameters)}: {{function}}.apply({', '.join(arguments)})"
    plan.replace(creation, template, function=creation.func, **parts)


def _arguments_for_state(
    unit: PyUnit, creation: ast.Call, function: Class
) -> dict[str, ast.expr | str] | Refusal:
    """Return what `.apply` must get after the inputs: nodes, or the code of a skipped default."""
    has_arguments = bool(creation.args or creation.keywords)
    if not has_arguments and not state_of(function):
        return {}
    signature = _signature_of_state(unit, creation, function)
    if signature is None:
        return Refusal("it is not certain which inputs the instance gets")
    binding = bind(creation, signature)
    if not binding.fits or not binding.is_whole:
        return Refusal("the constructor's arguments cannot be matched to its parameters")
    if not all(has_no_effect(unit, value, on_trust=True) for value in binding.given.values()):
        return Refusal("an argument of the constructor would run later")
    arguments: dict[str, ast.expr | str] = {}
    remaining = dict(binding.given)
    for parameter in positional_parameters(signature):
        if not remaining:
            break
        if parameter.name in remaining:
            arguments[parameter.name] = remaining.pop(parameter.name)
        elif parameter.default and is_literal(ast.parse(parameter.default, mode="eval").body):
            arguments[parameter.name] = parameter.default
        else:
            return Refusal(f"the default of {parameter.name} would have to be written out")
    return arguments


def _signature_of_state(unit: PyUnit, creation: ast.Call, function: Class) -> Signature | None:
    """Return the constructor's parameters, or once that is gone, `forward`'s after the inputs."""
    forward = function.method("forward")
    calls = [unit.call_of(holder) for holder in holders_of_instance(unit, creation)]
    counts = set()
    for call in calls:
        if call is None or call.keywords or any(isinstance(arg, ast.Starred) for arg in call.args):
            return None
        counts.add(len(call.args))
    if forward is None or len(counts) != 1:
        return None
    (count,) = counts
    if constructor := function.method("__init__"):
        if count != len(inputs_of(forward)):
            return None
        return signature_of(constructor).without_receiver()
    return Signature(signature_of(forward).parameters[1 + count :])


def state_of(function: Class) -> list[str]:
    """Return the names of the constructor's parameters."""
    constructor = function.method("__init__")
    return inputs_of(constructor) if constructor else []


def inputs_of(method: Function) -> list[str]:
    """Return the names of a method's parameters, without the receiver."""
    return [parameter.arg for parameter in method.args.args[1:]]

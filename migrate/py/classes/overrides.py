"""A method that overrides one of torch's, and that torch can no longer call, or no longer does."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.core.version import TorchVersion
from migrate.py.classes.members import takes_an_instance
from migrate.py.editing.calls import Argument, arguments_of
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.model.binding import bind_values, parameter_for, positional_parameters, signature_of
from migrate.py.model.classes import (
    Ancestry,
    Class,
    ancestry_of,
    descendants_of,
    is_named_in,
    is_super_call,
    references_to,
    torch_bases_of,
)
from migrate.py.model.flow import holders_of
from migrate.py.model.graph.summary import Role
from migrate.py.model.observed import failed_anywhere_with
from migrate.py.model.reach.control_flow import reach
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.tree import Function, identifiers, last_name
from migrate.releases import index
from migrate.releases.parameters import NOT_SIMPLE, Parameter, ParameterKind, Signature
from migrate.releases.sets import NEWEST, since
from migrate.releases.signature_history import eras_of
from migrate.releases.subclassing import Callback, callbacks_of, private_successor

# A class is of no use if one of these fails.
_ESSENTIAL = frozenset({"__call__", "__init__", "__iter__", "forward", "step"})


def outdated_overrides(subclass: Class) -> Iterator[Finding]:
    """Yield a finding for each method that refuses torch's call, or that torch no longer calls."""
    unit, definition = subclass
    bases = torch_bases_of(unit, definition)
    for method in definition.body:
        if not bases or not isinstance(method, Function) or not takes_an_instance(method):
            continue
        findings: list[Finding] = []
        for callback in callbacks_of(method.name):
            findings.extend(_refusing(subclass, method, callback))
        if findings:
            yield max(findings, key=lambda finding: finding.level)
        for base in bases:
            yield from _no_longer_called(subclass, method, base)


def _no_longer_called(subclass: Class, method: Function, base: str) -> Iterator[Finding]:
    """Yield a warning for an override of a method that torch now has under a private name."""
    unit = subclass.unit
    successor = private_successor(base, method.name)
    if successor is None:
        return
    if any(is_named_in(ancestor, successor) for ancestor in ancestry_of(subclass).classes):
        return
    renamed = index.has_instance_attribute(base, successor).present
    is_too_young = unit.context.target.predates(min(renamed)) is False
    if is_too_young or _level_at(unit, method, min(renamed)) is not Level.ERROR:
        return
    message = (
        f"{base} calls {successor} in place of {method.name} since torch {min(renamed)}, and so "
        f"passes this override by; add `{successor} = {method.name}` to the class"
    )
    plan = Plan(unit)
    plan.define_after(method, f"{successor} = {method.name}")
    fix: Fix | Refusal = plan.finish("torch is meant to call this method")
    if _calls_of_base(unit, method):
        fix = Refusal("it calls the base's method of the old name")
    yield finding_with(unit, method.args.args[0], message, fix, Level.WARNING, "method")


def _level_at(unit: PyUnit, method: Function, first: TorchVersion) -> Level | None:
    return level_of(unit, method.args.args[0], "", since(first), "TypeError")


def _refusing(subclass: Class, method: Function, callback: Callback) -> Iterator[Finding]:
    """Yield a finding if a method refuses a call of torch's, and took all that an older one had."""
    unit = subclass.unit
    own = signature_of(method).without_receiver()
    if _takes(own, callback) or method.decorator_list:
        return
    eras = eras_of(f"{callback.owner}.{method.name}")
    refusing = [era for era in eras if not _takes(era.signatures[0], callback)]
    if not refusing or refusing[-1] is eras[-1]:
        return
    first = eras[eras.index(refusing[-1]) + 1].first
    signature = eras[-1].signatures[0]
    missing = _parameters_missing(own, signature, callback)
    known = {declared_parameter.name for declared_parameter in eras[0].signatures[0].parameters}
    if not missing or any(parameter.name in known for parameter in missing):
        return  # it has never worked, so torch is not meant to call it
    worst = _harm(subclass, callback)
    level = _level_at(unit, method, first)
    if worst is None or level is None:
        return

    caller = callback.container or f"{callback.owner.rpartition('.')[2]}.{callback.callers[0]}"
    names = " and ".join(parameter.name for parameter in missing)
    message = f"since torch {first}, {caller} passes {names} to {method.name}, which this override"
    message += " does not take; add it, and pass it on to the base's method"
    fix = _accept(unit, method, missing, callback, first) if level is Level.ERROR else None
    yield finding_with(unit, method.args.args[0], message, fix, min(level, worst), "method")


def _takes(signature: Signature, callback: Callback) -> bool:
    keywords = [(keyword, None) for keyword in callback.keywords]
    binding = bind_values(signature, [None] * callback.positional, keywords)
    return binding.fits or bool(binding.missing and not binding.surplus and not binding.unknown)


def _parameters_missing(own: Signature, base: Signature, callback: Callback) -> list[Parameter]:
    """Return the base's parameters that the call fills, and for which the override has no room."""
    kinds = {parameter.kind for parameter in own.parameters}
    missing = []
    if ParameterKind.VAR_POSITIONAL not in kinds:
        missing += positional_parameters(base)[
            len(positional_parameters(own)) : callback.positional
        ]
    if ParameterKind.VAR_KEYWORD not in kinds:
        for parameter in base.parameters:
            if parameter.name in callback.keywords and not parameter_for(own, parameter.name):
                missing.append(parameter)
    return missing


def _harm(subclass: Class, callback: Callback) -> Level | None:
    """Return how bad it is that the class refuses a call, or None if torch never makes it there."""
    unit = subclass.unit
    refusal = rf"\b{subclass.node.name}\.{callback.method}\(\) (got an unexpected|takes)"
    if failed_anywhere_with(unit, refusal):
        return Level.ERROR
    if callback.container and _is_given_to(subclass, callback.container):
        return Level.ERROR
    ancestry = ancestry_of(subclass)
    bases = [
        base for base in ancestry.foreign_bases if index.is_subclass(base, callback.owner, NEWEST)
    ]
    if not bases:
        return None
    if callback.container:
        sightings = unit.modules.mentions(callback.container)
        is_used = any(sighting.role is Role.CALL for sighting in sightings)
        return Level.WARNING if is_used else None
    callers = [name for name in callback.callers if _runs_torchs(ancestry, name, callback)]
    if not callers:
        return None
    is_certain = ancestry.is_whole and bases == ancestry.foreign_bases
    is_essential = not _ESSENTIAL.isdisjoint(callers) and not descendants_of(subclass)
    return Level.ERROR if is_certain and is_essential else Level.WARNING


def _runs_torchs(ancestry: Ancestry, caller: str, callback: Callback) -> bool:
    """Tell whether torch's own method of that name runs, and is not replaced by the project's."""
    if caller == callback.method:  # the call is that of a module on its children
        return True
    for ancestor in ancestry.classes:
        method = ancestor.method(caller)
        if method and not _calls_of_base(ancestor.unit, method):
            return False
    return True


def _is_given_to(layer: Class, container: str) -> bool:
    """Tell whether the project passes an instance of a class to a container, in any module."""
    for unit, reference in references_to(layer):
        creation = unit.call_of(reference)
        if creation is None:
            continue
        for holder in holders_of(unit, creation):
            call = unit.parent[holder]
            if isinstance(call, ast.keyword):
                call = unit.parent[call]
            name = resolved_name(unit, call.func) if isinstance(call, ast.Call) else None
            if name and name.startswith("torch.") and index.is_subclass(name, container, NEWEST):
                return True
    return False


def _calls_of_base(unit: PyUnit, method: Function) -> list[ast.Call]:
    """Return each `super().method(...)` and `Base.method(self, ...)` in a method of that name."""
    calls = []
    receiver = method.args.args[0].arg if method.args.args else ""
    for member in unit.attributes_named(method.name):
        call = unit.call_of(member)
        if call is None or not unit.is_within(call, method):
            continue
        passes_self = bool(call.args) and last_name(call.args[0]) == receiver
        if passes_self or is_super_call(member.value):
            calls.append(call)
    return calls


def _accept(
    unit: PyUnit,
    method: Function,
    missing: list[Parameter],
    callback: Callback,
    first: TorchVersion,
) -> Fix | Refusal:
    """Return the fix that gives a method the missing parameters, and passes them on to its base."""
    names = [parameter.name for parameter in missing]
    variables = {node.id for node in ast.walk(method) if isinstance(node, ast.Name)}
    if not variables.isdisjoint(names):
        return Refusal(f"the method has a variable named {names[0]}")
    by_position = [name for name in names if name not in callback.keywords]
    if by_position and method.args.kwonlyargs:
        return Refusal("the method's own keyword-only parameters are in the way")
    calls = _calls_of_base(unit, method)
    condition = f"the method's own code may ignore {' and '.join(names)}"
    must_suit_older = bool(calls) and unit.context.target.predates(first) is True
    if must_suit_older and not by_position and _has_room_for_kwargs(method, calls):
        return _pass_on_kwargs(unit, method, calls).finish(condition)
    plan = Plan(unit)
    plan.add_parameters(
        method,
        [
            f"{declared_parameter.name}={_default_of(declared_parameter)}"
            for declared_parameter in missing
        ],
    )
    for call in calls:
        arguments = arguments_of(call)
        passed = {keyword.arg for keyword in call.keywords}
        arguments += [Argument(name, name) for name in names if name not in passed]
        plan.pass_arguments(call, arguments)
    if not calls:
        return plan.finish(condition)
    return plan.finish(condition, reach(unit, method).floor_for(first))


def _has_room_for_kwargs(method: Function, calls: list[ast.Call]) -> bool:
    """Tell whether `**kwargs` can be added to a method, and to its calls of the base's."""
    parameters = {parameter.name for parameter in signature_of(method).parameters}
    if "kwargs" in parameters | identifiers(method):
        return False
    return not any(call.keywords for call in calls)  # one of those might come twice


def _pass_on_kwargs(unit: PyUnit, method: Function, calls: list[ast.Call]) -> Plan:
    """Plan to hand the base whatever keywords torch passes, which suits an older torch too."""
    plan = Plan(unit)
    plan.add_parameters(method, ["**kwargs"])
    for call in calls:
        plan.pass_arguments(call, [*arguments_of(call), Argument("**kwargs", None)])
    return plan


def _default_of(parameter: Parameter) -> str:
    default = parameter.default
    if default is None or default == NOT_SIMPLE or default.startswith("torch."):
        return "None"
    return default

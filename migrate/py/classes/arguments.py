"""A call whose arguments suited an older signature of torch, and how to write it now.

An old release says what each argument meant. The call is then written anew, so that each value gets
to the same parameter as it did there.
"""

import ast
import copy
from collections.abc import Collection
from typing import NamedTuple

from migrate.core.finding import Refusal
from migrate.py.editing.calls import Argument, arguments_of, condition_for_deleting
from migrate.py.model.binding import Binding, bind, parameter_for, positional_parameters
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import last_name
from migrate.releases.parameters import Parameter, Signature
from migrate.releases.sets import NONE, Releases
from migrate.releases.signature_history import Era, eras_of, old_default
from migrate.releases.subclassing import value_of_new_parameter


class TorchCall(NamedTuple):
    node: ast.Call
    function: str  # torch's dotted name for what is called
    receiver: ast.expr | None = None  # the `self` that `Base.method(self, x)` passes

    def bound_in(self, era: Era) -> Binding[ast.expr] | None:
        """Return the arguments by parameter, for the first overload that takes them, if any."""
        for signature in era.signatures:
            binding = self.bound_to(signature)
            if binding.fits:
                return binding
        return None

    def bound_to(self, signature: Signature) -> Binding[ast.expr]:
        if self.receiver is None:
            return bind(self.node, signature)
        call = copy.copy(self.node)
        call.args = [argument for argument in call.args if argument is not self.receiver]
        return bind(call, signature)


class Move(NamedTuple):
    """An argument by position that another parameter now gets."""

    value: ast.expr
    old: Parameter
    new: Parameter

    @property
    def looks_old(self) -> bool | None:
        """Whether the argument is meant for the old parameter or the new; None if unsure."""
        name = last_name(self.value).lstrip("_")
        if name in (self.old.name, self.new.name):
            return name == self.old.name
        suits_old = _is_like_default(self.value, self.old)
        if suits_old != _is_like_default(self.value, self.new):
            return suits_old
        return None


def _is_like_default(value: ast.expr, parameter: Parameter) -> bool:
    """Tell whether a literal is of the same kind as a default: a flag, a number or a text."""
    if not isinstance(value, ast.Constant) or parameter.default is None:
        return False
    default = ast.parse(parameter.default, mode="eval").body
    if not isinstance(default, ast.Constant):
        return False
    kinds = {type(value.value), type(default.value)}
    return len(kinds) == 1 or kinds == {int, float}


def moves_between(old: Binding[ast.expr], new: Binding[ast.expr]) -> list[Move]:
    """Return the arguments that change their meaning. A parameter that is renamed keeps its own."""
    old_names = {parameter.name for parameter in old.signature.parameters}
    new_names = {parameter.name for parameter in new.signature.parameters}
    moves = []
    places = zip(
        positional_parameters(old.signature), positional_parameters(new.signature), strict=False
    )
    for before, now in places:
        value = old.given.get(before.name)
        if value is None or new.given.get(now.name) is not value or before.name == now.name:
            continue
        if before.name in new_names or now.name in old_names:
            moves.append(Move(value, before, now))
    return moves


class Rewritten(NamedTuple):
    """The arguments that say on a new release what a call said on an old one."""

    arguments: list[Argument]
    condition: str | None


def rewritten(
    unit: PyUnit, call: TorchCall, old: Binding[ast.expr], signature: Signature
) -> Rewritten | Refusal:
    """Return a call's arguments for `signature`, given what each meant under the old one."""
    if old.has_star or old.surplus:
        return Refusal("the call passes a list of arguments")
    meanings = {value: name for name, value in old.given.items()}
    condition = None
    values: list[tuple[str | None, Argument]] = []  # each with its parameter, if that is named
    for argument in arguments_of(call.node):
        value = argument.value
        assert isinstance(value, ast.expr)
        if value is call.receiver:
            continue
        meaning = (
            _name_now(meanings[value], old.signature, signature) if value in meanings else None
        )
        if value not in meanings or meaning:
            values.append((meaning, argument))
            continue
        outcome = condition_for_deleting(unit, call.function, meanings[value], value)
        if isinstance(outcome, Refusal):
            return outcome
        condition = condition or outcome

    for parameter in required_besides(signature, {name for name, _ in values}):
        if old.has_double_star:
            return Refusal(f"the call may pass {parameter} among its **options")
        code = value_of_new_parameter(call.function, parameter)
        code = code or old_default(call.function, parameter)
        if code is None or ("self." in code and not _is_called_on_self(call)):
            return Refusal(f"nothing says what to pass for {parameter}")
        values.append((parameter, Argument(code, parameter)))
    arguments = _by_position_or_keyword(values, old.signature, signature)
    if call.receiver:
        arguments.insert(0, Argument(call.receiver, None))
    return Rewritten(arguments, condition)


def _name_now(name: str, old: Signature, new: Signature) -> str | None:
    """Return the parameter that `name` has become, or None if it is gone."""
    if parameter := parameter_for(new, name):
        return parameter.name
    old_places = [parameter.name for parameter in positional_parameters(old)]
    new_places = [parameter.name for parameter in positional_parameters(new)]
    if name in new_places:
        return name
    is_renamed = name in old_places and len(old_places) == len(new_places)
    if is_renamed and new_places[old_places.index(name)] not in old_places:
        return new_places[old_places.index(name)]
    return None


def required_besides(signature: Signature, given: Collection[str | None]) -> list[str]:
    """Return the parameters without a default that are not among `given`."""
    required = [parameter for parameter in signature.parameters if parameter.default is None]
    return [
        parameter.name
        for parameter in required
        if not parameter.is_variadic and parameter.name not in given
    ]


def _is_called_on_self(call: TorchCall) -> bool:
    match call.node.func:
        case ast.Attribute(ast.Name("self") | ast.Call(ast.Name("super"))):
            return True
    return call.receiver is not None and last_name(call.receiver) == "self"


def _by_position_or_keyword(
    values: list[tuple[str | None, Argument]], old: Signature, new: Signature
) -> list[Argument]:
    """Leave an argument by position while its place is the same. From there on, use keywords.

    One that merely slid into its new place would be taken for the old parameter by the next run.
    """
    old_places = [_name_now(parameter.name, old, new) for parameter in positional_parameters(old)]
    new_places = [parameter.name for parameter in positional_parameters(new)]
    places = list(zip(old_places, new_places, strict=False))
    arguments: list[Argument] = []
    is_in_place = True
    for index, (name, argument) in enumerate(values):
        if argument.keyword or index >= len(places) or places[index] != (name, name):
            is_in_place = False
        if is_in_place or name is None:
            arguments.append(argument)
        else:
            arguments.append(Argument(argument.value, name))
    return arguments


def releases_unfit_for(call: TorchCall, arguments: list[Argument], newest: Era) -> Releases:
    """Return the releases on which the new arguments fail, or do not mean what they do now."""
    trial = ast.Call(call.node.func, [], [])
    spread = {keyword.value for keyword in call.node.keywords if keyword.arg is None}
    for value, keyword in arguments:
        node = ast.parse(value, mode="eval").body if isinstance(value, str) else value
        if keyword or node in spread:
            trial.keywords.append(ast.keyword(keyword, node))
        else:
            trial.args.append(node)
    new_call = call._replace(node=trial)
    meant = new_call.bound_in(newest)
    unfit = NONE
    for era in eras_of(call.function):
        binding = new_call.bound_in(era)
        if binding is None or meant is None or moves_between(binding, meant):
            unfit |= era.releases
    return unfit

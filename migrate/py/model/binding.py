"""The binder: which argument of a call fills which parameter of a signature."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from migrate.py.syntax.tree import Function
from migrate.releases.parameters import Parameter, ParameterKind, Signature

Value = TypeVar("Value")


@dataclass
class Binding(Generic[Value]):
    """A call's arguments, sorted by what the signature makes of them."""

    signature: Signature
    given: dict[str, Value] = field(default_factory=dict)  # by the parameter's own name
    surplus: list[Value] = field(default_factory=list)  # by position, past the last named parameter
    unknown: dict[str, Value] = field(default_factory=dict)  # by a keyword that names no parameter
    repeated: list[str] = field(default_factory=list)  # keywords whose parameter is filled already
    has_star: bool = False  # the call has `*args`, so the positions from there on are not known
    has_double_star: bool = False  # the call has `**kwargs`, which may fill any other parameter

    @property
    def is_whole(self) -> bool:
        """Whether every argument is in sight, so that a parameter without one gets its default."""
        return not self.has_star and not self.has_double_star

    @property
    def missing(self) -> list[str]:
        """The required parameters that certainly get no argument."""
        missing = []
        for parameter in self.signature.parameters:
            if (
                parameter.is_variadic
                or parameter.default is not None
                or parameter.name in self.given
            ):
                continue
            in_star = self.has_star and parameter.has_position
            in_double_star = self.has_double_star and parameter.has_keyword
            if not in_star and not in_double_star:
                missing.append(parameter.name)
        return missing

    @property
    def fits(self) -> bool:
        """Whether Python may accept the call."""
        kinds = {parameter.kind for parameter in self.signature.parameters}
        # torch's own functions take a list of sizes loose too, as in `view(2, 3)`.
        takes_more = ParameterKind.VAR_POSITIONAL in kinds or self.signature.takes_loose_ints
        if self.surplus and not takes_more:
            return False
        if self.unknown and ParameterKind.VAR_KEYWORD not in kinds:
            return False
        return not self.repeated and not self.missing


def bind_values(
    signature: Signature, positional: Sequence[Value], keywords: Iterable[tuple[str, Value]]
) -> Binding[Value]:
    """Give each value to its parameter, as Python does. The values may be of any kind."""
    binding: Binding[Value] = Binding(signature)
    places = positional_parameters(signature)
    for parameter, value in zip(places, positional, strict=False):
        binding.given[parameter.name] = value
    binding.surplus.extend(positional[len(places) :])
    for keyword, value in keywords:
        named = parameter_for(signature, keyword)
        if named is None:
            binding.unknown[keyword] = value
        elif named.name in binding.given:
            binding.repeated.append(keyword)
        else:
            binding.given[named.name] = value
    return binding


def bind(
    call: ast.Call, signature: Signature, receiver: ast.expr | None = None
) -> Binding[ast.expr]:
    """Give each argument of `call` to its parameter. A `receiver` comes before the first one."""
    positional = [receiver] if receiver else []
    has_star = False
    for argument in call.args:
        if isinstance(argument, ast.Starred):
            has_star = True
            break
        positional.append(argument)
    keywords = [(keyword.arg, keyword.value) for keyword in call.keywords if keyword.arg]
    binding = bind_values(signature, positional, keywords)
    binding.has_star = has_star
    binding.has_double_star = len(keywords) < len(call.keywords)
    return binding


def positional_parameters(signature: Signature) -> list[Parameter]:
    """Return the named parameters that an argument can fill by position, in order."""
    return [parameter for parameter in signature.parameters if parameter.has_position]


def parameter_for(signature: Signature, keyword: str) -> Parameter | None:
    """Return the named parameter that `keyword=` fills, or None if there is none."""
    for parameter in signature.parameters:
        if parameter.has_keyword and keyword in (parameter.name, *parameter.aliases):
            return parameter
    return None


def signature_of(function: Function | ast.Lambda) -> Signature:
    """Return the signature of a function as it is written, with `self` if it has that."""
    arguments = function.args
    defaults = defaults_of(function)
    groups: list[tuple[ParameterKind, Sequence[ast.arg | None]]] = [
        (ParameterKind.POSITIONAL_ONLY, arguments.posonlyargs),
        (ParameterKind.POSITIONAL_OR_KEYWORD, arguments.args),
        (ParameterKind.VAR_POSITIONAL, [arguments.vararg]),
        (ParameterKind.KEYWORD_ONLY, arguments.kwonlyargs),
        (ParameterKind.VAR_KEYWORD, [arguments.kwarg]),
    ]
    parameters = []
    for kind, group in groups:
        for parameter in group:
            if parameter is None:
                continue
            default = defaults.get(parameter.arg)
            source = ast.unparse(default) if default else None
            parameters.append(Parameter(parameter.arg, kind, source))
    return Signature(tuple(parameters))


def defaults_of(function: Function | ast.Lambda) -> dict[str, ast.expr]:
    """Return the default of each parameter that has one, by the parameter's name."""
    arguments = function.args
    defaults = {}
    positional = [*arguments.posonlyargs, *arguments.args]
    with_defaults = positional[len(positional) - len(arguments.defaults) :]
    for parameter, default in zip(with_defaults, arguments.defaults, strict=True):
        defaults[parameter.arg] = default
    for parameter, optional in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        if optional is not None:
            defaults[parameter.arg] = optional
    return defaults


def named_parameters(function: Function | ast.Lambda) -> list[ast.arg]:
    """Return the parameters of a function, without its `*args` and `**kwargs`."""
    arguments = function.args
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]

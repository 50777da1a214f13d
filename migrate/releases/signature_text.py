"""Signatures and results as the index stores them.

A signature looks much like Python's, with `;` between the parameters. ` | ` parts the overloads:

    (input,x,a:Tensor; dim,axis:int; *; out:TensorList[2]=None) tuple 2 values indices | (...

A parameter is its name, its aliases, its type and its default. After the brackets come the result,
if it is known, and the word `deprecated`. A default holds no `;` or `|`.
"""

from collections.abc import Iterable
from functools import cache

from migrate.releases.parameters import (
    NOT_SIMPLE,
    Parameter,
    ParameterKind,
    Result,
    ResultKind,
    Signature,
)

_STARS = {ParameterKind.VAR_POSITIONAL: "*", ParameterKind.VAR_KEYWORD: "**"}


def format_signatures(overloads: Iterable[Signature]) -> str:
    return " | ".join(_format_signature(signature) for signature in overloads)


@cache  # most are the same in many releases
def parse_signatures(text: str) -> tuple[Signature, ...]:
    return tuple(_parse_signature(overload) for overload in text.split(" | "))


def format_result(result: Result) -> str:
    """Spell a result, as in `tensor`, `tuple 2 values indices` or `property tensor?`."""
    text = str(result.kind)
    if result.may_be_none:
        text += "?"
    if result.kind is ResultKind.TUPLE:
        text = " ".join([text, str(result.length), *result.fields])
    return f"property {text}" if result.is_property else text


def parse_result(text: str) -> Result:
    kind, *of_tuple = text.removeprefix("property ").split()
    return Result(
        ResultKind(kind.removesuffix("?")),
        length=int(of_tuple[0]) if of_tuple else 0,
        fields=tuple(of_tuple[1:]),
        may_be_none=kind.endswith("?"),
        is_property=text.startswith("property "),
    )


def _format_signature(signature: Signature) -> str:
    """Write a signature much as Python does, but with `;` between its parameters."""
    cells = [_format_parameter(parameter) for parameter in signature.parameters]
    kinds = [parameter.kind for parameter in signature.parameters]
    if ParameterKind.KEYWORD_ONLY in kinds and ParameterKind.VAR_POSITIONAL not in kinds:
        cells.insert(kinds.index(ParameterKind.KEYWORD_ONLY), "*")
    if ParameterKind.POSITIONAL_ONLY in kinds:
        cells.insert(kinds.count(ParameterKind.POSITIONAL_ONLY), "/")
    text = f"({'; '.join(cells)})"
    if signature.result:
        text += f" {format_result(signature.result)}"
    if signature.is_deprecated:
        text += " deprecated"
    return text


def _format_parameter(parameter: Parameter) -> str:
    text = _STARS.get(parameter.kind, "") + ",".join([parameter.name, *parameter.aliases])
    if parameter.type:
        text += f":{parameter.type}"
    if parameter.default is not None:
        text += f"={parameter.default}"
    return text


def _parse_signature(text: str) -> Signature:
    inside, _, ending = text.removeprefix("(").rpartition(")")
    result = ending.removesuffix(" deprecated").strip()
    return Signature(
        _parse_parameters(inside.split("; ")) if inside else (),
        is_deprecated=ending.endswith(" deprecated"),
        result=parse_result(result) if result else None,
    )


def _parse_parameters(cells: list[str]) -> tuple[Parameter, ...]:
    """Read a signature's parameters, whose kinds follow from the `/` and `*` among them."""
    parameters = []
    kind = ParameterKind.POSITIONAL_ONLY if "/" in cells else ParameterKind.POSITIONAL_OR_KEYWORD
    for cell in cells:
        if cell == "/":
            kind = ParameterKind.POSITIONAL_OR_KEYWORD
        elif cell == "*":
            kind = ParameterKind.KEYWORD_ONLY
        elif cell.startswith("**"):
            parameters.append(Parameter(cell.removeprefix("**"), ParameterKind.VAR_KEYWORD))
        elif cell.startswith("*"):
            parameters.append(Parameter(cell.removeprefix("*"), ParameterKind.VAR_POSITIONAL))
            kind = ParameterKind.KEYWORD_ONLY
        else:
            parameter = _parse_named_parameter(cell, kind)
            if parameters and _has_a_hidden_default(parameter, after=parameters[-1]):
                parameter = parameter._replace(default=NOT_SIMPLE)
            parameters.append(parameter)
    return tuple(parameters)


def _has_a_hidden_default(parameter: Parameter, after: Parameter) -> bool:
    """Tell whether a Python function's parameter must have a default, though none is listed.

    `inspect` takes a default of `Signature.empty` for none, as with `fx.Graph.placeholder`.
    """
    is_listed_as_required = parameter.default is None and not parameter.type
    return is_listed_as_required and parameter.has_position and after.default is not None


def _parse_named_parameter(cell: str, kind: ParameterKind) -> Parameter:
    declaration, _, default = cell.partition("=")
    names, _, type_name = declaration.partition(":")
    name, *aliases = names.split(",")
    return Parameter(name, kind, default or None, type_name, tuple(aliases))

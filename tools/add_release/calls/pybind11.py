"""The signatures that pybind11 writes at the top of a docstring.

They read `name(self: Store, key: str, timeout: int = 5) -> None`, or are numbered, if several.
"""

import re

from migrate.releases.parameters import Parameter, ParameterKind, Signature
from tools.add_release.calls.interface import (
    UNKNOWN_INTERFACE,
    Interface,
    from_overloads,
    literal_default,
)

# A type can hold commas too, as `Dict[str, int]` does. These are followed by a parameter or a mark.
_BETWEEN_PARAMETERS = re.compile(r", (?=\w+: |\*|/(?:,|$))")
_PARAMETER = re.compile(r"(?P<name>\w+): [^=]*(?:= ?(?P<default>.*))?")
_UNNAMED = re.compile(r"arg\d+")


def documented_interface(name: str, doc: str) -> Interface:
    """Return what the function `name` takes, by its docstring. A method's receiver is included."""
    start = r"^\d+\. " if "Overloaded function." in doc else r"\A"
    overloads = []
    for line in re.findall(rf"{start}{re.escape(name)}\((.*)", doc, re.MULTILINE):
        inside, arrow, _ = line.rpartition(") -> ")
        signature = _parse(inside) if arrow else None
        if signature is None:
            return UNKNOWN_INTERFACE
        overloads.append(signature)
    return from_overloads(overloads) if overloads else UNKNOWN_INTERFACE


def _parse(text: str) -> Signature | None:
    """Read what stands between a signature's brackets. None if that cannot be done."""
    parameters: list[Parameter] = []
    kind = ParameterKind.POSITIONAL_OR_KEYWORD
    for part in _BETWEEN_PARAMETERS.split(text) if text else []:
        if part == "/":
            parameters = _made_positional_only(parameters)
        elif part == "*":
            kind = ParameterKind.KEYWORD_ONLY
        elif part.startswith("**kwargs"):
            parameters.append(Parameter("kwargs", ParameterKind.VAR_KEYWORD))
        elif part.startswith("*args"):
            parameters.append(Parameter("args", ParameterKind.VAR_POSITIONAL))
            kind = ParameterKind.KEYWORD_ONLY
        elif match := _PARAMETER.fullmatch(part):
            default = match["default"] and literal_default(match["default"])
            parameters.append(Parameter(match["name"], kind, default))
            if _UNNAMED.fullmatch(match["name"]):
                parameters = _made_positional_only(parameters)
        else:
            return None
    return Signature(tuple(parameters))


def _made_positional_only(parameters: list[Parameter]) -> list[Parameter]:
    return [parameter._replace(kind=ParameterKind.POSITIONAL_ONLY) for parameter in parameters]

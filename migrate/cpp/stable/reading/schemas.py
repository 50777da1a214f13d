"""The schema of an operator, such as `add(Tensor a, float scale=1.) -> Tensor`."""

import re
from typing import NamedTuple

_NAME = re.compile(r"\s*(?:\w+::)?(?P<name>\w+)(?:\.(?P<overload>\w+))?\s*\(")
_PARAMETERS_AND_RESULTS = re.compile(r"(?P<parameters>.*)\)\s*->\s*(?P<results>.*?)\s*", re.DOTALL)
# What would confuse a split at commas: an alias such as `(a -> *)`, and a default in quotes or
# brackets.
_ALIAS = re.compile(r"\b(Tensor(?:\?|\[\])*)\s*(?:\([^()]*\)|!)")
_TEXT_OR_LIST = re.compile(r"""(?<==)\s*("[^"]*"|'[^']*'|\[[^\]]*\])""")
_ITEM = re.compile(
    r"(?P<type>\w+(?:\?|\[\d*\])*)!?(?:\s+(?P<name>\w+))?(?:\s*=\s*(?P<default>\S.*))?", re.DOTALL
)


class Parameter(NamedTuple):
    """A parameter or a result."""

    type: str  # without its alias or a list's length, as in `Tensor?` or `int[]`
    name: str
    default: str | None


class Schema(NamedTuple):
    name: str  # without its namespace
    overload: str
    parameters: list[Parameter]
    results: list[Parameter]

    @property
    def full_name(self) -> str:
        """The name by which a kernel is registered for it: `add` or `add.out`."""
        return f"{self.name}.{self.overload}" if self.overload else self.name


def parse_schema(text: str) -> Schema | None:
    """Read a schema. Return None for a bare name, and for types such as a Dict or a class."""
    name = _NAME.match(text)
    if name is None:
        return None
    simplified = _TEXT_OR_LIST.sub("...", _ALIAS.sub(r"\1", text[name.end() :]))
    match = _PARAMETERS_AND_RESULTS.fullmatch(simplified)
    if match is None:
        return None
    results = match["results"]
    if results.startswith("(") and results.endswith(")"):
        results = results[1:-1]
    parameter_list = _read_items(match["parameters"])
    result_list = _read_items(results)
    if parameter_list is None or result_list is None:
        return None
    return Schema(name["name"], name["overload"] or "", parameter_list, result_list)


def _read_items(text: str) -> list[Parameter] | None:
    """Read a list of parameters or results, or return None if one cannot be read."""
    items = []
    for piece in text.split(","):
        if piece.strip() in ("", "*"):
            continue
        match = _ITEM.fullmatch(piece.strip())
        if match is None:
            return None
        type_name = re.sub(r"\[\d+\]", "[]", match["type"])
        items.append(Parameter(type_name, match["name"] or "", match["default"]))
    return items

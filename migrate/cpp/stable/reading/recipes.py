"""The recipes of rules/tables/stable.toml, which explains how they are written.

A name of torch's is *canonical* without its first namespace: `cuda::CUDAGuard`.
"""

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from migrate.core.version import TorchVersion
from migrate.cpp.model import macros
from migrate.cpp.stable.reading import parts
from migrate.cpp.stable.reading.kinds import DTYPE, PLAIN, Kind, named_kind, type_of
from migrate.releases import stable
from migrate.releases.tables import table

TORCH_NAMESPACES = ("at", "torch", "c10", "caffe2")
PLACEHOLDER = re.compile(r"\$([a-zA-Z]+\d?)")
_WORD = re.compile(r'\$?\w+|::|"[^"]*"|\S')
_NAME = re.compile(r"(?:at::)?(\w+(?:::\w+)*)")  # `at::cuda::CUDAGuard` or `TORCH_CHECK`
_METHOD = re.compile(r"\$(\w+)(?:\.(\w+)|(?=\[))")  # `$tensor.view`, or `$tensor` before a `[`
_RESULT_KINDS = {
    "Tensor": "tensor",
    "Tensor[]": "tensors",
    "bool": "plain",
    "TensorTensor": "two_tensors",
}


@dataclass(frozen=True, eq=False)
class Recipe:
    """One old form and its new one."""

    name: str  # the method's name, `[` for a subscript, or a canonical name
    receiver: str  # the placeholder before a method; empty for anything else
    pattern: tuple[str, ...]  # the words and placeholders that follow the name
    new: str | None  # None if the code stays
    gives: Kind

    @property
    def is_on_tensor(self) -> bool:
        """Whether it is for a method of a tensor."""
        return self.receiver.startswith(("tensor", "variable"))

    @property
    def takes_tensor_first(self) -> bool:
        """Whether it is for a call whose first argument is a tensor."""
        return len(self.pattern) > 1 and self.pattern[1] in ("$tensor", "$tensor0", "$variable")

    @cached_property
    def since(self) -> TorchVersion:
        """The lowest target with which the result builds."""
        if self.new is not None:
            return parts.lowest_target(self.new)
        method = stable.names().get(f"torch::stable::Tensor::{self.name}")
        if self.receiver == "tensor" and method:
            return max(method.since, stable.FIRST_USEFUL_TARGET)
        return stable.FIRST_USEFUL_TARGET


@dataclass
class Recipes:
    """All recipes by their names, each list in the order in which they are tried."""

    methods: dict[str, list[Recipe]] = field(default_factory=dict)
    names: dict[str, list[Recipe]] = field(default_factory=dict)  # types, functions and constants
    macros: dict[str, list[Recipe]] = field(default_factory=dict)

    def add_rows(self, rows: dict[str, Any], gives: Kind) -> None:
        """Add a section of the table. A list in it has the forms to try, best first."""
        for old, new in rows.items():
            forms = new if isinstance(new, list) else [new]
            for form in forms:
                if form is True:
                    self.add(old, None, gives)
                else:
                    self.add(old, form, gives)

    def add(self, old: str, new: str | None, gives: Kind) -> None:
        """Add one recipe. `new` is None if the code stays."""
        if method := _METHOD.match(old):
            self._add_method(method[1], method[2] or "[", old[method.end() :], new, gives)
        elif named := _NAME.match(old):
            recipe = Recipe(named[1], "", _words(old[named.end() :]), new, gives)
            by_name = self.names if old.startswith("at::") else self.macros
            by_name.setdefault(recipe.name, []).append(recipe)

    def _add_method(
        self, receiver: str, name: str, rest: str, new: str | None, gives: Kind
    ) -> None:
        """Add the recipe for `$receiver.name(...)`, and its twin for `at::name($receiver, ...)`."""
        recipe = Recipe(name, receiver, _words(rest.removeprefix("[")), new, gives)
        self.methods.setdefault(name, []).append(recipe)
        becomes_function = new is not None and not new.startswith("$")
        is_one_call = re.fullmatch(r"\([^()]*\)", rest) is not None
        if recipe.is_on_tensor and becomes_function and is_one_call:
            arguments = f"${receiver}, {rest[1:-1]}".removesuffix(", ")
            self.add(f"at::{name}({arguments})", new, gives)

    def add_operator(self, operator: parts.Operator) -> None:
        """Add a recipe for each number of arguments that an operator can be called with."""
        result = "".join(result.type for result in operator.schema.results)
        gives = named_kind(_RESULT_KINDS[result])
        names = [f"${name}{place}" for place, name in enumerate(operator.placeholders)]
        required = sum(parameter.default is None for parameter in operator.parameters)
        for count in range(required, len(names) + 1):
            arguments = names[:count]
            new = f"{parts.NAMESPACE}::{operator.name}({', '.join(arguments)})"
            if operator.parameters[0].name == "self":
                self.add(f"{arguments[0]}.{operator.name}({', '.join(arguments[1:])})", new, gives)
            else:
                self.add(f"at::{operator.name}({', '.join(arguments)})", new, gives)


@cache
def recipes() -> Recipes:
    """Return the recipes of the table, with those for its operators and for each `at::kDtype`."""
    known = Recipes()
    rows = table("stable")
    for kind, section in rows["types"].items():
        known.add_rows(section, type_of(named_kind(kind)))
    for kind, section in rows["gives"].items():
        known.add_rows(section, named_kind(kind))
    known.add_rows(rows["macros"], PLAIN)
    for operator in parts.operators():
        known.add_operator(operator)
    spellings = {dtype: dtype for dtype in macros.DTYPES} | macros.DTYPE_ALIASES
    for spelling, dtype in spellings.items():
        known.add(f"at::k{spelling}", macros.HEADER_ONLY_DTYPE_PREFIX + dtype, DTYPE)
    return known


@cache
def advice_for(name: str) -> str | None:
    """Return what to do about a canonical name, or a `.method`, that has no stable form.

    It is empty if the table only knows the name, and None if it does not.
    """
    for pattern, advice in _unstable_names().items():
        if re.fullmatch(pattern, name):
            return advice
    return None


@cache
def _unstable_names() -> dict[str, str]:
    names: dict[str, str] = table("stable")["unstable"]
    return names


def _words(pattern: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(pattern))

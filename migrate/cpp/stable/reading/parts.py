"""The parts of the generated header, and what a piece of stable code needs to compile.

Most parts are written out in stable_header.toml. Those that call an operator through the
dispatcher are made here, from the schemas in stable.toml.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from migrate.core.version import TorchVersion
from migrate.cpp.stable.reading.schemas import Parameter, Schema, parse_schema
from migrate.releases import stable
from migrate.releases.tables import table

NAMESPACE = "compat"
OPTIONS = "OPTIONS"  # in a schema of ours, the four parameters that make up TensorOptions
_NAME = re.compile(r"\w+(?:::\w+)*")
_COMMENT = re.compile(r"//.*")


class _CppType(NamedTuple):
    """How a generated function takes one type of a schema."""

    declared: str
    placeholder: str  # what a recipe accepts for it
    boxed: str = "{}"  # what goes to the dispatcher, given the parameter's name


_CPP_TYPES = {
    "Tensor": _CppType("const Tensor&", "tensor"),
    "Tensor[]": _CppType("torch::headeronly::HeaderOnlyArrayRef<Tensor>", "tensors"),
    "bool": _CppType("bool", "n"),
    "int": _CppType("int64_t", "n"),
    "int?": _CppType("std::optional<int64_t>", "n"),
    "int[]": _CppType("IntArrayRef", "size"),
    # An optional list that was made from one number would point at a temporary.
    "int[]?": _CppType("IntArrayRef", "size", "std::make_optional({})"),
    "ScalarType?": _CppType("std::optional<ScalarType>", "dtype"),
    "MemoryFormat?": _CppType("std::optional<torch::headeronly::MemoryFormat>", "format"),
    OPTIONS: _CppType(
        "TensorOptions", "options", "{0}.dtype_, {0}.layout_, {0}.device_, {0}.pinned_"
    ),
}
_CPP_DEFAULTS = {"None": "std::nullopt", "False": "false", "True": "true"}
_CPP_RESULTS = {"Tensor": "Tensor", "Tensor[]": "std::vector<Tensor>", "bool": "bool"}


@dataclass(frozen=True)
class Part:
    """One part of the header. stable_header.toml says what the fields are."""

    uses: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    before: str = ""
    code: str = ""
    after: str = ""
    needs_torch_cuda: bool = False

    @property
    def text(self) -> str:
        return self.before + self.code + self.after


class Operator(NamedTuple):
    """An operator of torch's, as the header's function of the same name takes it."""

    schema: Schema
    name: str  # in C++, where the overload `out` is a function of its own
    parameters: list[Parameter]  # in C++, where `out` comes first

    @property
    def placeholders(self) -> list[str]:
        """What a recipe accepts for each parameter."""
        return [_cpp_type(parameter).placeholder for parameter in self.parameters]


@cache
def operators() -> list[Operator]:
    """Return the operators that the header can call."""
    known = []
    for text in table("stable")["operators"]:
        schema = parse_schema(text.replace(OPTIONS, f"{OPTIONS} options={{}}"))
        assert schema, text
        if schema.overload == "out":
            *inputs, out = schema.parameters
            known.append(Operator(schema, f"{schema.name}_out", [out, *inputs]))
        else:
            known.append(Operator(schema, schema.name, schema.parameters))
    return known


@cache
def parts() -> dict[str, Part]:
    """Return every part by its name. The overloads of an operator are one part."""
    known = {}
    for name, row in table("stable_header").items():
        lists = {key: tuple(row.pop(key, ())) for key in ("uses", "includes")}
        known[name] = Part(lists["uses"], lists["includes"], **row)
    for operator in operators():
        part = known.get(operator.name, Part(uses=("call_operator",)))
        if "options" in operator.placeholders:
            part = replace(part, uses=(*part.uses, "TensorOptions"))
        separator = "\n" if part.code else ""
        known[operator.name] = replace(part, code=part.code + separator + _function(operator))
    return known


def with_what_they_use(names: Iterable[str]) -> list[str]:
    """Return some parts and all that they use, each after those that it uses."""
    ordered: dict[str, None] = {}
    for name in names:
        ordered |= dict.fromkeys(with_what_they_use(parts()[name].uses))
        ordered[name] = None
    return list(ordered)


def needs_torch_cuda(names: Iterable[str]) -> bool:
    """Tell whether one of some parts calls a function of libtorch_cuda."""
    return any(parts()[name].needs_torch_cuda for name in with_what_they_use(names))


def parts_named_in(code: str) -> list[str]:
    """Return the parts that some code names: `zeros` as `compat::zeros`, and a macro as itself."""
    named = []
    for name in _NAME.findall(code):
        namespace, _, member = name.partition("::")
        if namespace == NAMESPACE and member in parts():
            named.append(member)
        elif name.isupper() and name in parts() and not parts()[name].code:
            named.append(name)
    return named


def stable_name(qualified: str) -> stable.StableName | None:
    """Look a name up, or else its class or enum. Return None if it is not of the stable ABI."""
    known = stable.names()
    return known.get(qualified) or known.get(qualified.rpartition("::")[0])


def stable_names_in(code: str) -> list[stable.StableName]:
    """Return the names of the stable ABI that some code has."""
    rows = [stable_name(name) for name in _NAME.findall(_COMMENT.sub("", code))]
    return [row for row in rows if row]


def lowest_target(code: str) -> TorchVersion:
    """Return the lowest target with which some code builds, with the parts that it names."""
    return max(_lowest_for_own_names(code), lowest_target_of_parts(parts_named_in(code)))


def lowest_target_of_parts(names: Iterable[str]) -> TorchVersion:
    texts = [parts()[name].text for name in with_what_they_use(names)]
    return _lowest_for_own_names("".join(texts))


def _lowest_for_own_names(code: str) -> TorchVersion:
    # A macro that the code tests for with #ifdef need not be there.
    for tested in re.findall(r"#ifdef (\w+)", code):
        code = code.replace(tested, "")
    return max([stable.FIRST_USEFUL_TARGET, *(row.since for row in stable_names_in(code))])


def _cpp_type(parameter: Parameter) -> _CppType:
    return _CPP_TYPES[parameter.type.replace("SymInt", "int")]


def _function(operator: Operator) -> str:
    """Write the C++ function that calls an operator."""
    schema = operator.schema
    declarations = []
    for parameter in operator.parameters:
        declaration = f"{_cpp_type(parameter).declared} {parameter.name}"
        if parameter.default:
            declaration += f" = {_CPP_DEFAULTS.get(parameter.default, parameter.default)}"
        declarations.append(declaration)
    arguments = [f'"aten::{schema.name}"', f'"{schema.overload}"']
    for parameter in schema.parameters:
        arguments.append(_cpp_type(parameter).boxed.format(parameter.name))

    types = [_CPP_RESULTS[result.type] for result in schema.results]
    values = [f"torch::stable::detail::to<{name}>(stack[{i}])" for i, name in enumerate(types)]
    result_type = types[0]
    value = values[0]
    if len(types) > 1:
        result_type = f"std::tuple<{', '.join(types)}>"
        value = f"{{{', '.join(values)}}}"
    head = _wrapped(f"inline {result_type} {operator.name}(", declarations, ") {", indent=4)
    call = _wrapped("  const auto stack = compat::call_operator(", arguments, ");", indent=6)
    return f"{head}\n{call}\n  return {value};\n}}\n"


def _wrapped(opening: str, items: list[str], closing: str, indent: int) -> str:
    """Write a list on one line if it fits, and else with a line for each item."""
    line = opening + ", ".join(items) + closing
    if len(line) <= 100:
        return line
    new_line = "\n" + " " * indent
    return opening + new_line + f",{new_line}".join(items) + closing

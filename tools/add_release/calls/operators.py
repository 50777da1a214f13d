"""The signatures of the functions that use torch's C++ argument parser.

A *declaration* is one of the strings that the parser is built from, such as
`add(Tensor other, *, Scalar alpha=1)`. A *complaint* is the error that a function raised when it
was given far too many arguments. If it has several overloads, that lists them, in the order in
which they are tried, but for the deprecated and hidden ones:

    add() received an invalid combination of arguments - got (object), but expected one of:
     * (Tensor other, *, Number alpha = 1)

The library says which declarations a function's code mentions, and the complaint must bear it out.
"""

import re
from functools import cached_property

from migrate.releases.parameters import Parameter, ParameterKind, Signature
from tools.add_release.calls.interface import (
    UNKNOWN_INTERFACE,
    Interface,
    from_keywords,
    from_overloads,
    literal_default,
)
from tools.add_release.calls.library import Library
from tools.add_release.dump import DumpedObject

# The types that are spelled in C++, or differently in different releases.
_PLAIN_TYPES = {
    "int64_t": "int",
    "SymInt": "int",
    "DeviceIndex": "int",
    "double": "float",
    "IntArrayRef": "IntList",
    "SymIntArrayRef": "IntList",
    "ArrayRef<double>": "FloatList",
    "c10::List<c10::optional<Tensor>>": "TensorList",
    "c10::List<::std::optional<Tensor>>": "TensorList",
    "std::string": "str",
    "std::string_view": "str",
    "::std::string_view": "str",
    "c10::string_view": "str",
    "PyObject*": "object",
}
# What a complaint calls the plain types, where that is another word.
_IN_COMPLAINTS = {
    "Scalar": "Number",
    "IntList": "tuple of ints",
    "FloatList": "tuple of floats",
    "TensorList": "tuple of Tensors",
    "ScalarList": "tuple of Scalars",
    "Dimname": "name",
    "DimnameList": "tuple of names",
    "ScalarType": "torch.dtype",
    "Device": "torch.device",
    "Storage": "torch.Storage",
}
_PARAMETER = re.compile(
    r"""
    (?P<type> [^ \[?]+ )
    (?P<suffix> (?:\[\d*\])? \?? )    # as in IntArrayRef[2]?
    [ ] (?P<name> \w+ )
    (?: = (?P<default> .* ) )?
    """,
    re.VERBOSE,
)
_POSITIONAL_COUNT = re.compile(r"(\d+) positional arguments? but")  # `takes from 1 to 2 ...`


class Operators:
    def __init__(self, library: Library, numpy_keywords: dict[str, list[str]]) -> None:
        self._library = library
        self._numpy_keywords = numpy_keywords

    def interface(self, builtin: DumpedObject) -> Interface:
        """Return what a compiled function takes by torch's parser. A receiver is left out."""
        if builtin.address is None:
            return UNKNOWN_INTERFACE
        # An alias complains under the name of the original, as `dsmm` does under `mm`.
        named = re.match(r"(\w+)\(\)", builtin.complaint)
        name = named[1] if named else builtin.name
        parsers = self._parsers_by_name.get(name, {})
        if not parsers:
            return UNKNOWN_INTERFACE
        has_own_parser = builtin.address in parsers
        # Without one, it hands its arguments to a helper, which is one of those with its name.
        candidates = {parsers[builtin.address]} if has_own_parser else set(parsers.values())

        confirmed = []
        if has_own_parser or builtin.complaint:
            for declarations in candidates:
                if overloads := self._confirmed_overloads(declarations, builtin.complaint):
                    confirmed.append(overloads)
        if len(confirmed) == 1:
            return from_overloads(confirmed[0])
        possible = [self._parse(text) for declarations in candidates for text in declarations]
        return from_keywords(from_overloads(possible).keywords)

    @cached_property
    def _parsers_by_name(self) -> dict[str, dict[int, frozenset[str]]]:
        """The declarations of each name, by the address of the function that mentions them."""
        parsers: dict[str, dict[int, frozenset[str]]] = {}
        for address, declarations in self._library.signatures_by_function.items():
            for name in {declaration.partition("(")[0] for declaration in declarations}:
                of_name = frozenset(text for text in declarations if text.startswith(f"{name}("))
                parsers.setdefault(name, {})[address] = of_name
        return parsers

    def _confirmed_overloads(self, declarations: frozenset[str], complaint: str) -> list[Signature]:
        """Return the overloads in the parser's order, or none if the complaint contradicts them."""
        visible = []
        hidden = []
        for declaration in sorted(declarations):
            if declaration.endswith(")"):
                visible.append(self._parse(declaration))
            else:
                hidden.append(self._parse(declaration))
        hidden.sort(key=lambda signature: signature.is_deprecated)

        if listed := re.findall(r"^ \* \((.*)\)$", complaint, re.MULTILINE):
            ordered = _in_listed_order(visible, listed)
            return [*ordered, *hidden] if ordered else []
        if count := _POSITIONAL_COUNT.search(complaint):
            # Only a parser with one overload words it so.
            if len(declarations) > 1 or _positional_count(visible[0]) != int(count[1]):
                return []
        elif len(visible) > 1:
            return []  # nothing shows their order, or that they belong to one parser
        return [*visible, *hidden]

    def _parse(self, declaration: str) -> Signature:
        inside, _, mark = declaration.partition("(")[2].rpartition(")")
        parameters = []
        kind = ParameterKind.POSITIONAL_OR_KEYWORD
        for text in _split_parameters(inside):
            if text == "*":
                kind = ParameterKind.KEYWORD_ONLY
                continue
            match = _PARAMETER.fullmatch(text)
            if not match:
                raise ValueError(f"cannot read {text!r} in torch's signature {declaration}")
            plain_type = _PLAIN_TYPES.get(match["type"], match["type"])
            default = match["default"] and _default_as_python(match["default"])
            aliases = tuple(self._numpy_keywords.get(match["name"], ()))
            parameters.append(
                Parameter(match["name"], kind, default, plain_type + match["suffix"], aliases)
            )
        return Signature(tuple(parameters), is_deprecated=mark == "|deprecated")


def _split_parameters(text: str) -> list[str]:
    """Split at the commas between parameters, and not at that of a default such as `(0, 1)`."""
    parts = re.split(r", (?![-\d])", text)
    return [part for part in parts if part]  # one of torch's own ends with a comma


def _default_as_python(default: str) -> str:
    """Spell one of the parser's defaults, such as `{0,1}` or `MemoryFormat::Contiguous`."""
    if default.endswith("nullopt"):
        return "None"
    if default.endswith(("contiguous_format", "MemoryFormat::Contiguous")):
        return "torch.contiguous_format"
    if re.fullmatch(r"torch\.\w+", default):
        return default
    if default.startswith("{"):
        return literal_default(f"[{default.strip('{}')}]")
    return literal_default(default)


def _positional_count(signature: Signature) -> int:
    return sum(parameter.has_position for parameter in signature.parameters)


def _in_listed_order(overloads: list[Signature], listed: list[str]) -> list[Signature]:
    """Return `overloads` in the order of a complaint's lines, or none if those list others."""
    if len(overloads) != len(listed):
        return []
    remaining = list(overloads)
    ordered = []
    for line in listed:
        typed_names = [text.partition(" = ")[0] for text in _split_parameters(line) if text != "*"]
        names = [typed_name.rpartition(" ")[2] for typed_name in typed_names]
        with_these_names = [overload for overload in remaining if _names(overload) == names]
        if not with_these_names:
            return []
        # Two may differ only in a type, as `Tensor other` and `Number other` do.
        best = max(with_these_names, key=lambda overload: _agreement(overload, typed_names))
        remaining.remove(best)
        ordered.append(best)
    return ordered


def _names(signature: Signature) -> list[str]:
    return [parameter.name for parameter in signature.parameters]


def _agreement(signature: Signature, typed_names: list[str]) -> int:
    """Count the parameters that a complaint would word as in `typed_names`: `Number other`."""
    count = 0
    for parameter in signature.parameters:
        bare_type = re.sub(r"[\[?].*", "", parameter.type)
        if f"{_IN_COMPLAINTS.get(bare_type, bare_type)} {parameter.name}" in typed_names:
            count += 1
    return count

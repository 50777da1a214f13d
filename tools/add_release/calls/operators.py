"""The signatures of the functions that use torch's C++ argument parser.

A *declaration* is one of the strings that a parser is built from, and stands for one overload:
`add(Tensor other, *, Scalar alpha=1)`. It may end in `|deprecated` or `|hidden`. The stubs and the
documentation are both wrong in places; the declarations cannot be.
"""

import re
from collections.abc import Mapping

from migrate.releases.parameters import Parameter, ParameterKind, Signature
from tools.add_release.calls.interface import (
    UNKNOWN_INTERFACE,
    Interface,
    from_keywords,
    from_overloads,
    literal_default,
)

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
_PARAMETER = re.compile(
    r"""
    (?P<type> [^ \[?]+ )
    (?P<suffix> (?:\[\d*\])? \?? )    # as in IntArrayRef[2]?
    [ ] (?P<name> \w+ )
    (?: = (?P<default> .* ) )?
    """,
    re.VERBOSE,
)

NumpyKeywords = Mapping[str, list[str]]  # the other spellings of a parameter: `dim` has `axis`


def parser_interface(parsers: list[list[str]], numpy_keywords: NumpyKeywords) -> Interface:
    """Return what a function takes, given the declarations of each parser that it was seen to use.

    A method's receiver is left out.
    """
    if not parsers:
        return UNKNOWN_INTERFACE
    overloads = [_parse(text, numpy_keywords) for parser in parsers for text in parser]
    overloads.sort(key=lambda signature: signature.is_deprecated)
    interface = from_overloads(overloads)
    if len(parsers) > 1:  # it chooses one by hand, as `Tensor.new` does for a sparse tensor
        return from_keywords(interface.keywords)
    return interface


def _parse(declaration: str, numpy_keywords: NumpyKeywords) -> Signature:
    inside, _, mark = declaration.partition("(")[2].rpartition(")")
    parameters = []
    kind = ParameterKind.POSITIONAL_OR_KEYWORD
    for text in inside.split(", "):
        if text == "*":
            kind = ParameterKind.KEYWORD_ONLY
        elif match := _PARAMETER.fullmatch(text):
            plain_type = _PLAIN_TYPES.get(match["type"], match["type"]) + match["suffix"]
            default = match["default"] and _default_as_python(match["default"])
            aliases = tuple(numpy_keywords.get(match["name"], ()))
            parameters.append(Parameter(match["name"], kind, default, plain_type, aliases))
        elif text:
            raise ValueError(f"cannot read {text!r} in torch's signature {declaration}")
    return Signature(tuple(parameters), is_deprecated=mark == "|deprecated")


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

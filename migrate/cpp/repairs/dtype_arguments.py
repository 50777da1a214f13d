"""The arguments that a dispatch switches on, in torch's macros and in the project's own.

In torch's macros that is the TYPE argument. In a macro of the project's, it is the parameter that
the body passes on as such an argument. `depth` counts the macros on the way, to end a cycle.
"""

from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.lines import decode
from migrate.cpp.model import macros
from migrate.cpp.model.spelled import is_in_error_message
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import macro_arguments
from migrate.cpp.syntax.calls import Call
from migrate.cpp.syntax.definitions import VA_ARGS, Definition
from migrate.cpp.syntax.words import Words, has_sequence, word_at
from migrate.project.unit import per_unit

_MAX_DEPTH = 8
_LONGEST_HEAD = 99  # tokens from a call's `(` to the end of its dtype argument


class DtypeArgument(NamedTuple):
    """An argument that must be a ScalarType."""

    tokens: range
    is_only_a_dtype: bool  # the macro does not also use it as, say, tensor options


class _DtypeParameter(NamedTuple):
    """Which argument of a macro must be a ScalarType."""

    position: int
    is_only_a_dtype: bool = True


def dtype_arguments(unit: CppUnit) -> Iterator[DtypeArgument]:
    """Yield the dtype argument of each call in the file that has one."""
    words = unit.tokens.words
    parameters = {}  # by the token of each call's name
    for opening in unit.tokens.indices_of_any({b"("}):
        name_index = opening - 1
        if not word_at(words, name_index).isupper():
            continue
        parameter = _dtype_parameter(unit, decode(words[name_index]), depth=0)
        if parameter and unit.is_use(name_index):
            parameters[name_index] = parameter

    for name_index, call in unit.calls_at(parameters).items():
        position, is_only_a_dtype = parameters[name_index]
        if isinstance(call, Call):
            arguments = call.arguments()
        else:  # a call whose end cannot be found still has its first arguments
            arguments = macro_arguments(words, name_index + 1, _LONGEST_HEAD)
        if position < len(arguments) and arguments[position]:
            yield DtypeArgument(arguments[position], is_only_a_dtype)


@per_unit
def _dtype_parameter(unit: CppUnit, name: str, depth: int) -> _DtypeParameter | None:
    """Return the dtype parameter of a macro; None if it has none, or if its definitions differ."""
    definitions = [definition for definition in unit.definitions(name) if definition.body]
    if not definitions:
        return _parameter_of_torch_macro(name)
    if depth >= _MAX_DEPTH:
        return None
    answers = {_parameter_of_definition(unit, definition, depth + 1) for definition in definitions}
    if len(answers) > 1:
        return None
    return answers.pop()


def _parameter_of_torch_macro(name: str) -> _DtypeParameter | None:
    """Return the TYPE parameter of a dispatch macro of torch's, or None for any other name."""
    if name in (macros.V2, macros.HEADER_ONLY_V2):
        return _DtypeParameter(position=0)
    if name in macros.LEGACY_OR_STAYING:
        return _DtypeParameter(position=macros.LEGACY_OR_STAYING[name].extras)
    return None


def _parameter_of_definition(
    unit: CppUnit, definition: Definition, depth: int
) -> _DtypeParameter | None:
    """Return the first parameter that a #define passes on as a dtype, if there is one."""
    body = definition.body
    if definition.parameters is None:
        if len(body) == 1:  # another name for a macro
            return _dtype_parameter(unit, decode(body[0]), depth)
        return None

    passed = _passed_as_dtype(unit, body, depth)
    for index, inner in passed.items():
        if body[index] == VA_ARGS:
            named_parameters = len(definition.parameters) - 1
            uses = {use for use, word in enumerate(body) if word == VA_ARGS}
            is_only_a_dtype = all(passed.get(use) == inner for use in uses)
            return _DtypeParameter(
                named_parameters + inner.position, is_only_a_dtype and inner.is_only_a_dtype
            )

    for position, parameter in enumerate(definition.parameters):
        copies = _copies_of(body, parameter)
        names = {parameter, *[body[equals - 1] for equals in copies]}
        uses = {index for index, word in enumerate(body) if word in names}
        # A macro that calls a method on it wants the object that type() gives.
        has_method_call = any(word_at(body, index + 1) == b"." for index in uses)
        if uses.isdisjoint(passed) or has_method_call:
            continue
        is_only_a_dtype = all(_takes_any_dtype(body, use, passed, copies) for use in uses)
        return _DtypeParameter(position, is_only_a_dtype)
    return None


def _copies_of(body: Words, parameter: bytes) -> list[int]:
    """Return the index of the `=` in each statement like `const auto& copy = PARAMETER;`."""
    statement_end = [b"=", parameter, b";"]
    return [index for index in range(2, len(body)) if has_sequence(body, index, statement_end)]


def _takes_any_dtype(
    body: Words, use: int, passed: dict[int, _DtypeParameter], copies: list[int]
) -> bool:
    """Tell whether a use of a parameter works as well with a ScalarType as with what type() gives.

    `passed` has the uses that are dtype arguments, and `copies` the `=` of each copy of it.
    """
    if use in passed and passed[use].is_only_a_dtype:
        return True
    for equals in copies:
        declared_type = body[max(equals - 3, 0) : equals]
        if use in (equals - 1, equals + 1) and b"auto" in declared_type:
            return True
    if word_at(body, use - 2) == b"toString":  # "CPUFloatType" becomes "Float"
        return is_in_error_message(body, use - 2)
    return word_at(body, use - 1) == b"#"  # `spelled.py` judges where that string goes


def _passed_as_dtype(unit: CppUnit, body: Words, depth: int) -> dict[int, _DtypeParameter]:
    """Map each word in a macro's body that is a whole dtype argument to the parameter it fills.

    For `__VA_ARGS__`, the position counts within the arguments that it stands for.
    """
    passed = {}
    for name_index in range(len(body)):
        parameter = _parameter_of_call(unit, body, name_index, depth)
        if parameter is None:
            continue
        arguments = macro_arguments(body, name_index + 1, _LONGEST_HEAD)
        for position, argument in enumerate(arguments[: parameter.position + 1]):
            without_parentheses = [index for index in argument if body[index] not in (b"(", b")")]
            if len(without_parentheses) != 1:
                continue
            index = without_parentheses[0]
            if position == parameter.position or body[index] == VA_ARGS:
                passed[index] = parameter._replace(position=parameter.position - position)
    return passed


def _parameter_of_call(
    unit: CppUnit, body: Words, name_index: int, depth: int
) -> _DtypeParameter | None:
    """Return the dtype parameter of what is called at an index of a macro's body, if any."""
    if word_at(body, name_index + 1) != b"(":
        return None
    # Copies of torch's old macros call this function, which took what type() gives.
    if has_sequence(body, name_index - 2, [b"detail", b"::", b"scalar_type"]):
        return _DtypeParameter(position=0)
    if body[name_index].isupper():
        return _dtype_parameter(unit, decode(body[name_index]), depth)
    return None

"""A dispatch on the result of Tensor::type(), which torch has not accepted since 2.6."""

from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Level
from migrate.core.version import TorchVersion
from migrate.cpp.model.comparable import blank, comparable_words, joined
from migrate.cpp.model.fixes import fix_at, level_of_removed
from migrate.cpp.model.receivers import (
    Receiver,
    declared_variable,
    has_namesakes,
    is_sure_tensor,
    method_calls,
    receiver_of,
)
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.repairs.dtype_arguments import DtypeArgument, dtype_arguments
from migrate.cpp.syntax.brackets import is_wrapped, unwrapped
from migrate.cpp.syntax.words import has_sequence

_REMOVED = TorchVersion(2, 6)
_SCALAR_TYPE_SINCE = TorchVersion(1, 1)
_RESULT_OF_TYPE = "DeprecatedTypeProperties"  # the class that type() returns
_TO_SCALAR_TYPE = [b".", b"scalarType", b"(", b")"]
# Any `scalar_type(x)` that is no method and has no namespace, and `other::detail::scalar_type`.
_OWN_OVERLOAD = rb"(?<![\w.:])(?<!->)scalar_type\s*\(\s*[^\s)]|\w::detail::scalar_type\b"


class _OldValue(NamedTuple):
    """A result of `type()` that reaches a dispatch."""

    token: int  # `type`, or the variable that holds its result
    is_sure: bool  # nothing but a tensor's `type()` can have given it
    edit: Edit  # it makes the value a ScalarType
    receiver: Receiver  # whether `type()` is known to be called on a tensor


def invariant(unit: CppUnit) -> object:
    """Return the tokens, with one spelling for a tensor's dtype where a dispatch switches on it."""
    words = comparable_words(unit)
    for argument in dtype_arguments(unit):
        for index in argument.tokens:
            if words[index] == b"scalar_type":
                words[index] = b"type"
            elif has_sequence(words, index, _TO_SCALAR_TYPE):
                blank(words, index, index + len(_TO_SCALAR_TYPE))
    return joined(words)


def find(unit: CppUnit) -> Iterator[Finding]:
    type_calls = set(method_calls(unit, b"type"))
    if not type_calls and _RESULT_OF_TYPE.encode() not in unit.text:
        return
    for argument in dtype_arguments(unit):
        values = list(_old_values(unit, argument.tokens, type_calls))
        for value in values:
            if finding := _report(unit, value, _doubt(unit, argument, values)):
                yield finding


def _doubt(unit: CppUnit, argument: DtypeArgument, values: list[_OldValue]) -> str | None:
    """Return what must hold for all the `values` of an argument to change, or None if it is shown.

    The arms of a `?:` must keep one type, so they get one answer.
    """
    if not all(value.is_sure for value in values):
        return "type() is called on a tensor"
    if len(values) != unit.words(argument.tokens).count(b"?") + 1:
        return "each arm of the ?: then gives a dtype"
    if not argument.is_only_a_dtype:
        return "the macro's other uses of the argument need no device"
    if unit.is_compiled_with(rb"\bthe_type\b"):
        # torch's macros give the argument to the body under that name.
        return "the uses of the_type need no device"
    if unit.is_compiled_with(_OWN_OVERLOAD):
        return "the project's own scalar_type() does the same for a dtype"
    return None


def _report(unit: CppUnit, value: _OldValue, condition: str | None) -> Finding | None:
    """Report a value, unless it is known not to come from a tensor, or an #if guards it."""
    level = level_of_removed(unit, value.token, _REMOVED)
    if level is None or value.receiver is Receiver.OTHER:
        return None
    if value.receiver is Receiver.UNKNOWN:
        level = min(level, Level.WARNING)
    fix = None
    if level is not Level.NOTE:
        fix = fix_at(unit, value.token, [value.edit], _SCALAR_TYPE_SINCE, condition)
    message = f"a dispatch does not accept type() in torch {_REMOVED} and newer"
    return Finding(unit.tokens.span(value.token), message, fix, level)


def _old_values(unit: CppUnit, argument: range, type_calls: set[int]) -> Iterator[_OldValue]:
    """Yield each result of `type()` that an argument can have as its value."""
    tokens = unit.tokens
    while is_wrapped(tokens.words, argument):
        argument = unwrapped(tokens.words, argument)
    for index in argument:
        # The value is what ends the argument, or what ends the middle of `a ? b : c`.
        after_call = index + 3
        if index in type_calls and (after_call == argument.stop or tokens.word(after_call) == b":"):
            edit = Edit(*tokens.span(index), b"scalar_type")
            yield _OldValue(index, is_sure_tensor(unit, index), edit, receiver_of(unit, index))
    if len(argument) == 1:
        value = _old_value_in_variable(unit, argument.start, type_calls)
        if value:
            yield value


def _old_value_in_variable(
    unit: CppUnit, name_index: int, type_calls: set[int]
) -> _OldValue | None:
    """Describe the variable at a token, if it holds a result of `type()`."""
    variable = declared_variable(unit, name_index, seen_from=name_index)
    if variable is None:
        return None
    # The variable may also serve as tensor options, so its declaration stays.
    edit = Edit.insert(unit.tokens.ends[name_index], b"".join(_TO_SCALAR_TYPE))
    may_be_hidden = variable.is_global and has_namesakes(unit, unit.tokens.name(name_index))
    if variable.type.endswith(_RESULT_OF_TYPE):
        return _OldValue(name_index, is_sure=not may_be_hidden, edit=edit, receiver=Receiver.TENSOR)
    if variable.value_end is None:
        return None
    last_method = variable.value_end - 2  # before its `()`
    if last_method not in type_calls:
        return None
    is_copy = variable.type == "auto" and b"?" not in unit.words(variable.value or range(0))
    is_sure = is_copy and not may_be_hidden and is_sure_tensor(unit, last_method)
    return _OldValue(name_index, is_sure, edit, receiver_of(unit, last_method))

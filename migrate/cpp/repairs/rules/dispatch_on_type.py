"""A dispatch on the result of Tensor::type(), which torch has not accepted since 2.6."""

from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Level
from migrate.core.version import TorchVersion
from migrate.cpp.model.comparable import blank, comparable_words, joined
from migrate.cpp.model.fixes import fix_at, level_of_removed
from migrate.cpp.model.receivers import Receiver, declared_variable, method_calls, receiver_of
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.repairs.dtype_arguments import DtypeArgument, dtype_arguments
from migrate.cpp.syntax.brackets import is_wrapped, unwrapped
from migrate.cpp.syntax.words import has_sequence

_REMOVED = TorchVersion(2, 6)
_SCALAR_TYPE_SINCE = TorchVersion(1, 1)
_RESULT_OF_TYPE = "DeprecatedTypeProperties"  # the class that type() returns
_TO_SCALAR_TYPE = [b".", b"scalarType", b"(", b")"]


class _OldValue(NamedTuple):
    """A result of `type()` that reaches a dispatch."""

    token: int  # `type`, or the variable that holds its result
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
        for value in _old_values(unit, argument.tokens, type_calls):
            if finding := _report(unit, argument, value):
                yield finding


def _report(unit: CppUnit, argument: DtypeArgument, value: _OldValue) -> Finding | None:
    """Report a value, unless it is known not to come from a tensor, or an #if guards it."""
    level = level_of_removed(unit, value.token, _REMOVED)
    if level is None or value.receiver is Receiver.OTHER:
        return None
    condition = None
    if value.receiver is Receiver.UNKNOWN:
        condition = "type() is called on a tensor"
        level = min(level, Level.WARNING)
    elif not argument.is_only_a_dtype:
        condition = "the macro's other uses of the argument need no device"
    elif unit.uses_of(b"the_type"):  # torch's macros give the argument to the body under that name
        condition = "the uses of the_type need no device"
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
            yield _OldValue(index, edit, receiver_of(unit, index))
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
    if variable.type.endswith(_RESULT_OF_TYPE):
        return _OldValue(name_index, edit, Receiver.TENSOR)
    if variable.value_end is None:
        return None
    last_method = variable.value_end - 2  # before its `()`
    if last_method not in type_calls:
        return None
    return _OldValue(name_index, edit, receiver_of(unit, last_method))

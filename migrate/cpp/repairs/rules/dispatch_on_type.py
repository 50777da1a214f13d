"""A dispatch on the result of Tensor::type(), which torch has not accepted since 2.6."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Level
from migrate.core.version import TorchVersion
from migrate.cpp.model.fixes import fix_at, level_of_removed
from migrate.cpp.model.meaning import blank, joined, words_without
from migrate.cpp.model.receivers import Receiver, method_calls, opening_of, receiver_of, value_of
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.repairs.dtype_arguments import dtype_arguments

_REMOVED, _SINCE = TorchVersion(2, 6), TorchVersion(1, 1)
_OLD_TYPE = "DeprecatedTypeProperties"


def invariant(unit: CppUnit) -> object:
    """The tokens, with one spelling for a tensor's dtype where a dispatch switches on it."""
    words = words_without(unit, lambda header: False)
    for index in (index for argument, _ in dtype_arguments(unit) for index in argument):
        if words[index] == b"scalar_type":
            words[index] = b"type"
        elif words[index : index + 4] == [b".", b"scalarType", b"(", b")"]:
            blank(words, index, index + 4)
    return joined(words)


def find(unit: CppUnit) -> Iterator[Finding]:
    calls = set(method_calls(unit, b"type"))
    is_relevant = calls or _OLD_TYPE.encode() in unit.text
    for argument, is_only_a_dtype in dtype_arguments(unit) if is_relevant else ():
        for at, edit, receiver in _uses_of_type(unit, argument, calls):
            level = level_of_removed(unit, at, _REMOVED)
            if receiver is Receiver.OTHER or level is None:
                continue
            condition = None
            if receiver is Receiver.UNKNOWN:
                condition, level = "type() is called on a tensor", min(level, Level.WARNING)
            elif not is_only_a_dtype:
                condition = "the macro's other uses of the argument need no device"
            message = f"a dispatch does not accept type() in torch {_REMOVED} and newer"
            fix = None if level is Level.NOTE else fix_at(unit, at, [edit], _SINCE, condition)
            yield Finding(unit.tokens.span(at), message, fix, level)


def _uses_of_type(
    unit: CppUnit, argument: range, calls: set[int]
) -> Iterator[tuple[int, Edit, Receiver]]:
    tokens = unit.tokens
    while opening_of(unit, argument[-1]) == argument[0] and len(argument) > 2:
        argument = argument[1:-1]
    # The value of the argument: its end, or either side of a `?:`.
    for member in (at for at in argument if at in calls):
        if member + 3 == argument.stop or tokens.word(member + 3) == b":":
            yield member, Edit(*tokens.span(member), b"scalar_type"), receiver_of(unit, member)
    if len(argument) == 1 and (variable := value_of(unit, argument[0], argument[0])):
        # The variable may also serve as tensor options, so its declaration stays.
        edit, member = (
            Edit.insert(tokens.ends[argument[0]], b".scalarType()"),
            (variable[1] or 0) - 2,
        )
        if variable[0].endswith(_OLD_TYPE):
            yield argument[0], edit, Receiver.TENSOR
        elif member in calls:
            yield argument[0], edit, receiver_of(unit, member)

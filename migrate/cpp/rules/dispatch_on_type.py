"""Since torch 2.6 a dispatch does not accept the result of Tensor::type()."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix
from migrate.core.version import TorchVersion
from migrate.cpp.dtype_arguments import dtype_arguments
from migrate.cpp.receivers import Receiver, method_calls, receiver_of, value_of
from migrate.cpp.removed import is_for_older_torch, level_for
from migrate.cpp.repair_meaning import tokens_except
from migrate.cpp.unit import CppUnit

_REMOVED, _SINCE = TorchVersion(2, 6), TorchVersion(1, 1)


def meaning(unit: CppUnit) -> object:
    return tokens_except(unit, {b"type", b"scalar_type", b"scalarType", b".", b"(", b")"})


def find(unit: CppUnit) -> Iterator[Finding]:
    tokens, calls = unit.tokens, set(method_calls(unit, b"type"))
    for argument in dtype_arguments(unit) if calls else ():
        while tokens.word(argument[0]) == b"(" and unit.words(argument)[-2:] == [b")", b")"]:
            argument = argument[1:-1]
        if (member := argument[-1] - 2) in calls:
            at, edit = member, Edit(*tokens.span(member), b"scalar_type")
        else:
            # The variable may also serve as tensor options, so its declaration stays.
            _, value = (value_of(unit, argument[0]) if len(argument) == 1 else None) or ("", None)
            at, member = argument[0], (value or 0) - 2
            edit = Edit.insert(tokens.ends[at], b".scalarType()")
        receiver = receiver_of(unit, member) if member in calls else Receiver.OTHER
        if receiver is Receiver.OTHER or is_for_older_torch(unit, at, "scalar_type"):
            continue
        is_doubtful = receiver is not Receiver.TENSOR and unit.declared_as("type")
        fix = Fix.of([edit], _SINCE, "type() is called on a tensor" if is_doubtful else None)
        message = f"a dispatch does not accept type() in torch {_REMOVED} and newer"
        yield Finding(tokens.span(at), message, fix, level_for(unit, _REMOVED))

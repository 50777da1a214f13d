"""AT_PRIVATE_CASE_TYPE, written out. AT_DISPATCH_CASE does not compile in a bare switch."""

import re

from migrate.core.edit import Edit
from migrate.core.finding import Refusal
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call

CASE_TYPE = "AT_PRIVATE_CASE_TYPE"
CONDITION = "no selective build of torch is to leave this dtype out"
_DTYPE = re.compile(rb"ScalarType|k[A-Z]\w*")


def operands(unit: CppUnit, call: Call | Refusal) -> list[range] | Refusal:
    """The dtype, its C++ type and the body. From torch 1.8, a kernel's name came before them."""
    if isinstance(call, Refusal):
        return Refusal(call.reason.capitalize())
    arguments = call.arguments()
    is_dtype = [any(map(_DTYPE.fullmatch, unit.words(argument))) for argument in arguments[:2]]
    if len(arguments) == 3 or is_dtype == [True, False]:
        found = call.arguments(3)
    elif is_dtype == [False, True] or (len(arguments) == 4 and len(arguments[3]) == 1):
        found = call.arguments(4)[1:]
    else:
        found = []
    return (
        found if len(found) == 3 and all(found) else Refusal("Its arguments cannot be told apart")
    )


def written_out(unit: CppUnit, call: Call | Refusal) -> list[Edit] | Refusal:
    if isinstance(found := operands(unit, call), Refusal):
        return found
    assert isinstance(call, Call)
    tokens = unit.tokens
    dtype, scalar, body = map(tokens.extent, found)
    edits = [
        Edit(tokens.starts[call.name], dtype.start, b"case "),
        Edit(dtype.end, scalar.start, b": { using scalar_t = "),
        Edit(scalar.end, body.start, b"; return "),
        Edit(body.end, tokens.ends[call.close], b"(); }"),
    ]
    if unit.directives.between(call.name, call.close) or any(
        tokens.comments_in(edit.start, edit.end) for edit in edits
    ):
        return Refusal("A comment or a directive stands among its arguments")
    return edits

"""Macros that torch has removed, and that did not just change their name.

Only one has a fix. AT_PRIVATE_CASE_TYPE is written out as torch expanded it, since its successor,
AT_DISPATCH_CASE, does not compile in a bare `switch`:

    AT_PRIVATE_CASE_TYPE(at::kFloat, float, body)
    case at::kFloat: { using scalar_t = float; return body(); }
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.cpp.model.comparable import blank, comparable_words, joined
from migrate.cpp.model.fixes import fix_at, level_at
from migrate.cpp.model.macros import LEGACY
from migrate.cpp.model.names import condition_to_be_torchs
from migrate.cpp.model.removed import ADVICE, RENAMED, modern_equivalent
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.model.uses import Use, failing_macro_uses
from migrate.cpp.repairs.availability import gone_message, may_be_gone
from migrate.cpp.syntax.calls import Call, Calls

_CASE_MACRO = b"AT_PRIVATE_CASE_TYPE"
_CONDITION = "no selective build of torch is to leave this dtype out"
_PART_OF_A_DTYPE = re.compile(rb"ScalarType|k[A-Z]\w*")


class _Case(NamedTuple):
    """The arguments of AT_PRIVATE_CASE_TYPE that its expansion uses."""

    dtype: range
    cpp_type: range
    body: range


def invariant(unit: CppUnit) -> object:
    """Return the tokens, with each AT_PRIVATE_CASE_TYPE as torch expanded it."""
    words = comparable_words(unit)
    for call in _case_calls(unit).values():
        if isinstance(call, Refusal):
            continue
        if case := _read_case(unit, call):
            blank(words, call.name, case.dtype.start)
            words[call.name] = b"case"
            words[case.dtype.stop] = b": { using scalar_t ="
            words[case.cpp_type.stop] = b"; return"
            words[call.close] = words[call.close].replace(b")", b"( ) ; }")
    return joined(words)


def find(unit: CppUnit) -> Iterator[Finding]:
    case_calls = _case_calls(unit)
    for use in failing_macro_uses(unit, may_be_gone):
        if use.name in RENAMED or use.name in LEGACY or modern_equivalent(use.name):
            continue  # another rule reports it
        removal = use.removal(unit.context.target)
        level = use.level(unit.context.target)
        if removal is None or level is None:
            continue
        message = gone_message(use, removal)
        if use.name in ADVICE:
            message += f"; use {ADVICE[use.name]}"

        fix = None
        if use.token in case_calls and level_at(unit, use.token, use.lacking) is Level.ERROR:
            result = _write_out(unit, use, case_calls[use.token])
            if isinstance(result, Refusal):
                message += f". {result}"
            else:
                fix = result
        yield Finding(use.span, message, fix, level, subject="use")


def _case_calls(unit: CppUnit) -> Calls:
    """Return each call of AT_PRIVATE_CASE_TYPE, by the token of its name."""
    return unit.calls_at(unit.uses_of(_CASE_MACRO))


def _read_case(unit: CppUnit, call: Call) -> _Case | None:
    """Split a call of AT_PRIVATE_CASE_TYPE, or return None if its arguments cannot be told apart.

    From torch 1.8 on, the kernel's name came first. Commas in the body can hide which form it is.
    """
    arguments = call.arguments()
    if len(arguments) < 3:
        return None
    is_dtype_first = _looks_like_a_dtype(unit, arguments[0])
    is_dtype_second = _looks_like_a_dtype(unit, arguments[1])
    ends_in_a_name = len(arguments) == 4 and len(arguments[3]) == 1
    if len(arguments) == 3 or (is_dtype_first and not is_dtype_second):
        parts = call.arguments(at_most=3)
    elif (is_dtype_second and not is_dtype_first) or ends_in_a_name:
        parts = call.arguments(at_most=4)[1:]
    else:
        return None
    if not all(parts):
        return None
    return _Case(*parts)


def _looks_like_a_dtype(unit: CppUnit, argument: range) -> bool:
    """Tell whether an argument has `ScalarType` or a name such as `kFloat` in it."""
    return any(_PART_OF_A_DTYPE.fullmatch(word) for word in unit.words(argument))


def _write_out(unit: CppUnit, use: Use, call: Call | Refusal) -> Fix | Refusal | None:
    """Make the fix that expands AT_PRIVATE_CASE_TYPE, or give a sentence that says why not.

    None means that the call is the fallback for an older torch, and needs neither.
    """
    if isinstance(call, Refusal):
        return Refusal(call.reason.capitalize())
    case = _read_case(unit, call)
    if case is None:
        return Refusal("Its arguments cannot be told apart")
    tokens = unit.tokens
    dtype = tokens.extent(case.dtype)
    cpp_type = tokens.extent(case.cpp_type)
    body = tokens.extent(case.body)
    edits = [
        Edit(tokens.starts[call.name], dtype.start, b"case "),
        Edit(dtype.end, cpp_type.start, b": { using scalar_t = "),
        Edit(cpp_type.end, body.start, b"; return "),
        Edit(body.end, tokens.ends[call.close], b"(); }"),
    ]
    loses_a_comment = any(tokens.comments_in(edit.start, edit.end) for edit in edits)
    if loses_a_comment or unit.directives.between(call.name, call.close):
        return Refusal("A comment or a directive stands among its arguments")
    condition = condition_to_be_torchs(unit, use.name) or _CONDITION
    return fix_at(unit, use.token, edits, condition=condition)

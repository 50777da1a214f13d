"""Macros and functions that torch has removed, and that have a direct replacement.

The table `RENAMED` has the new name of each, the header for that, and any argument that it gains or
loses: `THCudaFree(state, p)` becomes `c10::cuda::CUDACachingAllocator::raw_delete(p)`.
"""

import os
import re
from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Level, Refusal
from migrate.core.version import TorchVersion
from migrate.cpp.model.comparable import blank, comparable_words, joined
from migrate.cpp.model.evidence import Swap
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.includes import IncludePlan, plan_include
from migrate.cpp.model.removed import RENAMED, Renamed
from migrate.cpp.model.scopes import variable_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.repairs.old_names import OldName, old_names
from migrate.cpp.repairs.statements import Position, position_of
from migrate.cpp.repairs.th_ports import needed_port
from migrate.cpp.syntax.brackets import closing_bracket, opening_bracket
from migrate.cpp.syntax.calls import Call
from migrate.cpp.syntax.words import has_sequence
from migrate.project.surroundings import cpp_matching

_OLD_WORDS = frozenset(name.encode() for name in RENAMED)
_NEW_HEADERS = frozenset(row.include for row in RENAMED.values() if row.include)
_OPEN_MACROS = frozenset(row.new.encode() for row in RENAMED.values() if row.is_open)
_BEFORE_WRAPPED = [b"do", b"{"]
_AFTER_WRAPPED = [b";", b"}", b"while", b"(", b"false", b")"]
_INTEGER_TYPE = r"(?:(?:std::)?(?:u?int\d+_t|size_t)|(?:int|long|unsigned| )+)"
# `512L`, `(long)n` or `static_cast<long>(n)`.
_INTEGER = re.compile(rf"\d+[uUlL]*|\({_INTEGER_TYPE}\)\w+|static_cast<{_INTEGER_TYPE}>\(\w+\)")
# Any handler but `catch (...)`, as it may tell the two errors apart by their type or their text.
_NARROW_HANDLER = rb"\bcatch\s*\((?!\s*\.\.\.)"
_STRING_WITH_PRINTF_FIELD = re.compile(r'"[^"]*%')


def invariant(unit: CppUnit) -> object:
    """Return the tokens with each old name in its new form, and the headers that the new need.

    A header counts if the file includes it, or still has an old name whose fix will bring it.
    """
    words = comparable_words(unit, lambda header: header in _NEW_HEADERS)
    headers = set(unit.included & _NEW_HEADERS)
    for index, call in unit.calls_at(unit.tokens.indices_of_any(_OLD_WORDS)).items():
        row = RENAMED[unit.tokens.name(index)]
        new_words = row.new.replace("::", " :: ").encode()
        words[index] = words[index].replace(unit.tokens.word(index), new_words)
        if isinstance(call, Call):
            _change_arguments_in_words(call, row, words)
        if row.include:
            headers.add(row.include)
    _blank_wrappers(unit, words)
    return joined(words), headers


def _blank_wrappers(unit: CppUnit, words: list[bytes]) -> None:
    """Blank each `do {` and `; } while (false)` around one check, for the self-check."""
    for index in unit.tokens.indices_of_any(_OPEN_MACROS | _OLD_WORDS):
        if not has_sequence(unit.tokens.words, index - 2, _BEFORE_WRAPPED):
            continue
        close = closing_bracket(unit.tokens.words, index + 1)
        if has_sequence(unit.tokens.words, close + 1, _AFTER_WRAPPED):
            blank(words, index - 2, index)
            # The last `)` stays for the call's own, as it may also mark the end of a directive.
            blank(words, close, close + len(_AFTER_WRAPPED))


def _change_arguments_in_words(call: Call, row: Renamed, words: list[bytes]) -> None:
    """Add or blank the argument that a call's new name gains or loses, for the self-check."""
    if row.adds:
        words[call.name + 1] += b" %s ," % row.adds.encode()
    arguments = call.arguments()
    if row.drops is not None and row.drops < len(arguments):
        dropped = arguments[row.drops]
        after_its_comma = min(dropped.stop + 1, call.close)
        blank(words, dropped.start, after_its_comma)


def find(unit: CppUnit) -> Iterator[Finding]:
    uses = list(old_names(unit, _removed_in))
    # A file that must be ported away from TH gets one error for all of that, from another rule.
    if any(use.name.startswith("TH") for use in uses) and needed_port(unit):
        uses = [use for use in uses if not use.name.startswith("TH")]
    calls = unit.calls_at(use.token for use in uses)
    includes = _plan_includes(unit, uses)
    for use in uses:
        include = includes.get(RENAMED[use.name].include, IncludePlan())
        yield _report(unit, use, calls[use.token], include)


def _removed_in(name: str) -> TorchVersion | None:
    """Return the release that removed a name, or None if the table does not have it."""
    if name not in RENAMED:
        return None
    return RENAMED[name].removed


def _plan_includes(unit: CppUnit, uses: list[OldName]) -> dict[str | None, IncludePlan]:
    """Plan one include for each header that the new names need."""
    tokens_by_header: dict[str, list[int]] = {}
    for use in uses:
        if header := RENAMED[use.name].include:
            tokens_by_header.setdefault(header, []).append(use.token)
    return {header: plan_include(unit, header, uses) for header, uses in tokens_by_header.items()}


def _report(unit: CppUnit, use: OldName, call: Call | Refusal, include: IncludePlan) -> Finding:
    """Report one use of an old name, with its fix or with why a person must make that."""
    row = RENAMED[use.name]
    span = unit.tokens.span(use.token)
    message = f"{use.name} was removed in torch {row.removed}; use {row.new}"
    argument_edits = _argument_edits(unit, use.name, call)
    if isinstance(argument_edits, Refusal):
        return Finding(span, f"{message}. {argument_edits}", level=use.level)
    # A note gets a fix only if the doubt is about whose name it is, and not about an #if.
    if use.level is Level.NOTE and not use.condition:
        return Finding(span, message, level=use.level)

    new = row.new.encode()
    edits = [*include.edits, *argument_edits]
    is_before_else = row.is_open and position_of(unit, use.token) is Position.BEFORE_ELSE
    if is_before_else and isinstance(call, Call):  # write out what the old macro did
        new = b"do { " + new
        edits.append(Edit.insert(unit.tokens.ends[call.close], b"; } while (false)"))
    edits.append(Edit(*span, new))
    condition = use.condition or row.condition or _doubt(unit, use, call) or include.condition
    fix = fix_at(unit, use.token, sorted(edits), row.since, condition, Swap(use.name, row.new))
    return Finding(span, message, fix, use.level)


def _doubt(unit: CppUnit, use: OldName, call: Call | Refusal) -> str | None:
    """Return what must hold for the new name to do what the old one did, or None if it is shown."""
    row = RENAMED[use.name]
    if not _is_called(unit, use.token):
        return "no macro pastes the name or turns it into a string"
    if row.throws_from and unit.context.target.reaches(row.throws_from):
        return "nothing goes on once this throws, where it aborted"
    if row.new.isupper() and not row.is_common:  # the likes of CHECK_EQ expand as they did
        position = position_of(unit, use.token)
        lacks_wrapper = (
            row.is_open and position is Position.BEFORE_ELSE and isinstance(call, Refusal)
        )
        if position is Position.UNKNOWN or lacks_wrapper:
            return f"{row.new}, which is a statement, fits here"
    if row.throws_another and (handler := _file_with_narrow_handler(unit)):
        return f"no handler in {handler} tells c10::Error from what {use.name} threw"
    if row.declares and unit.is_compiled_with(
        rb"(?<!at::)\b(?:%s)\b(?!\.h)" % row.declares.encode()
    ):
        return f"nothing that {row.include} declares hides a name of the project's"
    if use.name == "THCCeilDiv" and not _divides_integers(unit, call):
        return f"the arguments are integers, as {row.new} takes no others"
    if use.name == "THCState_getCurrentStream" and not _becomes_a_raw_stream(unit, call):
        return "a CUDAStream will do here for a cudaStream_t"
    return None


def _file_with_narrow_handler(unit: CppUnit) -> str | None:
    """Return a C++ file of the project that catches only some exceptions, or None."""
    if re.search(_NARROW_HANDLER, unit.text):
        return "this file"
    for path in cpp_matching(unit.context, _NARROW_HANDLER):
        return os.path.basename(path)
    return None


def _becomes_a_raw_stream(unit: CppUnit, call: Call | Refusal) -> bool:
    """Tell whether a call is the value of a cudaStream_t: a variable, or a last argument."""
    if isinstance(call, Refusal):
        return False
    word = unit.tokens.word
    after = word(call.close + 1)
    if word(call.name - 1) == b"=":
        return word(call.name - 3) == b"cudaStream_t" and after == b";"
    if word(call.name - 1) not in (b"(", b","):
        return False
    if after != b")":
        return after.startswith(b">>")  # of a kernel's launch
    callee = word(opening_bracket(unit.tokens.words, call.close + 1) - 1)
    if re.fullmatch(rb"cuda\w+Async|cudaStreamSynchronize|cu[a-z]+SetStream", callee):
        return True
    parameters = rb"\b%s\s*\([^()]*\b" % re.escape(callee)
    takes_raw = unit.mentions(parameters + rb"cudaStream_t\s*\w*\s*\)")
    return takes_raw and not unit.mentions(parameters + rb"(?:CUDA)?Stream\b")


def _is_called(unit: CppUnit, index: int) -> bool:
    """Tell whether the name at a token is called, or is all that a #define stands for."""
    if unit.tokens.word(index + 1) in (b"(", b"<"):
        return True
    define = unit.directives.containing(index)
    return define is not None and define.words[2:] == (unit.tokens.word(index),)


def _divides_integers(unit: CppUnit, call: Call | Refusal) -> bool:
    """Tell whether an argument of THCCeilDiv is shown to be an integer. Both have one type."""
    if isinstance(call, Refusal):
        return False
    for argument in call.arguments():
        text = unit.spelling(argument)
        variable = variable_at(unit, text, argument.start) if text.isidentifier() else None
        if _INTEGER.fullmatch(text) or (variable and re.fullmatch(_INTEGER_TYPE, variable.type)):
            return True
    return False


def _argument_edits(unit: CppUnit, name: str, call: Call | Refusal) -> list[Edit] | Refusal:
    """Return the edits that suit the arguments to the new name, or why a person must make them."""
    row = RENAMED[name]
    if row.adds:
        return _add_first_argument(unit, call, row.adds)
    if row.drops is not None:
        return _drop_argument(unit, name, call, row.drops)
    return []


def _add_first_argument(unit: CppUnit, call: Call | Refusal, argument: str) -> list[Edit] | Refusal:
    """Return the edit that gives a call a new first argument, or why a person must make it."""
    if isinstance(call, Refusal) or not call.arguments()[0]:
        return Refusal(f"It takes {argument} as its first argument")
    offset = unit.tokens.ends[call.name + 1]
    text = argument.encode() + b","
    if not unit.text[offset : offset + 1].isspace():
        text += b" "
    return [Edit.insert(offset, text)]


def _drop_argument(
    unit: CppUnit, name: str, call: Call | Refusal, position: int
) -> list[Edit] | Refusal:
    """Return the edit that removes the argument at `position`, or why a person must make it."""
    arguments = call.arguments() if isinstance(call, Call) else []
    if isinstance(call, Refusal) or position >= len(arguments) or len(arguments[position]) != 1:
        return Refusal("The argument that it does not take is not a plain name or number")
    if _is_older_form(unit, name, call):
        return Refusal("This is the older form, which returned an error code")
    later_text = "".join(unit.spelling(argument) for argument in arguments[position + 1 :])
    # THArgCheck formatted its message as printf does.
    if name == "THArgCheck" and (
        len(arguments) > 3 or _STRING_WITH_PRINTF_FIELD.search(later_text)
    ):
        return Refusal("It joins its arguments, and would print a printf field as it is")

    start, end = unit.tokens.extent(arguments[position])
    if later_text:
        end = unit.tokens.starts[arguments[position + 1].start]
    if unit.tokens.comments_in(start, end):
        return Refusal("A comment stands by the argument that it does not take")
    return [Edit.delete(start, end)]


def _is_older_form(unit: CppUnit, name: str, call: Call) -> bool:
    """Tell whether a call is of an older function of that name, which returned an error code."""
    expected = RENAMED[name].arguments
    if expected is not None and len(call.arguments()) != expected:
        return True
    # Both forms of THCudaFree take two arguments, but only the older has a result to check.
    is_checked = unit.tokens.word(call.name - 2) in (b"THCudaCheck", b"C10_CUDA_CHECK")
    return name == "THCudaFree" and is_checked

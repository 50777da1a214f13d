"""Macros and functions that torch has removed, and that have a direct replacement.

The table `RENAMED` has the new name of each, the header for that, and any argument that it gains or
loses: `THCudaFree(state, p)` becomes `c10::cuda::CUDACachingAllocator::raw_delete(p)`.
"""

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
from migrate.cpp.repairs.th_ports import needed_port
from migrate.cpp.syntax.calls import Call
from migrate.cpp.syntax.words import has_sequence
from migrate.project.unit import per_unit

_OLD_WORDS = frozenset(name.encode() for name in RENAMED)
_NEW_HEADERS = frozenset(row.include for row in RENAMED.values() if row.include)
_BEFORE_A_STATEMENT = (b"", b";", b"{", b"}", b")", b":", b"else")
# A literal such as `512L`, or a type or a cast such as `int64_t`.
_INTEGER = re.compile(r"^\d+[uUlL]*$|\b(?:u?int\d+_t|size_t|int|long|unsigned)\b")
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
    return joined(words), headers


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

    condition = use.condition
    if not condition and not _is_called(unit, use.token):
        condition = "no macro pastes the name or turns it into a string"
    if not condition and _may_be_misplaced(unit, row, call):
        condition = f"{row.new}, which is a statement, fits here"
    if not condition and use.name == "THCCeilDiv" and not _divides_integers(unit, call):
        condition = f"the arguments are integers, as {row.new} takes no others"
    if not condition and row.throws_from and unit.context.target.reaches(row.throws_from):
        condition = "nothing goes on once this throws, where it aborted"
    edits = [*include.edits, Edit(*span, row.new.encode()), *argument_edits]
    swap = Swap(use.name, row.new)
    fix = fix_at(unit, use.token, edits, row.since, condition or include.condition, swap)
    return Finding(span, message, fix, use.level)


def _is_called(unit: CppUnit, index: int) -> bool:
    """Tell whether the name at a token is called, or is all that a #define stands for."""
    if unit.tokens.word(index + 1) in (b"(", b"<"):
        return True
    define = unit.directives.containing(index)
    return define is not None and define.words[2:] == (unit.tokens.word(index),)


def _may_be_misplaced(unit: CppUnit, row: Renamed, call: Call | Refusal) -> bool:
    """Tell whether a new macro would be anything but a whole statement with no `else` after it.

    Only there does it not matter how it expands. The likes of CHECK_EQ expand as they did.
    """
    if row.is_common or not row.new.isupper() or isinstance(call, Refusal):
        return False
    before = call.name - 1
    define = unit.directives.containing(call.name)
    follows_a_directive = define is None and unit.directives.containing(before) is not None
    starts_a_macro = define is not None and unit.tokens.word(before) == define.name
    if not (
        unit.tokens.word(before) in _BEFORE_A_STATEMENT or follows_a_directive or starts_a_macro
    ):
        return True
    if define and define.stop == call.close + 1:  # then what follows that macro follows this one
        return _is_expanded_before_an_else(unit, define.name)
    return has_sequence(unit.tokens.words, call.close + 1, [b";", b"else"])


@per_unit
def _is_expanded_before_an_else(unit: CppUnit, macro: bytes) -> bool:
    """Tell whether `; else` follows a macro, or one that uses it, here or in an includer."""
    macros = {macro}
    pending = [macro]
    while pending:
        for index in unit.uses_of(pending.pop()):
            define = unit.directives.containing(index)
            if define and define.name not in macros:
                macros.add(define.name)
                pending.append(define.name)
    pattern = rb"\b(?:%s)\b[^;]{0,400};\s*else\b" % b"|".join(sorted(macros))
    return unit.mentions(pattern) or unit.includers.mention(pattern)


def _divides_integers(unit: CppUnit, call: Call | Refusal) -> bool:
    """Tell whether an argument of THCCeilDiv is shown to be an integer. Both have one type."""
    if isinstance(call, Refusal):
        return False
    for argument in call.arguments():
        text = unit.spelling(argument)
        variable = variable_at(unit, text, argument.start) if text.isidentifier() else None
        if _INTEGER.search(variable.type if variable else text):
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
    if has_sequence(unit.tokens.words, call.close + 1, [b";", b"else"]):
        return Refusal(
            f"It takes {argument} as its first argument, and needs braces before an else"
        )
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

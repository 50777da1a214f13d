"""Macros and functions that torch has removed, and that have a direct replacement."""

import re
from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Level, Refusal
from migrate.core.lines import decode
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.includes import Include, include
from migrate.cpp.model.meaning import blank, joined, words_without
from migrate.cpp.model.removed import RENAMED
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.repairs.old_names import old_names
from migrate.cpp.repairs.th_ports import port
from migrate.cpp.syntax.calls import Call, delimit


def invariant(unit: CppUnit) -> object:
    """The tokens with every old name in its new form, and the headers that are there or owed."""
    headers = {row.include for row in RENAMED.values()}
    words = words_without(unit, headers.__contains__)
    rows = {
        at: row for at, word in enumerate(unit.tokens.words) if (row := RENAMED.get(decode(word)))
    }
    for index, call in delimit(unit.tokens, unit.directives, rows).items():
        row = rows[index]
        words[index] = words[index].replace(
            unit.tokens.words[index], row.new.replace("::", " :: ").encode()
        )
        if row.adds and isinstance(call, Call):
            words[index + 1] += b" %s ," % row.adds.encode()
        if row.drops is not None and isinstance(call, Call):
            for dropped in call.arguments()[row.drops : row.drops + 1]:
                blank(words, dropped.start, min(dropped.stop + 1, call.close))
    owed = {row.include for row in rows.values()}
    return joined(words), (owed | unit.included) & headers - {None}


def find(unit: CppUnit) -> Iterator[Finding]:
    uses = list(old_names(unit, lambda name: RENAMED[name].removed if name in RENAMED else None))
    if any(use.name.startswith("TH") for use in uses) and port(unit):
        uses = [use for use in uses if not use.name.startswith("TH")]
    calls = delimit(unit.tokens, unit.directives, (use.token for use in uses))
    includes = {}
    for header in {RENAMED[use.name].include for use in uses}:
        needing = [use.token for use in uses if RENAMED[use.name].include == header]
        includes[header] = include(unit, header, needing) if header else Include()
    for index, name, level, doubt in uses:
        row, span = RENAMED[name], unit.tokens.span(index)
        message, fix = f"{name} was removed in torch {row.removed}; use {row.new}", None
        reshaped = _reshape(unit, name, calls[index])
        if isinstance(reshaped, Refusal):
            message = f"{message}. {reshaped}"
        elif level is not Level.NOTE or doubt:
            added = includes[row.include]
            edits = [*added.edits, Edit(*span, row.new.encode()), *reshaped]
            if not _is_called(unit, index):
                doubt = doubt or "no macro pastes the name or turns it into a string"
            fix = fix_at(unit, index, edits, row.since, doubt or added.condition)
        yield Finding(span, message, fix, level)


def _is_called(unit: CppUnit, index: int) -> bool:
    """Whether the name is called, or is all that an alias stands for."""
    define = unit.directives.containing(index)
    is_alias = define is not None and define.words[2:] == (unit.tokens.word(index),)
    return is_alias or unit.tokens.word(index + 1) in (b"(", b"<")


def _reshape(unit: CppUnit, name: str, call: Call | Refusal) -> list[Edit] | Refusal:
    """The edits of the arguments, or why a person must make them."""
    row = RENAMED[name]
    if row.adds:
        return _add(unit, call, row.adds)
    return [] if row.drops is None else _drop(unit, name, call, row.drops)


def _add(unit: CppUnit, call: Call | Refusal, argument: str) -> list[Edit] | Refusal:
    if isinstance(call, Refusal) or not call.arguments()[0]:
        return Refusal(f"It takes {argument} as its first argument")
    if unit.words(range(call.close + 1, call.close + 3)) == [b";", b"else"]:
        return Refusal(
            f"It takes {argument} as its first argument, and needs braces before an else"
        )
    offset = unit.tokens.ends[call.name + 1]
    is_spaced = unit.text[offset : offset + 1].isspace()
    return [Edit.insert(offset, argument.encode() + (b"," if is_spaced else b", "))]


def _drop(unit: CppUnit, name: str, call: Call | Refusal, position: int) -> list[Edit] | Refusal:
    """The edit that removes an argument, or why a person must."""
    tokens = unit.tokens
    arguments = call.arguments() if isinstance(call, Call) else []
    if isinstance(call, Refusal) or position >= len(arguments) or len(arguments[position]) != 1:
        return Refusal("The argument that it does not take is not a plain name or number")
    is_checked = tokens.word(call.name - 2) in (b"THCudaCheck", b"C10_CUDA_CHECK")
    has_other_arguments = RENAMED[name].arguments not in (None, len(arguments))
    if has_other_arguments or (is_checked and name == "THCudaFree"):
        return Refusal("This is the older form, which returned an error code")
    rest = b"".join(word for later in arguments[position + 1 :] for word in unit.words(later))
    if name == "THArgCheck" and (len(arguments) > 3 or re.search(rb'"[^"]*%', rest)):
        return Refusal("It joins its arguments, and would print a printf field as it is")
    start, end = tokens.extent(arguments[position])
    end = tokens.starts[arguments[position + 1].start] if rest else end
    if tokens.comments_in(start, end):
        return Refusal("A comment stands by the argument that it does not take")
    return [Edit.delete(start, end)]

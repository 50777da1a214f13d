"""Declarations of a THCState, which nothing that replaces torch's old THC library takes.

The fix removes one that is unused, such as `extern THCState* state;`. In a function, a call of
`at::globalContext().lazyInitCUDA()` that gave the state stays, as it starts CUDA.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding, Fix, Level
from migrate.core.version import TorchVersion
from migrate.cpp.model.comparable import blank, comparable_words, joined
from migrate.cpp.model.fixes import fix_at, level_of_removed
from migrate.cpp.model.removed import TH_REMOVED
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.repairs.old_names import old_names
from migrate.cpp.repairs.th_ports import needed_port

_LONGEST_DECLARATION = 16  # tokens from the variable's name to the semicolon
_STARTS_CUDA = "at::globalContext().lazyInitCUDA()"
_GETTERS = (_STARTS_CUDA, "at::globalContext().getTHCState()")
_KNOWN_VALUES = (*_GETTERS, "NULL", "nullptr")
_REMOVABLE_SINCE = TorchVersion(1, 1)

# The self-check reads a declaration in its own way, from tokens with a space after each.
_DECLARATION = re.compile(
    rb"""
    (?: extern\ | static\ )?
    (?: THCState | auto(?=.*\ globalContext\ ) )\ (?: \*\ )?
    (?P<name>\S+)[ ]
    (?: =\ (?P<value> NULL | nullptr | at\ ::\ globalContext\ \(\ \)\ \.\ \w+\ \(\ \) )[ ] )?
    ;
    """,
    re.VERBOSE,
)


class _Declaration(NamedTuple):
    """What may be `[extern or static] TYPE [*] name [= value];`. Positions are token indices."""

    first: int
    name: int
    semicolon: int  # or `name`, if there is none nearby
    value: str  # without spaces; empty if there is none


def invariant(unit: CppUnit) -> object:
    """Return the tokens without unused states, but with a function's calls that start CUDA."""
    words = comparable_words(unit)
    for index in unit.tokens.indices_of(b"THCState") + unit.tokens.indices_of(b"auto"):
        first = _start_of_declaration(unit, index)
        ahead = b" ".join(unit.words(range(first, first + 2 * _LONGEST_DECLARATION)))
        statement = _DECLARATION.match(ahead.partition(b";")[0] + b";")
        if statement is None:
            continue
        stop = first + len(statement[0].split())
        block = unit.structure.block_at(unit.tokens.starts[index])
        if _is_used(unit, statement["name"], after=stop - 1, block=block):
            continue
        blank(words, first, stop)
        if block and b"lazyInitCUDA" in statement[0]:
            words[first] = statement["value"] + b" ;"
    return joined(words)


def find(unit: CppUnit) -> Iterator[Finding]:
    if needed_port(unit):  # then another rule gives one error for all of the file's use of THC
        return
    for use in old_names(unit, {"THCState": TH_REMOVED}.get):
        yield _report(unit, use.token, use.level)
    for index in unit.tokens.indices_of(b"auto"):
        if _read_declaration(unit, index).value not in _GETTERS:
            continue
        level = level_of_removed(unit, index, TH_REMOVED)
        if level is not None:
            yield _report(unit, index, level)


def _report(unit: CppUnit, index: int, level: Level) -> Finding:
    """Report the `THCState` or `auto` at a token."""
    fix = None
    if level is not Level.NOTE:
        fix = _remove_declaration(unit, index)
    advice = "this one is unused" if fix else "remove this one once nothing uses it"
    message = f"THCState was removed in torch {TH_REMOVED}; {advice}"
    return Finding(unit.tokens.span(index), message, fix, level, subject="declaration")


def _start_of_declaration(unit: CppUnit, index: int) -> int:
    """Return the `extern` or `static` before the type at a token, or else that token."""
    if unit.tokens.word(index - 1) in (b"extern", b"static"):
        return index - 1
    return index


def _read_declaration(unit: CppUnit, index: int) -> _Declaration:
    """Read the tokens around the type at a token as if they declared a variable."""
    name_index = index + 1
    if unit.tokens.word(name_index) == b"*":
        name_index += 1
    semicolon = name_index
    ahead = unit.words(range(name_index, name_index + _LONGEST_DECLARATION))
    if b";" in ahead:
        semicolon = name_index + ahead.index(b";")
    value = ""
    if unit.tokens.word(name_index + 1) == b"=":
        value = unit.spelling(range(name_index + 2, semicolon))
    return _Declaration(_start_of_declaration(unit, index), name_index, semicolon, value)


def _remove_declaration(unit: CppUnit, index: int) -> Fix | None:
    """Make the fix for the declaration whose type is at a token, if it is plainly unused."""
    tokens = unit.tokens
    declaration = _read_declaration(unit, index)
    if unit.directives.containing(index) or not _is_plain_statement(unit, declaration):
        return None
    span = tokens.extent(range(declaration.first, declaration.semicolon + 1))
    name = tokens.word(declaration.name)
    block = unit.structure.block_at(span.start)
    if unit.structure.is_in_class(span.start):  # other fields may be set by their position
        return None
    if tokens.comments_in(*span) or _is_used(unit, name, after=declaration.semicolon, block=block):
        return None

    # On an older torch, other files may link to a definition, or get the name from a header.
    has_no_specifier = declaration.first == index
    is_shared = not block and (unit.is_header or has_no_specifier)
    needs = TH_REMOVED if is_shared or _is_named_elsewhere(unit, name) else _REMOVABLE_SINCE
    if block and declaration.value == _STARTS_CUDA:
        edit = Edit.delete(span.start, tokens.starts[declaration.name + 2])  # up to the value
    else:
        edit = unit.lines.paragraph_removal(span)
    condition = None
    if not block and tokens.word(declaration.first) != b"extern":
        condition = "nothing needs this definition, or the start of CUDA that it makes"
    elif _is_named_elsewhere(unit, name):
        condition = f"no macro and no other file uses this {tokens.name(declaration.name)}"
    return fix_at(unit, index, [edit], needs, condition)


def _is_plain_statement(unit: CppUnit, declaration: _Declaration) -> bool:
    """Tell whether a declaration is a whole statement, with no value or a known one."""
    has_no_value = declaration.semicolon == declaration.name + 1
    if not has_no_value and declaration.value not in _KNOWN_VALUES:
        return False
    previous = declaration.first - 1
    if unit.directives.containing(previous):
        return True
    return unit.tokens.word(previous) in (b"", b";", b"{", b"}")


def _is_named_elsewhere(unit: CppUnit, name: bytes) -> bool:
    """Tell whether a macro in the file, its headers or its includers may use a variable."""
    if any(name in directive.words[2:] for directive in unit.directives):
        return True
    whole_name = rb"\b%s\b" % re.escape(name)
    return unit.headers.mention(whole_name) or unit.includers.mention(whole_name)


def _is_used(unit: CppUnit, name: bytes, after: int, block: Span | None) -> bool:
    """Tell whether a variable is read from the token `after` to the end of its block or file."""
    end = block.end if block else len(unit.text)
    for index in unit.tokens.indices_of(name):
        if index <= after or unit.tokens.starts[index] >= end:
            continue
        is_another_declaration = unit.tokens.word(index - 2) == b"THCState"
        if not is_another_declaration and not unit.tokens.is_member(index):
            return True
    return False

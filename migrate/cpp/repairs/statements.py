"""Whether a macro is used as a whole statement, and whether an `else` may follow it.

AT_CHECK expanded to `do {...} while (false)`, and TORCH_CHECK expands to `if (...) {...}`. A call
at the end of a #define is that macro's *tail*, and stands wherever that macro is used.
"""

from enum import IntEnum
from typing import NamedTuple

from migrate.cpp.model.made_names import may_be_pasted
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import closing_bracket, opening_bracket
from migrate.cpp.syntax.words import is_name
from migrate.project.unit import per_unit

_BETWEEN_STATEMENTS = (b"", b";", b"{", b"}")
_CONTINUATIONS = (b"else", b"while")
# `#define OTHERWISE else`, and the `) else` after a macro that brings its own semicolon.
_HIDDEN_ELSE = rb"#\s*define\s+\w+[\s\\]+else\b|\)[\s\\]*else\b"


class Position(IntEnum):
    """Where a macro is used. The later ones ask more of its expansion."""

    FREE = 0  # a whole statement, which nothing continues
    BEFORE_ELSE = 1  # a whole statement, which `else` or the `while` of a `do` may follow
    UNKNOWN = 2


class _Uses(NamedTuple):
    """How one file uses its names."""

    worst: dict[bytes, Position]
    tail_of: dict[bytes, set[bytes]]  # the macros that end with each name


def position_of(unit: CppUnit, index: int) -> Position:
    """Return where the macro at a token stands. For a tail, return the worst of its places."""
    position = _position_in_file(unit, index)
    if isinstance(position, bytes):
        position = _worst_use(unit, position)
    if _may_hide_an_else(unit):
        return max(position, Position.BEFORE_ELSE)
    return position


@per_unit
def _may_hide_an_else(unit: CppUnit) -> bool:
    """Tell whether a macro may put an `else` right after a statement, out of sight."""
    if unit.is_compiled_with(_HIDDEN_ELSE):
        return True
    return any(unit.ask_all(_has_else_after_a_macro, containing=b"else"))


def _has_else_after_a_macro(unit: CppUnit) -> bool:
    """Tell whether any `else` follows neither `;` nor `}`, so that a macro must bring that."""
    for index in unit.uses_of(b"else"):
        if unit.tokens.word(_token_before(unit, index)) not in (b";", b"}"):
            return True
    return False


@per_unit
def _worst_use(unit: CppUnit, macro: bytes) -> Position:
    """Return the worst position of a macro in all the files that are compiled with this one."""
    files = unit.ask_all(_own_uses)
    worst = Position.FREE
    seen = {macro}
    pending = [macro]
    while pending:
        name = pending.pop()
        if may_be_pasted(unit, name):
            return Position.UNKNOWN
        for uses in files:
            worst = max(worst, uses.worst.get(name, Position.FREE))
            outer = uses.tail_of.get(name, set()) - seen
            seen |= outer
            pending.extend(outer)
    return worst


@per_unit
def _own_uses(unit: CppUnit) -> _Uses:
    """Return the positions of all the names in a file, as any of them may be a macro."""
    uses = _Uses({}, {})
    for index, word in enumerate(unit.tokens.words):
        if not is_name(word) or not unit.is_use(index):
            continue
        position = _position_in_file(unit, index)
        if isinstance(position, bytes):
            uses.tail_of.setdefault(word, set()).add(position)
        else:
            uses.worst[word] = max(position, uses.worst.get(word, position))
    return uses


def _position_in_file(unit: CppUnit, index: int) -> Position | bytes:
    """Return where the name at a token stands, or the macro whose tail it is."""
    tokens = unit.tokens
    if not _starts_a_statement(unit, index):
        return Position.UNKNOWN
    after = index + 1
    if tokens.word(after) == b"(":
        after = closing_bracket(tokens.words, after) + 1
    define = unit.directives.containing(index)
    if define and after == define.stop:
        return define.name
    if tokens.word(after) != b";":
        return Position.UNKNOWN
    is_in_a_block = (
        tokens.word(index - 1) in _BETWEEN_STATEMENTS
        and unit.directives.containing(index - 1) == define
    )
    if is_in_a_block:
        return Position.FREE
    if define is None and unit.directives.containing(after + 1):
        is_continued = _has_else_after_a_directive(unit)
    else:
        is_continued = tokens.word(after + 1) in _CONTINUATIONS
    return Position.BEFORE_ELSE if is_continued else Position.FREE


def _starts_a_statement(unit: CppUnit, index: int) -> bool:
    """Tell whether a token is the first of a statement, or of a macro's body."""
    tokens = unit.tokens
    define = unit.directives.containing(index)
    before = _token_before(unit, index)
    word = tokens.word(before)
    if word == b")":
        before = opening_bracket(tokens.words, before) - 1
        if tokens.word(before) in (b"if", b"for", b"while"):
            return True
    if define and before == define.first + 2:  # the macro's name
        return True
    if word == b":":
        return tokens.word(before - 1) == b"default" or _is_case_label(unit, before)
    return word in (*_BETWEEN_STATEMENTS, b"else")


def _token_before(unit: CppUnit, index: int) -> int:
    """Return the token before another. From code, that passes over any directives."""
    before = index - 1
    if not unit.directives.containing(index):
        while directive := unit.directives.containing(before):
            before = directive.first - 1
    return before


def _is_case_label(unit: CppUnit, colon: int) -> bool:
    """Tell whether a `:` ends the like of `case at::kFloat`."""
    index = colon - 2
    while unit.tokens.word(index) == b"::":
        index -= 2
    return unit.tokens.word(index) == b"case"


@per_unit
def _has_else_after_a_directive(unit: CppUnit) -> bool:
    """Tell whether any directive has an `else` or a `while` right below it."""
    return any(unit.tokens.word(line.stop) in _CONTINUATIONS for line in unit.directives)

"""Code that a macro takes as text, so that another spelling of it gives another program.

An argument is *spelled* if the macro makes a string of it with `#`, pastes it with `##`, or passes
it to a macro that does. A string that only goes into an error message does not count. An argument
that is only a name counts for any macro, as there are too many ways to do either to it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.lines import decode
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import closing_bracket, left_open, macro_arguments, opening_bracket
from migrate.cpp.syntax.definitions import VA_ARGS, Definition
from migrate.cpp.syntax.words import Words, has_sequence, is_name, word_at
from migrate.project.unit import per_unit

# The start of a statement that makes an error message of its strings, and nothing else.
_REPORTS_AN_ERROR = re.compile(
    rb"""
      (?: (?:STD_)?TORCH_(?:CHECK|INTERNAL_ASSERT|WARN)\w* | AT_(?:ASSERTM?|CHECK|ERROR|WARN) )\(
    | fprintf\(stderr,
    """,
    re.VERBOSE,
)
_STRINGIZERS = frozenset(
    b"C10_STRINGIZE PYBIND11_STRINGIFY PYBIND11_TOSTRING BOOST_PP_STRINGIZE __STRING".split()
)
_MOST_MACRO_DEPTH = 8
_LONGEST_CALL = 60  # tokens


class _Uses(NamedTuple):
    """Where the words of one file go."""

    spelled_by: dict[bytes, str]  # a macro that takes the word as text
    in_body_of: dict[bytes, set[bytes]]  # the macros whose bodies have the word


def macro_spelling(unit: CppUnit, index: int) -> str | None:
    """Return the macro that may take a token as text, or None if none does."""
    define = unit.directives.containing(index)  # then it goes wherever that macro does
    if define and (macro := _macro_spelling_a_use(unit, define.name)):
        return macro
    return _spelled_in_file(unit).get(index) or _macro_given_name(unit, index)


@per_unit
def _macro_spelling_a_use(unit: CppUnit, macro: bytes) -> str | None:
    """Return a macro that may take the expansion of `macro` as text, in any file; or None."""
    seen = {macro}
    pending = [macro]
    while pending:
        name = pending.pop()
        for uses in unit.ask_all(_own_uses, containing=name):
            if name in uses.spelled_by:
                return uses.spelled_by[name]
            outer = uses.in_body_of.get(name, set()) - seen
            seen |= outer
            pending.extend(outer)
    return None


@per_unit
def _own_uses(unit: CppUnit) -> _Uses:
    words = unit.tokens.words
    uses = _Uses({}, {})
    for index, macro in _spelled_in_file(unit).items():
        if unit.is_use(index):
            uses.spelled_by[words[index]] = macro
    for directive in unit.directives:
        if directive.keyword == b"define":
            for word in directive.words[2:]:
                uses.in_body_of.setdefault(word, set()).add(directive.name)
    return uses


def _macro_given_name(unit: CppUnit, index: int) -> str | None:
    """Return the macro, or macro's parameter, that has the name at a token as a whole argument."""
    word = unit.tokens.word
    before = index - 1
    while word(before) == b"::":
        before -= 1
        if is_name(word(before)):  # the namespace
            before -= 1
    if word(before) not in (b"(", b",") or word(index + 1) not in (b")", b","):
        return None
    closing = macro_arguments(unit.tokens.words, before, _LONGEST_CALL)[-1].stop
    if word(closing) != b")":
        return None
    callee = word(opening_bracket(unit.tokens.words, closing) - 1)
    if b"DISPATCH" in callee:  # it takes a value
        return None
    if callee in unit.macros_used or callee in unit.parameters_at(index):
        return decode(callee)
    return None


@per_unit
def _spelled_in_file(unit: CppUnit) -> dict[int, str]:
    return dict(_spelled_words(unit, unit.tokens.words, depth=0))


def _spelled_words(unit: CppUnit, words: Words, depth: int) -> Iterator[tuple[int, str]]:
    """Yield the index of each of the `words` that is in a spelled argument, with the macro."""
    called = [index for index in range(len(words) - 1) if words[index + 1] == b"("]
    names = {decode(words[index]) for index in called if is_name(words[index])}
    macros = {name.encode() for name in unit.redefinitions(names)} | _STRINGIZERS
    next_unread = 0
    for index in called:
        macro = words[index]
        if index < next_unread or macro not in macros:
            continue
        positions, first_variadic = _spelled_parameters(unit, macro, depth)
        if not positions:
            continue
        for position, argument in enumerate(macro_arguments(words, index + 1)):
            if min(position, first_variadic) in positions:
                for word_index in argument:
                    yield word_index, decode(macro)
                next_unread = argument.stop


@per_unit
def _spelled_parameters(unit: CppUnit, macro: bytes, depth: int) -> tuple[set[int], int]:
    """Return the positions of a macro's spelled parameters, and the position of its last one."""
    if macro in _STRINGIZERS:
        return {0}, 0
    positions = set()
    last = 0
    for definition in unit.definitions(decode(macro)):
        is_alias = definition.parameters is None and len(definition.body) == 1
        if is_alias and depth < _MOST_MACRO_DEPTH:
            of_other, last = _spelled_parameters(unit, definition.body[0], depth + 1)
            positions |= of_other
        if not definition.parameters:
            continue
        last = max(last, len(definition.parameters) - 1)
        spelled = _spelled_in_body(unit, definition, depth)
        for position, parameter in enumerate(definition.parameters):
            if parameter in spelled or (parameter == b"..." and VA_ARGS in spelled):
                positions.add(position)
    return positions, last


def _spelled_in_body(unit: CppUnit, definition: Definition, depth: int) -> set[bytes]:
    """Return the words of a macro's body that it pastes with `##` or quotes with `#`.

    Those that it hands to another macro which does so count too.
    """
    body = definition.body
    spelled = set()
    for index, word in enumerate(body):
        is_gnu_comma = word_at(body, index - 1) == b","  # `, ##__VA_ARGS__` pastes nothing
        if word == b"##" and not is_gnu_comma:
            spelled.update([word_at(body, index - 1), word_at(body, index + 1)])
        elif word == b"#" and not is_in_error_message(body, index):
            spelled.add(word_at(body, index + 1))
    if depth < _MOST_MACRO_DEPTH:
        spelled.update(body[index] for index, _ in _spelled_words(unit, body, depth + 1))
    return spelled


def is_in_error_message(body: Words, index: int) -> bool:
    """Tell whether a word of a macro's body is in a statement that only reports an error.

    In a check it must come after the condition, and not go to a function first.
    """
    start = index
    while start > 0 and body[start - 1] not in (b";", b"{", b"}"):
        start -= 1
    if has_sequence(body, start, [b"default", b":"]):
        start += 2
    if body[start] == b"if":
        start = closing_bracket(body, start + 1) + 1
    before = body[start:index]
    if has_sequence(before, 0, [b"throw", b"std", b"::"]):  # a class of one's own may hold data
        return True
    if has_sequence(before, 0, [b"std", b"::", b"cerr"]):
        return True
    if not _REPORTS_AN_ERROR.match(b"".join(before)):
        return False
    return left_open(before, b"(") == 1 and (b"," in before or before[0] == b"AT_ERROR")

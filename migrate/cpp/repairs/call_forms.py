"""The form of a call of a qualified name: where it ends, and what kinds of arguments it has."""

import re

from migrate.core.finding import Refusal
from migrate.core.lines import decode
from migrate.cpp.model.receivers import Receiver, has_namesakes, receiver_of
from migrate.cpp.model.scopes import variable_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.repairs.qualified_names import (
    QualifiedName,
)
from migrate.cpp.syntax.brackets import has_bare_comma, list_items, macro_arguments
from migrate.cpp.syntax.definitions import variadic_names
from migrate.cpp.syntax.words import has_sequence, is_name

_NUMBER_TYPE = re.compile(
    r"""
      (?:(?:un)?signed|short|long|int|float|double|[ ])+
    | (?:std::)? (?:u?int\d+_t|s?size_t|ptrdiff_t)
    """,
    re.VERBOSE,
)
# Such as `x.numel()` and `x.size(-1)`.
_TENSOR_COUNT = re.compile(r"\w+\.(?:(?:dim|numel)\(\)|(?:size|stride)\(-?\w+\))", re.ASCII)
_LONGEST_CALL = 200  # tokens


def may_hide_a_comma(unit: CppUnit, name: QualifiedName) -> bool:
    """Tell whether the count of a call's arguments depends on a `<`, as in `f(a < b, c > d)`."""
    words = unit.tokens.words
    opening = name.tokens.stop
    if unit.tokens.word(opening) != b"(":
        return False
    for item in list_items(words, opening):
        if b"<" in unit.words(item) and has_bare_comma(words, item):
            return True
    return False


def starts_with_a_name(unit: CppUnit, name: QualifiedName) -> bool:
    """Tell whether a RegisterOperators gets a string literal first, or gets nothing."""
    ahead = unit.spelling(range(name.tokens.stop, name.tokens.stop + 3))
    return re.match(r'\w*\([")]', ahead) is not None


def end_of_call(unit: CppUnit, name: QualifiedName) -> int | None:
    """Return the `)` that ends the call of a name, or None if it is not plainly called.

    It is not if a pack, a macro or an #if may supply any number of arguments.
    """
    call = unit.call_at(name.tokens[-1])
    if isinstance(call, Refusal):
        return None
    if not call.define and unit.directives.between(call.name, call.close):
        return None
    for word in unit.words(call.inside):
        if word in (b"...", *variadic_names(unit.tokens, call.define)):
            return None
        if any(b"," in definition.body for definition in unit.definitions(decode(word))):
            return None
    return call.close


def end_of_short_call(unit: CppUnit, name: QualifiedName, count: int) -> int | None:
    """Return the `)` that ends the call of a name, if it has just `count` arguments."""
    close = end_of_call(unit, name)
    if close is None or len(list_items(unit.tokens.words, name.tokens.stop)) != count:
        return None
    return close


def takes_name_and_function(unit: CppUnit, name: QualifiedName) -> bool:
    """Tell whether a RegisterOperators is built from `("name", f)`, or continued with `().op`.

    One that is built from a list of operators still works.
    """
    opening = name.tokens.stop
    if is_name(unit.tokens.word(opening)):  # the name of a variable
        opening += 1
    if has_sequence(unit.tokens.words, opening, [b"(", b")", b".", b"op"]):
        return True
    arguments = _arguments_at(unit, opening)
    return len(arguments) > 1 and unit.tokens.word(arguments[0].start) not in (b"{", b"std")


def takes_a_number(unit: CppUnit, name: QualifiedName) -> bool:
    """Tell whether a name is called with one argument, which the source shows to be a number."""
    arguments = _arguments_at(unit, name.tokens.stop)
    return len(arguments) == 1 and _is_number(unit, arguments[0])


def _is_number(unit: CppUnit, expression: range) -> bool:
    """Tell whether an expression is a literal, a variable of a number type, or a tensor's count."""
    text = unit.spelling(expression)
    first = expression.start
    if len(expression) != 1:
        method = first + 2
        return bool(_TENSOR_COUNT.fullmatch(text)) and receiver_of(unit, method) is Receiver.TENSOR
    if text[0] in "0123456789":
        return True
    if unit.directives.containing(first):  # in a #define, the name may mean anything
        return False
    variable = variable_at(unit, text, first)
    if variable is None or variable.is_pointer:
        return False
    if variable.is_global and has_namesakes(unit, text):
        return False
    return _NUMBER_TYPE.fullmatch(variable.type) is not None


def _arguments_at(unit: CppUnit, opening: int) -> list[range]:
    """Return the arguments in the `(` at a token, or none if that token is something else."""
    if unit.tokens.word(opening) != b"(":
        return []
    return macro_arguments(unit.tokens.words, opening, _LONGEST_CALL)

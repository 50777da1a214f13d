"""The macros that a file defines, and one step of their expansion."""

from collections.abc import Sequence
from typing import NamedTuple

from migrate.core.lines import Lines, decode
from migrate.cpp.syntax.directives import NO_POSITION, Condition, Directive, Directives
from migrate.cpp.syntax.lexer import Tokens
from migrate.cpp.syntax.words import Words, comma_separated

VA_ARGS = b"__VA_ARGS__"


class Definition(NamedTuple):
    """One #define or #undef."""

    place: str  # how a message names its file: "this file", or a header's name
    parameters: tuple[bytes, ...] | None  # None for a macro without a list of them
    body: tuple[bytes, ...]
    is_undef: bool
    conditions: tuple[Condition, ...]  # the #if tests around it
    position: int = NO_POSITION  # the token index of its `#`
    path: str = ""  # empty if it is in the file at hand
    line: int = 0
    last_line: int = 0


def definitions_in(
    tokens: Tokens, directives: Directives, place: str
) -> dict[str, list[Definition]]:
    """Return each #define and #undef of a file, by the macro's name and in order."""
    definitions: dict[str, list[Definition]] = {}
    lines = Lines(tokens.text)
    for directive in directives:
        if directive.keyword not in (b"define", b"undef") or not directive.name:
            continue
        parameters, body = _parameters_and_body(tokens, directive)
        definition = Definition(
            place=place,
            parameters=parameters,
            body=body,
            is_undef=directive.keyword == b"undef",
            conditions=directives.conditions_at(directive.first),
            position=directive.first,
            line=lines.number(tokens.starts[directive.first]),
            last_line=lines.number(directive.end),
        )
        definitions.setdefault(decode(directive.name), []).append(definition)
    return definitions


def _parameters_and_body(
    tokens: Tokens, define: Directive
) -> tuple[tuple[bytes, ...] | None, tuple[bytes, ...]]:
    """Split a #define. GNU's `F(rest...)` comes back as `F(...)`, with `__VA_ARGS__` for `rest`."""
    parameters = parameters_of(tokens, define)
    if parameters is None:
        return None, define.words[2:]
    body = define.words[define.words.index(b")") + 1 :]
    if rest := _gnu_variadic_name(tokens, define):
        parameters = (*parameters[:-2], b"...")
        body = tuple(VA_ARGS if word == rest else word for word in body)
    return parameters, body


def parameters_of(tokens: Tokens, define: Directive) -> tuple[bytes, ...] | None:
    """Return the parameters of a #define as written, or None if it has no list of them."""
    if b")" not in define.words[2:]:
        return None
    # After a space, the parenthesis would belong to the body.
    end_of_name = tokens.ends[define.first + 2]
    if not tokens.text.startswith(b"(", end_of_name):
        return None
    inside = define.words[3 : define.words.index(b")")]
    return tuple(word for word in inside if word != b",")


def variadic_names(tokens: Tokens, define: Directive | None) -> set[bytes]:
    """Return the words that stand for any number of arguments in a #define."""
    names = {VA_ARGS, b"__VA_OPT__"}
    if define is None:
        return names
    if rest := _gnu_variadic_name(tokens, define):
        names.add(rest)
    return names


def _gnu_variadic_name(tokens: Tokens, define: Directive) -> bytes | None:
    """Return `rest` if the #define has the form of GNU's `F(rest...)`."""
    if not parameters_of(tokens, define):
        return None
    close = define.words.index(b")")
    name, ellipsis = define.words[close - 2 : close]
    if ellipsis == b"..." and name not in (b",", b"("):
        return name
    return None


def substituted(definition: Definition, arguments: Sequence[Words]) -> list[bytes]:
    """Return a macro's body with arguments in place of its parameters, and `#` and `##` applied.

    Macros in the result are not expanded. A parameter that gets no argument stays as it is.
    """
    values = _values_by_parameter(definition.parameters or (), arguments)
    result: list[bytes] = []
    operator = b""  # the `#` or `##` before the current word, if there is one
    has_left_side = False  # whether a `##` has anything to paste to; an empty argument is nothing
    for word in definition.body:
        if word == b"##" or (word == b"#" and definition.parameters is not None):
            operator = word
            continue
        replacement = list(values.get(word, [word]))
        if operator == b"#":
            replacement = [_as_string_literal(replacement)]
        if operator == b"##" and has_left_side:
            _paste(result, replacement)
        else:
            result += replacement
            has_left_side = bool(replacement)
        operator = b""
    return result


def _paste(result: list[bytes], right_side: list[bytes]) -> None:
    """Add words to `result`, and join the first of them to its last word, as `##` does."""
    if result[-1] == b",":
        # GNU's `, ##__VA_ARGS__` pastes nothing, and drops the comma if nothing follows it.
        if not right_side:
            result.pop()
        result += right_side
    elif right_side:
        result[-1] += right_side[0]
        result += right_side[1:]


def _values_by_parameter(parameters: Words, arguments: Sequence[Words]) -> dict[bytes, Words]:
    """Pair each parameter with its argument. `__VA_ARGS__` gets all those that are left over."""
    if b"..." not in parameters:
        return dict(zip(parameters, arguments, strict=False))
    named = parameters[:-1]
    values = dict(zip(named, arguments, strict=False))
    values[VA_ARGS] = comma_separated(arguments[len(named) :])
    return values


def _as_string_literal(words: Words) -> bytes:
    """Quote words, as `#` does."""
    escaped = b" ".join(words).replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    return b'"%s"' % escaped

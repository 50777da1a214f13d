"""The macros that a file defines."""

from migrate.core.lines import Lines, decode
from migrate.cpp.syntax.directives import Directive, Directives
from migrate.cpp.syntax.lexer import Tokens
from migrate.cpp.syntax.records import Definition


def definitions_in(
    tokens: Tokens, directives: Directives, place: str
) -> dict[str, list[Definition]]:
    """Each #define and #undef, by name and in order."""
    found: dict[str, list[Definition]] = {}
    lines = Lines(tokens.text)
    for line in directives:
        if line.keyword in (b"define", b"undef") and line.name:
            parameters, is_undef = parameters_of(tokens, line), line.keyword == b"undef"
            body = line.words[2 if parameters is None else line.words.index(b")") + 1 :]
            conditions = directives.conditions_at(line.first)
            if parameters and _names_its_rest(line):
                *named, rest, _ = parameters
                parameters = (*named, b"...")
                body = tuple(b"__VA_ARGS__" if word == rest else word for word in body)
            first, last = lines.number(tokens.starts[line.first]), lines.number(line.end)
            definition = Definition(
                place, parameters, body, is_undef, conditions, line.first, "", first, last
            )
            found.setdefault(decode(line.name), []).append(definition)
    return found


def parameters_of(tokens: Tokens, define: Directive | None) -> tuple[bytes, ...] | None:
    """The parameters of a #define, or None if it has no list of them."""
    if define is None or b")" not in define.words[2:]:
        return None
    if not tokens.text.startswith(b"(", tokens.ends[define.first + 2]):
        return None
    return tuple(word for word in define.words[3 : define.words.index(b")")] if word != b",")


def _names_its_rest(define: Directive) -> bool:
    """Whether the #define has GNU's `F(rest...)`, where `rest` stands for `__VA_ARGS__`."""
    close = define.words.index(b")")
    return define.words[close - 1] == b"..." and define.words[close - 2] not in (b",", b"(")

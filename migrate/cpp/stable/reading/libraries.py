"""The blocks that register operators: TORCH_LIBRARY, its stable form, and their kin."""

import re
from typing import NamedTuple

from migrate.core.lines import decode
from migrate.cpp.stable.reading.source import Source
from migrate.cpp.syntax.brackets import macro_arguments, unwrapped
from migrate.project.unit import per_unit

MACROS = (b"TORCH_LIBRARY", b"TORCH_LIBRARY_FRAGMENT", b"TORCH_LIBRARY_IMPL")
STABLE_MACROS = tuple(b"STABLE_" + macro for macro in MACROS)
_STRING = re.compile(rb'"(?P<plain>.*)"|R"(\w*)\((?P<raw>.*)\)\2"', re.DOTALL)


class Registration(NamedTuple):
    """A call such as `m.def(...)`."""

    method: int  # the token of its name
    arguments: list[range]
    close: int


class Library(NamedTuple):
    """One block."""

    macro: int  # the token of the macro's name, which may be a wrapper of the project's
    namespace: range
    key: range | None  # the dispatch key, for an IMPL block
    variable: bytes  # usually `m`
    body: range  # with its braces
    registrations: list[Registration]


@per_unit
def libraries(source: Source, macros: tuple[bytes, ...]) -> list[Library]:
    """Return the blocks that start with one of some macros, or with a wrapper of one."""
    blocks = []
    for macro in _with_wrappers(source, macros):
        for index in source.occurrences(macro):
            if source.word_after(index) != b"(":
                continue
            opening = source.nesting.closer(index + 1) + 1
            arguments = macro_arguments(source.all_words, index + 1)
            if source.word_after(opening - 1) != b"{" or len(arguments) not in (2, 3):
                continue
            body = range(opening, source.nesting.closer(opening) + 1)
            variable = source.word(arguments[-1].start)
            key = arguments[1] if len(arguments) == 3 else None
            registrations = _registrations(source, variable, body)
            blocks.append(Library(index, arguments[0], key, variable, body, registrations))
    return sorted(blocks, key=lambda library: library.macro)


def _with_wrappers(source: Source, macros: tuple[bytes, ...]) -> set[bytes]:
    """Add each macro like `#define LIBRARY(name, m) TORCH_LIBRARY(name, m)` to some macros."""
    names = set(macros)
    for macro in macros:
        for other, index in source.mentions_of(macro):
            define = other.directives.containing(index)
            call = range(index, other.nesting.closer(index + 1) + 1)
            if define and other.macro_body(define) == call:
                names.add(define.name)
    return names


def _registrations(source: Source, variable: bytes, body: range) -> list[Registration]:
    """Return the methods that are called on a block's variable, among them chained ones."""
    calls = []
    for index in source.occurrences_among(variable, body):
        if not source.starts_name(index):
            continue
        while source.word(index + 1) == b"." and source.word(index + 3) == b"(":
            close = source.nesting.closer(index + 3)
            calls.append(Registration(index + 2, source.arguments(index + 3), close))
            index = close
    return calls


def string_value(source: Source, tokens: range) -> str | None:
    """Return the text of one or more adjacent string literals; None for anything else."""
    for wrapper in (b"TORCH_SELECTIVE_SCHEMA", b"TORCH_SELECTIVE_NAME"):
        tokens = unwrapped(source.all_words, tokens, wrapper)
    text = b""
    for word in source.words(tokens):
        literal = _STRING.fullmatch(word)
        if literal is None:
            return None
        if literal["raw"] is None:
            text += literal["plain"].replace(b'\\"', b'"').replace(b"\\n", b" ")
        else:
            text += literal["raw"]
    return decode(text)


def function_name(source: Source, tokens: range) -> int | None:
    """Return the token of `f` in `&ns::f`, `f<T>`, `TORCH_FN(f)` or `TORCH_BOX(&f)`; else None."""
    for wrapper in (b"TORCH_FN", b"TORCH_BOX"):
        tokens = unwrapped(source.all_words, tokens, wrapper)
    if tokens and source.word(tokens.start) == b"&":
        tokens = tokens[1:]
    name = source.qualified_name(tokens.start) if tokens else None
    if name is None or source.after_template(name.tokens.stop) != tokens.stop:
        return None
    return name.last

"""The function and class templates that a file defines.

They are found in the tokens, as kernels are too full of attribute macros for a parser.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.cpp.syntax.brackets import closing_bracket, list_items
from migrate.cpp.syntax.words import Words, last_word, word_at, words_at

# What can stand before a `(` in a declaration without being the function's name.
_NOT_A_FUNCTION_NAME = re.compile(
    rb"""
      [A-Z0-9_]+                     # a macro, such as C10_LAUNCH_BOUNDS_1
    | __\w+                          # an attribute, such as __launch_bounds__
    | decltype | alignas | requires
    | \W+                            # punctuation
    """,
    re.VERBOSE,
)


class Template(NamedTuple):
    """A template with a body, such as `template <typename T> void add(T* a, T b) {...}`."""

    name: bytes
    parameters: list[bytes]  # the names between `template <` and `>`: here `T`
    function_parameters: list[range]  # here `T* a` and `T b`; a class has none
    tokens: range  # from its name to the end of its body


def templates_in(words: Words) -> Iterator[Template]:
    """Yield each template that has a body."""
    for index, word in enumerate(words):
        if word != b"template" or word_at(words, index + 1) != b"<":
            continue
        parameters = list_items(words, index + 1)
        if not parameters:
            continue
        names = [_parameter_name(words_at(words, parameter)) for parameter in parameters]
        if template := _read_definition(words, parameters[-1].stop + 1, names):
            yield template


def _parameter_name(words: Words) -> bytes:
    """Return the name in a template parameter: `I` in `class I = int`."""
    if b"=" in words:
        words = words[: words.index(b"=")]
    return last_word(words)


def _read_definition(words: Words, start: int, parameters: list[bytes]) -> Template | None:
    """Read what follows `template <...>`. Return None unless it is a class or function's body."""
    name_index = None
    function_parameters: list[range] = []
    index = start
    while index < len(words) and words[index] not in (b";", b"{", b"}", b"template"):
        previous = words[index - 1]
        if name_index is None and previous in (b"struct", b"class"):
            name_index = index
        elif words[index] == b"(":
            if name_index is None and not _NOT_A_FUNCTION_NAME.fullmatch(previous):
                name_index = index - 1
                function_parameters = list_items(words, index)
            index = closing_bracket(words, index)
        index += 1
    if name_index is None or word_at(words, index) != b"{":
        return None
    tokens = range(name_index, closing_bracket(words, index))
    return Template(words[name_index], parameters, function_parameters, tokens)

"""Helpers for lists of words.

Throughout the C++ code, a *word* is the spelling of one token, such as `b"kHalf"` or `b"::"`. An
*index* counts tokens, and so does a `range`. An *offset* counts bytes, and so does a `Span`.
"""

from collections.abc import Iterable, Sequence

from migrate.core.lines import decode

Words = Sequence[bytes]


def word_at(words: Words, index: int) -> bytes:
    """Return the word at an index, or an empty one if the index is outside the list."""
    if 0 <= index < len(words):
        return words[index]
    return b""


def last_word(words: Words) -> bytes:
    """Return the last of some words, or an empty one if there are none."""
    return word_at(words, len(words) - 1)


def words_at(words: Words, tokens: range) -> Words:
    """Return the words at a range of indices."""
    return words[tokens.start : tokens.stop]


def has_sequence(words: Words, index: int, expected: Words) -> bool:
    """Tell whether the words from `index` on begin with those that are `expected`."""
    return index >= 0 and list(words[index : index + len(expected)]) == list(expected)


def is_name(word: bytes) -> bool:
    """Tell whether a word is an identifier or a keyword, and not a literal or punctuation."""
    return decode(word).isidentifier()


def spelling(words: Iterable[bytes]) -> str:
    """Join words without spaces, to give text such as `at::kHalf`."""
    return decode(b"".join(words))


def comma_separated(arguments: Iterable[Words]) -> list[bytes]:
    """Return the words of all the arguments, with a comma between one argument and the next."""
    words: list[bytes] = []
    for position, argument in enumerate(arguments):
        if position > 0:
            words.append(b",")
        words.extend(argument)
    return words

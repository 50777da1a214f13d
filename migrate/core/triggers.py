"""Telling from bytes alone that a rule has nothing to find, so that the file is never parsed."""

import re
from functools import cache

from migrate.core.tables import named_rows


def mentions_a_row(table: str, text: bytes) -> bool:
    """Whether `text` has both the rarest and the last word of some dotted name in the table."""
    return any(
        _has_word(text, rarest) and any(_has_word(text, last) for last in lasts)
        for rarest, lasts in _words_of(table).items()
    )


@cache
def _words_of(table: str) -> dict[bytes, set[bytes]]:
    words: dict[bytes, set[bytes]] = {}
    for name in named_rows(table):
        parts = name.encode().split(b".")
        private = [each for each in parts if each.startswith(b"_")]
        words.setdefault(private[-1] if private else parts[-2], set()).add(parts[-1])
    return words


def _has_word(text: bytes, word: bytes) -> bool:
    at = text.find(word)
    # The word comes first in the pattern, as `re` scans much faster for a literal start.
    return at >= 0 and bool(re.compile(rb"%s\b(?<!\w%s)" % (word, word)).search(text, at))

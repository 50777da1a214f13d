"""Telling from bytes alone which rules can find something, so that most files need no parser."""

from collections.abc import Iterator, Sequence
from string import ascii_letters, digits

from migrate.core.catalogue import Rule
from migrate.releases.tables import trigger_pattern, trigger_words

_WORD_BYTES = f"{ascii_letters}{digits}_".encode()
_WORDS_ONLY = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))


def triggered(rules: Sequence[Rule], code: bytes) -> Iterator[Rule]:
    """The rules that `code` gives work to. A table costs the same however many rows it has."""
    words = None
    for rule in may_be_triggered(rules, code):
        if rule.patterns and not trigger_pattern(rule.patterns).search(code):
            continue
        if rule.table and words is None:
            words = code.translate(_WORDS_ONLY).split()
        if not rule.table or not trigger_words(rule.table).isdisjoint(words or ()):
            yield rule


def may_be_triggered(rules: Sequence[Rule], host: bytes) -> Iterator[Rule]:
    """As `triggered`, for a host such as a notebook, where escapes can run into a word."""
    is_held: dict[tuple[bytes, ...], bool] = {(): True}
    for rule in rules:
        if rule.triggers not in is_held:
            is_held[rule.triggers] = any(map(host.__contains__, rule.triggers))
        if is_held[rule.triggers]:
            yield rule

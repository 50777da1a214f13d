"""Telling from bytes alone which rules can find something, so that most files need no parser."""

from collections.abc import Iterator, Sequence

from migrate.core.catalogue import Rule
from migrate.core.words import words_in
from migrate.releases.tables import trigger_pattern, trigger_words


def triggered(rules: Sequence[Rule], code: bytes) -> Iterator[Rule]:
    """The rules that `code` gives work to. A table costs the same however many rows it has."""
    words = None
    for rule in may_be_triggered(rules, code):
        if rule.patterns and not trigger_pattern(rule.patterns).search(code):
            continue
        if rule.table:
            words = words or words_in(code)
            if trigger_words(rule.table).isdisjoint(words):
                continue
        yield rule


def may_be_triggered(rules: Sequence[Rule], host: bytes) -> Iterator[Rule]:
    """As `triggered`, for a host such as a notebook, where escapes can run into a word."""
    is_held: dict[tuple[bytes, ...], bool] = {(): True}
    for rule in rules:
        if rule.triggers not in is_held:
            is_held[rule.triggers] = any(map(host.__contains__, rule.triggers))
        if is_held[rule.triggers]:
            yield rule

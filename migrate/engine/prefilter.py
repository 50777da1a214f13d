"""Telling from bytes alone which rules can find something, so that most files need no parser.

A rule may name three things that each file with a finding has: one of its `triggers`, which are
plain texts, a match of one of its `patterns`, and a whole word from its `table`.
"""

from collections.abc import Iterator, Sequence

from migrate.core.catalogue import Rule
from migrate.core.words import words_in
from migrate.releases.tables import trigger_pattern, trigger_words


def triggered(rules: Sequence[Rule], code: bytes) -> Iterator[Rule]:
    """Yield the rules for which `code` has each of the three that they name."""
    words = None
    for rule in may_be_triggered(rules, code):
        if rule.patterns and not trigger_pattern(rule.patterns).search(code):
            continue
        if rule.table:
            # Each word is looked up in the table, so the cost does not grow with its rows.
            if words is None:
                words = words_in(code)
            if trigger_words(rule.table).isdisjoint(words):
                continue
        yield rule


def may_be_triggered(rules: Sequence[Rule], text: bytes) -> Iterator[Rule]:
    """Yield the rules that have no triggers, or one that is in `text`.

    This much also works on a notebook's raw JSON, where an escape can run into a word.
    """
    is_in_text: dict[tuple[bytes, ...], bool] = {(): True}  # many rules have the same triggers
    for rule in rules:
        if rule.triggers not in is_in_text:
            is_in_text[rule.triggers] = any(map(text.__contains__, rule.triggers))
        if is_in_text[rule.triggers]:
            yield rule

"""A file on its way to the stable ABI: its changed tokens, and what was found out about it.

The *gap* of a token is the white space and the comments before it. Edits go from the inside out, so
that an outer call can move an argument that is already rewritten.
"""

import re
from collections import Counter
from itertools import combinations, pairwise
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.core.lines import NEWLINE
from migrate.core.version import TorchVersion
from migrate.cpp.stable.reading.recipes import PLACEHOLDER
from migrate.cpp.stable.reading.source import Source


class Blocker(NamedTuple):
    """A place that must be mended before the port."""

    path: str
    span: Span
    reason: str
    is_repairable: bool = False  # it is for `repair` to deal with; otherwise it needs a person


class Requirement(NamedTuple):
    """A place that ports only for a target above the lowest."""

    path: str
    span: Span
    since: TorchVersion
    subject: str  # completes "... needs the target X"
    advice: str = ""  # what a lower target would take


class Draft:
    """The changes to one file so far, its blockers and its requirements."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.path = str(source.context.path)
        self.texts: dict[int, bytes] = {}  # by index, the tokens that have changed
        self.gaps: dict[int, bytes] = {}
        # By index, the arguments that a token's text now starts with.
        self.moved_before: dict[int, bytes] = {}
        self.claimed: set[int] = set()  # the tokens that need no more looking at
        self.blockers: list[Blocker] = []
        self.requirements: list[Requirement] = []
        self.counts: Counter[str] = Counter()  # of what is rewritten, by its old name
        self.header_parts: list[str] = []  # those that it needs and does not name

    def block(self, tokens: range, reason: str, *, is_repairable: bool = False) -> None:
        span = self.source.tokens.extent(tokens)
        self.blockers.append(Blocker(self.path, span, reason, is_repairable))

    def require(self, tokens: range, since: TorchVersion, subject: str, advice: str = "") -> None:
        span = self.source.tokens.extent(tokens)
        self.requirements.append(Requirement(self.path, span, since, subject, advice))

    # The text so far.

    def text(self, index: int) -> bytes:
        if index in self.texts:
            return self.texts[index]
        return self.source.text[slice(*self.source.tokens.span(index))]

    def gap(self, index: int) -> bytes:
        if index in self.gaps:
            return self.gaps[index]
        return self.source.text[slice(*self.gap_span(index))]

    def gap_span(self, index: int) -> Span:
        """Return where a token's gap was. The end of the file has one too, after the last token."""
        tokens = self.source.tokens
        start = tokens.ends[index - 1] if index else 0
        end = tokens.starts[index] if index < len(tokens) else len(self.source.text)
        return Span(start, end)

    def text_of(self, tokens: range) -> bytes:
        """Return some tokens as they are now, with the gaps between them."""
        return self.text(tokens.start) + b"".join(self.gap(i) + self.text(i) for i in tokens[1:])

    # Edits.

    def wrap(self, tokens: range, before: bytes, after: bytes = b"") -> None:
        self.texts[tokens.start] = before + self.text(tokens.start)
        self.texts[tokens[-1]] = self.text(tokens[-1]) + after

    def remove_statement(self, tokens: range) -> None:
        """Delete some tokens, and their line if nothing else is on it."""
        self._overwrite(tokens, b"")
        before = self.gap(tokens.start)
        after = self.gap(tokens.stop)
        line_end = re.match(rb"[ \t]*(\r\n|\r|\n)", after)
        if line_end and self.source.lines.is_first(self.source.tokens.starts[tokens.start]):
            self.gaps[tokens.start] = before.rstrip(b" \t")
            after = after[line_end.end() :]
            has_blank_line_above = len(NEWLINE.findall(self._space_before(tokens.start))) > 1
            if has_blank_line_above:  # and one is enough
                after = re.sub(rb"^[ \t]*(\r\n|\r|\n)", b"", after)
            self.gaps[tokens.stop] = after

    def _space_before(self, index: int) -> bytes:
        """Return a token's gap, with those of the deleted tokens just before it."""
        space = self.gap(index)
        while index > 0 and not self.text(index - 1):
            index -= 1
            space = self.gap(index) + space
        return space

    def replace(self, tokens: range, template: str, values: dict[str, range]) -> None:
        """Write a template in place of some tokens. Each `$name` in it is one of the `values`.

        As much as can be stays where it is, with its layout.
        """
        first_literal, *rest = PLACEHOLDER.split(template)
        names = rest[::2]
        staying = _values_that_stay([values[name] for name in names])
        texts = {name: self._with_its_comments(values[name]) for name in names}

        literal = first_literal.encode()
        moved = b""  # the text from the first moved value on, since the last that stays
        position = tokens.start
        for place, (name, following) in enumerate(zip(names, rest[1::2], strict=True)):
            value = values[name]
            if place not in staying:
                moved += texts[name] + following.encode()
                continue
            if moved.endswith(b", "):  # it is an argument, and goes on the line of the next
                self.wrap(value, moved)
                self.moved_before[value.start] = moved
                moved = b""
            self._write_between(range(position, value.start), literal + moved, tokens)
            literal = following.encode()
            moved = b""
            position = value.stop
        self._write_between(range(position, tokens.stop), literal + moved, tokens)
        self.keep_comments(tokens)

    def _with_its_comments(self, value: range) -> bytes:
        """Return an argument, with the like of `/*dim=*/` before it."""
        comment = re.search(rb"/\*[^\r\n]*\*/[ \t]*\Z", self.gap(value.start))
        is_argument = self.source.word(value.start - 1) in (b"(", b",")
        if comment and is_argument:
            return comment[0] + self.text_of(value)
        return self.text_of(value)

    def _write_between(self, old: range, new: bytes, whole: range) -> None:
        """Put a template's own text in place of the tokens between two values that stay."""
        if not old:
            if old.start == whole.start:
                self.wrap(whole, new)
            else:
                self.wrap(range(old.start - 1, old.start), b"", new)
            return
        if b"".join(self.source.words(old)) == new.replace(b" ", b""):
            return
        if old.start != whole.start:
            old, new = self._without_same_start(old, new)
        if old.stop != whole.stop:
            new = self._joined_to_next_value(old.stop, new)
        elif len(old) > 1 and new.endswith(b")") and NEWLINE.search(self.gap(old[-1])):
            old = old[:-1]  # the closing parenthesis keeps its own line
            new = new[:-1]
        self._overwrite(old, new)

    def _without_same_start(self, old: range, new: bytes) -> tuple[range, bytes]:
        """Leave a `.` or a comma that follows a value as it is, with the line break beside it."""
        first = self.source.word(old.start)
        if first in (b".", b"->") and new.startswith(b"."):
            has_keyword = self.source.word(old.start + 1) == b"template"
            kept = 2 if has_keyword else 1
            return old[kept:], new[1:]
        if first == b"," and new.startswith(b", ") and len(old) > 1:
            return old[1:], new[2:]
        self.gaps[old.start] = b""
        return old, new

    def _joined_to_next_value(self, value: int, new: bytes) -> bytes:
        """Return the text before a value that stays. That keeps its line break and its comments."""
        gap = self.gap(value)
        if not gap.strip(b" "):
            self.gaps[value] = b""
        elif gap != gap.lstrip():
            return new.removesuffix(b" ")
        return new

    def _overwrite(self, tokens: range, text: bytes) -> None:
        for index in tokens[1:]:
            self.gaps[index] = b""
            self.texts[index] = b""
        self.texts[tokens.start] = text

    def keep_comments(self, tokens: range) -> None:
        """Put the comments that an edit of some tokens has dropped at the end of their line."""
        source = self.source
        text = self.text_of(tokens)
        end_of_line = tokens.stop
        while end_of_line < len(source.tokens) and not NEWLINE.search(self.gap(end_of_line)):
            end_of_line += 1
        for start, end in reversed(source.tokens.comments_in(*source.tokens.extent(tokens))):
            comment = source.text[start:end]
            if comment not in text and comment not in self.gap(end_of_line):
                self.gaps[end_of_line] = b" " + comment + self.gap(end_of_line)


def _values_that_stay(values: list[range]) -> tuple[int, ...]:
    """Return the places of those values that are in their old order and have the most tokens."""
    best: tuple[int, ...] = ()
    most_tokens = 0
    for count in range(len(values), 0, -1):
        for places in combinations(range(len(values)), count):
            is_in_order = all(values[a].stop <= values[b].start for a, b in pairwise(places))
            size = sum(len(values[place]) for place in places)
            if is_in_order and size > most_tokens:
                best = places
                most_tokens = size
    return best

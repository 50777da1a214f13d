"""Ranges of bytes, and edits of them. Splicing edits in is the only way that a file changes."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

_FIRST_NON_ASCII = 0x80
_INSERTED = -1  # in place of an old offset, for a byte that an edit brought in


class Span(NamedTuple):
    """The byte offsets from `start` up to, but not including, `end`."""

    start: int
    end: int


class Edit(NamedTuple):
    """The replacement of the bytes from `start` up to `end` by `text`."""

    start: int
    end: int
    text: bytes

    @classmethod
    def insert(cls, offset: int, text: bytes) -> "Edit":
        return cls(offset, offset, text)

    @classmethod
    def delete(cls, start: int, end: int) -> "Edit":
        return cls(start, end, b"")

    @classmethod
    def smallest(cls, start: int, old: bytes, new: bytes) -> "Edit":
        """Return the edit that turns `old`, which stands at `start`, into `new`.

        It leaves out the prefix and suffix that the two share. Only ASCII counts as shared, so that
        no character is cut in two.
        """
        shorter = min(len(old), len(new))
        prefix = 0
        while prefix < shorter and old[prefix] == new[prefix] < _FIRST_NON_ASCII:
            prefix += 1
        suffix = 0
        while prefix + suffix < shorter and old[-1 - suffix] == new[-1 - suffix] < _FIRST_NON_ASCII:
            suffix += 1
        return cls(start + prefix, start + len(old) - suffix, new[prefix : len(new) - suffix])

    def collides(self, other: "Edit") -> bool:
        """Tell whether two different edits overlap, or insert at the same offset."""
        if self == other:
            return False
        if self.start == other.start and self.end == other.end:
            return True
        return self.start < other.end and other.start < self.end


class Later:
    """Edits that are worked out when they are first read. For a withheld fix, that may be never."""

    def __init__(self, make: Callable[[], list[Edit]]) -> None:
        self._make = cache(make)

    def __iter__(self) -> Iterator[Edit]:
        return iter(self._make())


class EditSet:
    """Sorted edits that do not collide. An edit that several fixes share is kept once."""

    def __init__(self) -> None:
        self.edits: list[Edit] = []

    def try_add(self, edits: Iterable[Edit]) -> bool:
        """Add all of `edits` and return True. If one collides, add none and return False."""
        new_edits = set()
        for edit in edits:
            index = bisect_left(self.edits, edit)
            neighbours = self.edits[max(index - 1, 0) : index + 1]
            if any(edit.collides(neighbour) for neighbour in neighbours):
                return False
            if edit not in neighbours:
                new_edits.add(edit)
        for edit in new_edits:
            insort(self.edits, edit)
        return True


def splice(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Apply edits, given in any order, to `data`. Raise ValueError if two overlap."""
    pieces = []
    position = 0
    for edit in sorted(edits):
        if edit.start < position:
            raise ValueError(f"edits overlap at byte {edit.start}")
        pieces.append(data[position : edit.start])
        pieces.append(edit.text)
        position = edit.end
    pieces.append(data[position:])
    return b"".join(pieces)


def combined(old: bytes, passes: Iterable[Sequence[Edit]], new: bytes) -> list[Edit]:
    """Merge passes of sorted edits, which in turn made `new` from `old`, into one pass."""
    old_offsets = list(range(len(old)))  # for each byte of the text so far, where it was in `old`
    for edits in passes:
        for edit in reversed(edits):
            old_offsets[edit.start : edit.end] = [_INSERTED] * len(edit.text)
    old_offsets.append(len(old))  # the end counts as a kept byte, which closes the last edit

    # Whatever lies between two kept bytes, in either text, is one edit.
    merged = []
    old_start = 0
    new_start = 0
    for new_offset, old_offset in enumerate(old_offsets):
        if old_offset == _INSERTED:
            continue
        if old_offset != old_start or new_offset != new_start:
            merged.append(Edit(old_start, old_offset, new[new_start:new_offset]))
        old_start = old_offset + 1
        new_start = new_offset + 1
    return merged


class Undo:
    """A function from a span in edited text to where it was before the sorted `edits`."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        self._edits = edits
        self._new_starts = []  # where each edit's text starts in the edited text
        shift = 0
        for edit in edits:
            self._new_starts.append(edit.start + shift)
            shift += len(edit.text) - (edit.end - edit.start)

    def __call__(self, span: Span) -> Span:
        start = self._old_offset(span.start)
        if span.end <= span.start:
            return Span(start, start)
        last_byte = self._old_offset(span.end - 1)
        return Span(start, last_byte + 1)

    def _old_offset(self, offset: int) -> int:
        """Return where a byte was. A byte that an edit brought in maps to that edit's start."""
        index = bisect_right(self._new_starts, offset) - 1
        if index < 0:  # before the first edit
            return offset
        edit = self._edits[index]
        new_end = self._new_starts[index] + len(edit.text)
        if offset < new_end:
            return edit.start
        return edit.end + (offset - new_end)

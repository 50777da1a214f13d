import random

import pytest

from migrate.core.edit import Edit, EditSet, Span, Undo, combined, splice
from migrate.core.lines import Lines


def test_splice_refuses_overlapping_edits():
    assert splice(b"abcdef", [Edit(4, 5, b"E"), Edit(0, 2, b"")]) == b"cdEf"
    with pytest.raises(ValueError, match="overlap"):
        splice(b"abcdef", [Edit(0, 3, b""), Edit(2, 4, b"")])


def test_equal_edits_merge_and_a_colliding_fix_is_refused_whole():
    include = Edit.insert(0, b"#include")
    chosen = EditSet()
    assert chosen.try_add([include, Edit(5, 9, b"x")])
    assert chosen.try_add([include, Edit(9, 10, b"y")])
    assert not chosen.try_add([Edit(20, 21, b"z"), Edit.insert(7, b"w")])
    assert not chosen.try_add([Edit.insert(0, b"other")])
    assert chosen.edits == [include, Edit(5, 9, b"x"), Edit(9, 10, b"y")]


def test_undo_maps_a_span_to_the_old_text():
    undo = Undo([Edit.insert(0, b"123"), Edit(2, 4, b"")])
    assert undo(Span(3, 5)) == Span(0, 2)
    assert undo(Span(5, 7)) == Span(4, 6)


def test_the_smallest_edit_never_splits_a_character():
    assert Edit.smallest(10, b", weight=", b", ") == Edit(12, 19, b"")
    assert Edit.smallest(0, "é".encode(), "è".encode()) == Edit(0, 2, "è".encode())


def test_passes_of_edits_combine_into_one():
    chance = random.Random(0)
    for _ in range(300):
        new = old = bytes(chance.choices(b"abc", k=chance.randrange(12)))
        passes = []
        for _ in range(3):
            cuts = sorted(chance.sample(range(len(new) + 1), min(4, (len(new) + 1) // 2 * 2)))
            pairs = zip(cuts[::2], cuts[1::2], strict=True)
            passes.append(
                [Edit(a, chance.choice((a, b)), b"X" * chance.randrange(3)) for a, b in pairs]
            )
            new = splice(new, passes[-1])
        edits = combined(old, passes, new)
        assert splice(old, edits) == new
        assert not b"".join(edit.text for edit in edits).strip(b"X")


def test_a_column_counts_characters_however_long_the_line():
    text = "x\n" + "é€a" * 900
    lines = Lines(text.encode())
    for column in range(0, 2700, 7):
        assert lines.position(len(text[: 2 + column].encode())) == (2, column + 1)

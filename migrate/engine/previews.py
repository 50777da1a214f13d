"""What one fix would do to its lines, for reports that show it as a diff."""

from migrate.core.edit import Edit, splice
from migrate.core.finding import Fix
from migrate.core.lines import Lines, decode
from migrate.core.results import Hunk

_NEARBY = 4  # lines


def preview(fix: Fix, lines: Lines) -> tuple[Hunk, ...]:
    groups: list[list[Edit]] = []
    for edit in sorted(fix.edits):
        if groups and lines.number(edit.start) <= lines.number(groups[-1][-1].end) + _NEARBY:
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return tuple(_hunk(group, lines) for group in groups)


def _hunk(edits: list[Edit], lines: Lines) -> Hunk:
    start, end = lines.start(edits[0].start), lines.end(edits[-1].end)
    old = lines.text[start:end]
    new = splice(old, (Edit(a - start, b - start, text) for a, b, text in edits))
    return Hunk(*(tuple(map(decode, text.splitlines())) for text in (old, new)))

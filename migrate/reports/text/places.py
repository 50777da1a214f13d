"""Saying where a group of findings is, and what it is made of."""

from collections import Counter
from collections.abc import Sequence

from migrate.reports.findings import FileFinding
from migrate.reports.wording import counted, printable

_SHOWN_PLACES = 3
_LINE_WIDTH = 100


def describe_place(finding: FileFinding) -> str:
    """Return a place such as `train.py:12`, or `demo.ipynb:cell 3:12` in a notebook."""
    name = printable(finding.file.name)
    excerpt = finding.diagnostic.excerpt
    if excerpt.cell:
        return f"{name}:cell {excerpt.cell}:{excerpt.start.line}"
    return f"{name}:{excerpt.start.line}"


def place_lines(findings: Sequence[FileFinding], verbose: bool) -> list[str]:
    """Return indented lines that name the first few places or, if `verbose`, all of them."""
    places = list(dict.fromkeys(describe_place(finding) for finding in findings))
    if not verbose:
        hidden_count = len(places) - _SHOWN_PLACES
        if hidden_count > 0:
            places = [*places[:_SHOWN_PLACES], f"and {hidden_count:,} more (-v)"]
        one_line = "  " + "  ".join(places)
        if len(one_line) <= _LINE_WIDTH:
            return [one_line]
    return [f"  {place}" for place in places]


def count_subjects(findings: Sequence[FileFinding]) -> str:
    """Count what the findings are about, as in `3 calls and 1 import`."""
    counts = Counter(finding.diagnostic.subject for finding in findings)
    phrases = [counted(counts[subject], subject) for subject in sorted(counts)]
    if len(phrases) == 1:
        return phrases[0]
    return f"{', '.join(phrases[:-1])} and {phrases[-1]}"

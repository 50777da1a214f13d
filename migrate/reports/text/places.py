"""Showing where findings are: as a short list of places, or each with its line of code."""

from collections import Counter
from collections.abc import Iterator, Sequence
from unicodedata import east_asian_width

from click import style

from migrate.core.finding import Level
from migrate.reports.findings import FileFinding, group_by
from migrate.reports.wording import counted, full_message, printable

_SHOWN_PLACES = 3
_LINE_WIDTH = 100
_COLOURS = {Level.ERROR: "red", Level.WARNING: "yellow", Level.NOTE: "cyan"}
_MOST_CONTEXT = 100  # characters on each side of a finding in a very long line
_MOST_SHOWN_IN_FULL = 3  # a larger group of findings has its message only once
_SHOWN_OF_A_GROUP = 5  # that is larger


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


def finding_lines(finding: FileFinding) -> Iterator[str]:
    """Yield a finding's heading, its line of code, and the carets that mark it there."""
    diagnostic = finding.diagnostic
    yield _heading(finding, full_message(diagnostic))

    excerpt = diagnostic.excerpt
    start = excerpt.start.column - 1 - excerpt.skipped
    end = start + excerpt.width
    before = _printable_code(excerpt.text[max(start - _MOST_CONTEXT, 0) : start])
    marked = _printable_code(excerpt.text[start:end])
    after = _printable_code(excerpt.text[end : end + _MOST_CONTEXT])
    line_number = f"{excerpt.start.line:>5}"
    yield f"{line_number} | {before}{marked}{after}".rstrip()

    carets = style("^" * max(_display_width(marked), 1), fg=_COLOURS[diagnostic.level])
    yield f"{' ' * len(line_number)} | {' ' * _display_width(before)}{carets}"


def grouped_lines(findings: list[FileFinding], verbose: bool) -> Iterator[str]:
    """Yield findings by their cause. Unless `verbose`, many with one cause are cut short."""
    for group in group_by(findings, cause_of).values():
        if verbose or len(group) <= _MOST_SHOWN_IN_FULL:
            for finding in group:
                yield from finding_lines(finding)
        else:
            yield from _shortened_group_lines(group)


def cause_of(finding: FileFinding) -> tuple[object, ...]:
    """Return what findings with one cause share: the rule, what is wrong, and the sort of fix.

    What to write, after the semicolon, may spell out each call's own arguments.
    """
    diagnostic = finding.diagnostic
    what_is_wrong = diagnostic.message
    if finding.has_fix:
        what_is_wrong = what_is_wrong.partition("; ")[0]
    return (
        diagnostic.rule,
        diagnostic.level,
        what_is_wrong,
        diagnostic.condition,
        diagnostic.held_by,
    )


def _shortened_group_lines(findings: list[FileFinding]) -> Iterator[str]:
    """Yield the first finding in full, the places of the next few, and a count of the rest."""
    yield from finding_lines(findings[0])
    for finding in findings[1:_SHOWN_OF_A_GROUP]:
        yield _heading(finding, "likewise")
    hidden_count = len(findings) - _SHOWN_OF_A_GROUP
    if hidden_count > 0:
        total = counted(len(findings), str(findings[0].diagnostic.level))
        files = counted(len({finding.file.name for finding in findings}), "file")
        yield f"  and {hidden_count:,} more: {total} with this cause in {files} (-v)"


def _heading(finding: FileFinding, message: str) -> str:
    """Return a line such as `train.py:12:5: error: MESSAGE [rule-name]`."""
    diagnostic = finding.diagnostic
    place = style(f"{describe_place(finding)}:{diagnostic.excerpt.start.column}:", bold=True)
    level = style(f"{diagnostic.level}:", fg=_COLOURS[diagnostic.level], bold=True)
    return f"{place} {level} {printable(message)} [{diagnostic.rule}]"


def _printable_code(code: str) -> str:
    return printable(code.replace("\t", "    "))


def _display_width(text: str) -> int:
    """Count the terminal's columns that `text` takes. A wide character takes two."""
    if text.isascii():
        return len(text)
    wide_count = sum(east_asian_width(character) in ("W", "F") for character in text)
    return len(text) + wide_count

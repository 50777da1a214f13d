"""Showing a finding as a compiler would: its place and message, its line, and carets below it."""

from collections.abc import Iterator
from unicodedata import east_asian_width

from click import style

from migrate.core.finding import Level
from migrate.reports.findings import FileFinding, group_by
from migrate.reports.text.places import describe_place
from migrate.reports.wording import counted, full_message, printable

_COLOURS = {Level.ERROR: "red", Level.WARNING: "yellow", Level.NOTE: "cyan"}
_MOST_CONTEXT = 100  # characters on each side of a finding in a very long line
_MOST_SHOWN_IN_FULL = 3  # a larger group of errors has its message only once
_SHOWN_PLACES = 5  # of such a larger group


def finding_lines(finding: FileFinding) -> Iterator[str]:
    """Yield a finding's heading, its line of code, and the carets that mark it there."""
    diagnostic = finding.diagnostic
    yield _heading(finding, full_message(diagnostic))

    excerpt = diagnostic.excerpt
    start = excerpt.start.column - 1
    end = start + excerpt.width
    before = _printable_code(excerpt.text[max(start - _MOST_CONTEXT, 0) : start])
    marked = _printable_code(excerpt.text[start:end])
    after = _printable_code(excerpt.text[end : end + _MOST_CONTEXT])
    line_number = f"{excerpt.start.line:>5}"
    yield f"{line_number} | {before}{marked}{after}".rstrip()

    carets = style("^" * max(_display_width(marked), 1), fg=_COLOURS[diagnostic.level])
    yield f"{' ' * len(line_number)} | {' ' * _display_width(before)}{carets}"


def error_lines(errors: list[FileFinding], verbose: bool) -> Iterator[str]:
    """Yield errors by their cause. Unless `verbose`, many with one cause are cut short."""
    by_cause = group_by(
        errors, lambda error: (error.diagnostic.rule, full_message(error.diagnostic))
    )
    for group in by_cause.values():
        if verbose or len(group) <= _MOST_SHOWN_IN_FULL:
            for error in group:
                yield from finding_lines(error)
        else:
            yield from _shortened_group_lines(group)


def _shortened_group_lines(errors: list[FileFinding]) -> Iterator[str]:
    """Yield the first error in full, the places of the next few, and a count of the rest."""
    yield from finding_lines(errors[0])
    for error in errors[1:_SHOWN_PLACES]:
        yield _heading(error, "likewise")
    hidden_count = len(errors) - _SHOWN_PLACES
    if hidden_count > 0:
        files = counted(len({error.file.name for error in errors}), "file")
        yield f"  and {hidden_count:,} more: {len(errors):,} errors with this cause in {files} (-v)"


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

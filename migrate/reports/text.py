"""For people: each error and warning with its line, then the summary."""

from collections.abc import Iterable, Iterator
from unicodedata import east_asian_width

from click import style

from migrate.core.finding import Level
from migrate.core.results import Diagnostic, FileError, FileResult, RunResult
from migrate.reports.messages import full_message
from migrate.reports.names import inert, printable
from migrate.reports.summary import place, summary

_COLOURS = {Level.ERROR: "red", Level.WARNING: "yellow", Level.NOTE: "cyan"}
_MOST_CONTEXT = 100  # characters on each side of a finding in a very long line


def render(result: RunResult, verbosity: int, show_pending: bool = True) -> str:
    """Below verbosity 0, only what fails the run. A patch makes `show_pending` redundant."""
    lines: list[str] = []
    for file, each in result.diagnostics():
        threshold = file.fail_on if verbosity < 0 else min(file.fail_on, Level.WARNING)
        if not each.fixed and each.level >= threshold and (show_pending or not each.applicable):
            lines += _diagnostic(file, each)
    if verbosity >= 0:
        lines += summary(result, verbose=verbosity > 0)
    return inert("".join(line + "\n" for line in lines))


def render_errors(errors: Iterable[FileError]) -> str:
    label = style("error", fg="red", bold=True)
    return "".join(f"{label}: {printable(f'{name}: {text}')}\n" for name, text in errors)


def _diagnostic(file: FileResult, diagnostic: Diagnostic) -> Iterator[str]:
    excerpt, colour = diagnostic.excerpt, _COLOURS[diagnostic.level]
    where = style(f"{place(file, diagnostic)}:{excerpt.start.column}:", bold=True)
    level = style(f"{diagnostic.level}:", fg=colour, bold=True)
    yield f"{where} {level} {printable(full_message(diagnostic))} [{diagnostic.rule}]"

    start = excerpt.start.column - 1
    end = start + excerpt.width
    before, marked, after = (
        printable(part.replace("\t", "    "))
        for part in (
            excerpt.text[max(start - _MOST_CONTEXT, 0) : start],
            excerpt.text[start:end],
            excerpt.text[end : end + _MOST_CONTEXT],
        )
    )
    number = f"{excerpt.start.line:>5}"
    carets = style("^" * max(_width(marked), 1), fg=colour)
    yield f"{number} | {before}{marked}{after}".rstrip()
    yield f"{' ' * len(number)} | {' ' * _width(before)}{carets}"


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text)

"""Writing to the standard streams, whatever their encoding and whoever is reading."""

import os
import sys
from collections.abc import Iterable, Iterator

import click

from migrate.core.results import Entry
from migrate.run.session import Progress

_FEWEST_FILES_FOR_A_BAR = 20


def write_text(text: str, to_stderr: bool = False) -> None:
    stream = sys.stderr if to_stderr else sys.stdout
    encoding = stream.encoding or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    colour = False if os.environ.get("NO_COLOR") else None  # None: only on a terminal
    try:
        click.echo(text, err=to_stderr, nl=False, color=colour)
    except BrokenPipeError:
        _silence(stream.fileno())


def write_bytes(data: bytes) -> None:
    try:
        click.echo(data, nl=False)
    except BrokenPipeError:
        _silence(sys.stdout.fileno())


def progress(enabled: bool) -> Progress:
    def show(entries: Iterable[Entry], total: int) -> Iterator[Entry]:
        if not (enabled and total >= _FEWEST_FILES_FOR_A_BAR and sys.stderr.isatty()):
            yield from entries
            return
        with click.progressbar(entries, total, show_pos=True, file=sys.stderr) as bar:
            yield from bar

    return show


def _silence(descriptor: int) -> None:
    """The reader has gone, as `head` does. Python would complain again when it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)

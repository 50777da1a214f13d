"""Writing to the standard streams, whatever their encoding and whoever is reading."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import click

from migrate.reports.names import printable

Item = TypeVar("Item")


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


def write_report(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(click.unstyle(text).encode("utf-8", "backslashreplace"))


def fail(message: str) -> NoReturn:
    write_text(
        f"{click.style('error', fg='red', bold=True)}: {printable(message)}\n", to_stderr=True
    )
    sys.exit(2)


def progress(
    fewest: float, label: Callable[[Any], str] | None = None
) -> Callable[[Iterable[Item], int], Iterator[Item]]:
    """A bar on a terminal, for `fewest` items or more."""

    def show(items: Iterable[Item], total: int) -> Iterator[Item]:
        if total < fewest or not sys.stderr.isatty():
            yield from items
            return
        with click.progressbar(
            items,
            total,
            show_eta=False,
            show_pos=True,
            item_show_func=lambda item: label(item) if label and item else None,
            file=sys.stderr,
        ) as bar:
            yield from bar

    return show


def _silence(descriptor: int) -> None:
    """The reader has gone, as `head` does. Python would complain again when it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)

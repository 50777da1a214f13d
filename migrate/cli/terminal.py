"""Writing to the standard streams, whatever their encoding and whoever is reading."""

import errno
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn, TextIO, TypeVar

import click

from migrate.reports.wording import printable

Item = TypeVar("Item")


def write_text(text: str, to_stderr: bool = False) -> None:
    """Write for a person: in colour on a terminal, with escapes for what its encoding lacks."""
    stream = sys.stderr if to_stderr else sys.stdout
    encoding = stream.encoding or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    colour = False if os.environ.get("NO_COLOR") else None  # None: only on a terminal
    with _handling_write_errors(stream):
        click.echo(text, err=to_stderr, nl=False, color=colour)


def write_utf8(text: str, to_stderr: bool = False) -> None:
    """Write for a program, which gets UTF-8 whatever the code page."""
    write_bytes(text.encode("utf-8", "backslashreplace"), to_stderr)


def write_bytes(data: bytes, to_stderr: bool = False) -> None:
    stream = sys.stderr if to_stderr else sys.stdout
    with _handling_write_errors(stream):
        click.echo(data, err=to_stderr, nl=False)


def write_report(path: Path, text: str) -> None:
    """Write a report to a file, in UTF-8 and without colours, and make its folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(click.unstyle(text).encode("utf-8", "backslashreplace"))


def fail(message: str) -> NoReturn:
    """Print an error, and exit with status 2."""
    label = click.style("error", fg="red", bold=True)
    write_text(f"{label}: {printable(message)}\n", to_stderr=True)
    sys.exit(2)


def progress_bar(
    fewest_items: int, names_items: bool = False
) -> Callable[[Iterable[Item], int], Iterator[Item]]:
    """Return a function that passes items through and, given their number, draws a bar for them.

    The bar shows only on a terminal, and only for `fewest_items` or more. With `names_items`, the
    current item is printed beside it.
    """

    def label(item: Item | None) -> str | None:
        if names_items and item:
            return str(item)
        return None

    def pass_through(items: Iterable[Item], total: int) -> Iterator[Item]:
        if total < fewest_items or not sys.stderr.isatty():
            yield from items
            return
        with click.progressbar(
            items, total, show_eta=False, show_pos=True, item_show_func=label, file=sys.stderr
        ) as bar:
            yield from bar

    return pass_through


def no_progress_bar(items: Iterable[Item], total: int) -> Iterator[Item]:
    """Pass items through, in place of a progress bar."""
    return iter(items)


@contextmanager
def _handling_write_errors(stream: TextIO) -> Iterator[None]:
    """Let a reader go away, as `head` does. Any other failure loses a report, and ends the run."""
    try:
        yield
    except OSError as error:
        # Point the stream at nothing, or flushing it would fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        is_closed_on_windows = os.name == "nt" and error.errno == errno.EINVAL
        if not (isinstance(error, BrokenPipeError) or is_closed_on_windows):
            fail(f"cannot write the report: {error.strerror}")

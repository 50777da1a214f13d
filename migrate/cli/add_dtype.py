"""`migrate add-dtype`: widening the dispatches of C++ kernels by one dtype."""

import os
import re
from pathlib import Path
from typing import Any

import click

from migrate.cli import options
from migrate.cli.invocation import RememberingCommand
from migrate.cli.rewriting import rewrite
from migrate.project.context import Addition
from migrate.run.selection import Purpose

# Such as `pool.cu:12`, or `pool.cu:12:5:` from a compiler's message, whose column is passed over.
_PATH_AND_LINE = re.compile(r"(?P<path>.+?):(?P<line>[1-9][0-9]*)(?::[0-9]+)?:?")
_EVERY_LINE = 0


def _parse_one_dtype(text: str) -> str:
    name, *others = options.parse_dtypes((text,))
    if others:
        raise ValueError("give one dtype at a time")
    return name


def _parse_place(argument: str) -> tuple[str, int]:
    """Split `PATH[:LINE]` into the path and the line. An existing file's name stays whole."""
    match = _PATH_AND_LINE.fullmatch(argument)
    if match is None or os.path.lexists(argument):
        return argument, _EVERY_LINE
    if os.path.isdir(match["path"]):
        raise click.UsageError(f"{match['path']} is a folder, and has no line {match['line']}")
    return match["path"], int(match["line"])


@click.command(
    "add-dtype",
    cls=RememberingCommand,
    short_help="Add a dtype, such as bfloat16, to a kernel's dispatch.",
)
@click.argument("dtype", callback=options.parse_with(_parse_one_dtype))
@click.argument("paths", metavar="PATH[:LINE]...", nargs=-1, required=True)
@options.dry_run_options
@options.torch_options
@options.verify_options
@options.cpp_options
@options.exclude
@options.cpp_suffixes
@options.report_options
@options.jobs
@options.verbosity_options
def add_dtype(dtype: str, paths: tuple[str, ...], **flags: Any) -> None:
    """Add DTYPE, such as bfloat16, to the dispatches in each PATH or on its LINE."""
    if "-" in paths:
        raise click.UsageError("add-dtype edits files, and does not read standard input")
    places = [_parse_place(argument) for argument in paths]
    resolved_places = tuple((Path(path).resolve(), line) for path, line in places)
    distinct_paths = tuple(dict.fromkeys(path for path, _ in places))
    rewrite(
        ("cpp",),
        Purpose.ADD_DTYPE,
        paths=distinct_paths,
        addition=Addition(dtype, resolved_places),
        no_baseline=True,
        no_cache=True,
        **flags,
    )

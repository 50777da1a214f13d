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

_PLACE = re.compile(r"(.+?):([1-9][0-9]*)(?::[0-9]+)?:?")


def _one_dtype(text: str) -> str:
    name, *others = options.dtype_names((text,))
    if others:
        raise ValueError("give one dtype at a time")
    return name


def _place(argument: str) -> tuple[str, int]:
    """The path, and the line or 0. A column, as in a compiler's message, is passed over."""
    match = None if os.path.lexists(argument) else _PLACE.fullmatch(argument)
    if match and os.path.isdir(match[1]):
        raise click.UsageError(f"{match[1]} is a folder, and has no line {match[2]}")
    return (match[1], int(match[2])) if match else (argument, 0)


@click.command("add-dtype", cls=RememberingCommand)
@click.argument("dtype", callback=options.parsed(_one_dtype))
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
    places = list(map(_place, paths))
    addition = Addition(dtype, tuple((Path(path).resolve(), line) for path, line in places))
    named = tuple(dict.fromkeys(path for path, _ in places))
    rewrite(
        ("cpp",),
        Purpose.ADD_DTYPE,
        paths=named,
        addition=addition,
        no_baseline=True,
        no_cache=True,
        **flags,
    )

"""`migrate dtypes`: listing the dtypes that each C++ dispatch covers."""

import os
import sys
from typing import Any

import click

from migrate.cli import options
from migrate.cli.running import Sources
from migrate.cli.terminal import write_text
from migrate.reports.formats.text import render_file_errors
from migrate.run.request import Request


@click.command()
@options.optional_paths
@click.option(
    "--missing",
    metavar="DTYPE",
    multiple=True,
    callback=options.parse_with(options.parse_dtypes),
    help="Show only the dispatches that lack this dtype, such as bfloat16.",
)
@options.basic_format
@options.exclude
@options.cpp_suffixes
@options.jobs
def dtypes(
    paths: tuple[str, ...],
    missing: frozenset[str] | None,
    format: str,
    exclude: tuple[str, ...],
    **flags: Any,
) -> None:
    """Show which dtypes each kernel dispatches."""
    from migrate.reports.dtypes import render

    overrides = options.settings_overrides(flags)
    overrides["select"] = frozenset()  # no rule runs
    request = Request(
        languages=("cpp",),
        write=False,
        overrides=overrides,
        exclude=exclude,
        uses_baseline=False,
        wants_survey=True,
    )
    sources = Sources.from_arguments(paths or (os.curdir,), stdin_default="stdin.cpp")
    result = sources.run(request, quiet=False)
    if format == "text":
        write_text(render_file_errors(result.errors), to_stderr=True)
    write_text(render(format, result, missing or frozenset()))
    sys.exit(2 if result.errors else 0)

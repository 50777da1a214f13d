import os
import sys
from typing import Any

import click

from migrate.cli import options
from migrate.cli.running import Input
from migrate.cli.terminal import write_text
from migrate.reports.text import render_errors
from migrate.run.request import Request


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option(
    "--missing",
    metavar="DTYPE",
    multiple=True,
    callback=options.parsed(options.dtype_names),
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

    overrides = {**options.given(flags), "select": frozenset()}
    request = Request(("cpp",), False, overrides, exclude, uses_baseline=False, surveys=True)
    result = Input.of(paths or (os.curdir,), None, "stdin.cpp").run(request, quiet=False)
    write_text(render_errors(result.errors) if format == "text" else "", to_stderr=True)
    write_text(render(format, result, missing or frozenset()))
    sys.exit(2 if result.errors else 0)

"""`migrate range`: finding the torch releases that a project can run on."""

import os
import sys
from typing import Any

import click

from migrate.cli import options
from migrate.cli.running import Sources
from migrate.cli.terminal import write_text
from migrate.reports.formats.text import render_file_errors
from migrate.run.request import Request


@click.command("range")
@options.optional_paths
@options.basic_format
@options.exclude
@options.cpp_suffixes
@options.jobs
@options.verbose
def range_(
    paths: tuple[str, ...], format: str, exclude: tuple[str, ...], verbose: bool, **flags: Any
) -> None:
    """Show the torch releases on which every unguarded use exists."""
    from migrate.reports.range import as_json, as_text
    from migrate.reports.release_range import ReleaseRange

    overrides = options.settings_overrides(flags)
    overrides["select"] = frozenset()  # no rule runs
    request = Request(
        languages=("cpp", "py"),
        write=False,
        overrides=overrides,
        exclude=exclude,
        uses_baseline=False,
        wants_limits=True,
    )
    result = Sources.from_arguments(paths or (os.curdir,)).run(request, quiet=False)
    release_range = ReleaseRange(result)
    if format == "text":
        write_text(render_file_errors(result.errors), to_stderr=True)
        write_text(as_text(release_range, verbose))
    else:
        write_text(as_json(release_range, result))

    if result.errors:
        sys.exit(2)
    sys.exit(0 if release_range.releases else 1)

"""`migrate range`: finding the torch releases that a project can run on."""

import os
import sys
from pathlib import Path
from typing import Any, NoReturn

import click

from migrate.cli import options
from migrate.cli.running import Sources
from migrate.cli.terminal import fail, progress_bar, write_text
from migrate.core.version import TorchVersion
from migrate.reports.formats.text import render_file_errors
from migrate.run.request import Request


@click.command("range")
@options.optional_paths
@click.option(
    "--installed",
    metavar="ENV",
    type=click.Path(exists=True, path_type=Path),
    help="In place of a project: which packages of this environment will stop importing?",
)
@click.option(
    "--torch",
    metavar="X.Y",
    callback=options.parse_with(TorchVersion.parse),
    help="With --installed: exit 1 if a package fails on this torch.",
)
@options.basic_format
@options.exclude
@options.cpp_suffixes
@options.jobs
@options.verbose
def range_(
    paths: tuple[str, ...],
    installed: Path | None,
    torch: TorchVersion | None,
    format: str,
    exclude: tuple[str, ...],
    verbose: bool,
    **flags: Any,
) -> None:
    """Show the torch releases on which every unguarded use exists."""
    from migrate.reports.range import as_json, as_text
    from migrate.reports.release_range import ReleaseRange

    if installed and paths:
        raise click.UsageError("give paths or --installed, not both")
    if installed:
        _report_on_environment_and_exit(installed, torch, format)
    if torch:
        raise click.UsageError("--torch needs --installed; for a project, use `check --torch`")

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
        write_text(as_text(release_range, paths, verbose))
    else:
        write_text(as_json(release_range, result))

    if result.errors:
        sys.exit(2)
    sys.exit(0 if release_range.releases else 1)


def _report_on_environment_and_exit(
    environment: Path, torch: TorchVersion | None, format: str
) -> NoReturn:
    """Report which installed packages import on a torch. Exit with 1 if one fails on `torch`."""
    from migrate.project.installed import package_folders
    from migrate.releases.sets import EVERY, NEWEST, OLDEST
    from migrate.reports import installed as report
    from migrate.run.installed import importability_in

    if torch and torch not in EVERY:
        fail(f"this migrate knows the releases from {OLDEST} to {NEWEST}, and not {torch}")
    folders = package_folders(environment)
    if not folders:
        fail(f"{environment} has no site-packages; name an environment's folder, or its python")
    packages = importability_in(folders, progress_bar(fewest_items=3))
    render = report.as_text if format == "text" else report.as_json
    write_text(render(packages, torch or NEWEST))
    sys.exit(1 if any(torch in package.obstacles for package in packages) else 0)

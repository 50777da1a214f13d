"""`migrate check`: reporting without changing a source, and keeping the baseline."""

import os
import sys
from dataclasses import replace
from typing import Any, NoReturn

import click

from migrate.cli import options
from migrate.cli.invocation import RememberingCommand, current_invocation
from migrate.cli.reporting import report_and_exit
from migrate.cli.running import Sources
from migrate.cli.terminal import fail, write_text
from migrate.core.errors import MigrateError, ProjectFileError
from migrate.project.project import Project
from migrate.reports.formats.text import render_file_errors
from migrate.reports.text.suggestions import suggest_command
from migrate.reports.wording import counted, printable, short_path
from migrate.run.request import EVERY_LANGUAGE, Request
from migrate.run.selection import Purpose


@click.command(
    cls=RememberingCommand, short_help="Report what is broken or outdated, and change nothing."
)
@options.optional_paths
@click.option(
    "--write-baseline", is_flag=True, help="Record today's findings, so only new ones fail."
)
@click.option("--prune-baseline", is_flag=True, help="Drop the baseline's entries that are mended.")
@options.source_options
@options.compat
def check(
    paths: tuple[str, ...],
    write_baseline: bool,
    prune_baseline: bool,
    no_baseline: bool,
    no_cache: bool,
    exclude: tuple[str, ...],
    stdin_filename: str | None,
    quiet: bool,
    verbose: bool,
    **flags: Any,
) -> None:
    """Report on both languages with every default rule, and change no source."""
    if [write_baseline, prune_baseline, no_baseline].count(True) > 1:
        raise click.UsageError("give only one of --write-baseline, --prune-baseline, --no-baseline")
    sources = Sources.from_arguments(paths or (os.curdir,), stdin_filename)
    request = Request(
        languages=EVERY_LANGUAGE,
        write=False,
        overrides=options.settings_overrides(flags),
        exclude=exclude,
        purpose=Purpose.CHECK,
        uses_baseline=not no_baseline,
        project=Project(uses_cache=not no_cache),
    )
    if write_baseline or prune_baseline:
        if flags["format"] or flags["report"]:
            raise click.UsageError("a run that updates the baseline writes no report")
        _update_baseline_and_exit(sources, request, adds_findings=write_baseline, quiet=quiet)
    result = sources.run(request, quiet)
    report_and_exit(result, sources.run_settings(request), options.verbosity_of(quiet, verbose))


def _update_baseline_and_exit(
    sources: Sources, request: Request, adds_findings: bool, quiet: bool
) -> NoReturn:
    """Drop the baseline's mended entries and, if `adds_findings`, record the new findings too."""
    from migrate.run.baselines import baseline_to_update, update_baseline

    try:
        settings = request.settings(sources.first_folder)
        path = baseline_to_update(request.project, sources.first_folder, settings)
    except ProjectFileError as error:
        fail(f"{short_path(error.path)}: {error.message}")

    request = replace(
        request,
        overrides={**request.overrides, "baseline": path},
        uses_baseline=not adds_findings,
        makes_fixes=False,
    )
    result = sources.run(request, quiet)
    name = short_path(path)
    try:
        counts = update_baseline(request.project, path, result, adds_findings)
    except ProjectFileError as error:
        fail(f"{name}: {error.message}")
    except MigrateError as error:
        fail(f"{name}: {error}")

    write_text(render_file_errors(result.errors), to_stderr=True)
    if not quiet:
        findings = counted(counts.total, "finding")
        changes = f"{counts.added:,} added, {counts.removed:,} removed"
        write_text(f"{printable(name)} holds {findings} ({changes}). Commit it.\n")
        if counts.errors:
            write_text(_warn_of_hidden_errors(counts.errors))
    sys.exit(2 if result.errors else 0)


def _warn_of_hidden_errors(error_count: int) -> str:
    """Return the line that says how many errors the baseline hides, and how to see them."""
    verb = "is" if error_count == 1 else "are"
    command = suggest_command(
        current_invocation(),
        "check",
        add={"--no-baseline": None},
        drop=["--write-baseline", "--prune-baseline"],
    )
    return (
        f"Among them {verb} {counted(error_count, 'error')}: code that is known to fail, "
        f"and that `check` passes over. To see that again: {command}\n"
    )

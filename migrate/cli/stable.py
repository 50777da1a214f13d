"""`migrate stable`: porting whole extensions to torch's stable ABI."""

import os
from pathlib import Path
from typing import Any

import click

from migrate.cli import options
from migrate.cli.invocation import RememberingCommand
from migrate.cli.reporting import report_and_exit
from migrate.cli.rewriting import check_verify_options, require_clang_format
from migrate.cli.running import Sources
from migrate.cli.terminal import fail, write_bytes
from migrate.core.errors import MissingToolError
from migrate.run.request import EVERY_LANGUAGE, Request


@click.command(
    cls=RememberingCommand, short_help="Port an extension to the stable ABI, to build it once."
)
@options.optional_paths
@options.dry_run_options
@options.unsafe_fixes
@options.torch_options
@options.verify_options
@options.cpp_options
@options.exclude
@options.cpp_suffixes
@options.report_options
@options.jobs
@options.verbosity_options
def stable(
    paths: tuple[str, ...],
    check: bool,
    diff: bool,
    verify: bool,
    python: str | None,
    torch_include: Path | None,
    exclude: tuple[str, ...],
    quiet: bool,
    verbose: bool,
    **flags: Any,
) -> None:
    """Port extensions to the stable ABI, so that one binary runs on --target-torch and newer.

    --check says how ready each is. The port itself needs --unsafe-fixes.
    """
    from migrate.reports.formats import patch
    from migrate.run.stable.session import port_extensions

    check_verify_options(verify, python, torch_include)
    if flags["clang_format"]:
        require_clang_format()
    if "-" in paths:
        raise click.UsageError("stable ports whole extensions, and does not read standard input")
    sources = Sources.from_arguments(paths or (os.curdir,))
    overrides = options.settings_overrides(flags)
    request = Request(
        EVERY_LANGUAGE,
        write=not (check or diff),
        overrides=overrides,
        exclude=exclude,
        uses_baseline=False,
    )
    settings = sources.run_settings(request)
    try:
        prover = None
        if verify:
            from migrate.verify.proofs.stable_proof import StableProver

            prover = StableProver(python, torch_include, settings.jobs)
        result = port_extensions(request, sources.paths, prover)
    except MissingToolError as error:
        fail(f"cannot verify: {error}")
    if diff:
        write_bytes(patch.render(result))
    report_and_exit(result, settings, options.verbosity_of(quiet, verbose), to_stderr=diff)

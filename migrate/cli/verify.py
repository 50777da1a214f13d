"""`migrate verify`: testing the migrations themselves on the user's own torch."""

import sys
from pathlib import Path

import click

from migrate.cli import options
from migrate.cli.terminal import fail, progress_bar, write_report, write_text
from migrate.core.errors import MissingToolError


@click.command(short_help="Test migrate itself with your torch and compilers.")
@options.python
@click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    show_default=True,
    help="cpu leaves CUDA out; cuda makes a missing GPU or nvcc a failure.",
)
@click.option("--only", type=click.Choice(["cpp", "py"]), help="Check one language.")
@click.option(
    "--cache-dir",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="MIGRATE_CACHE_DIR",
    help="Where builds are kept.  [default: the user's cache folder]",
)
@options.basic_format
@options.report_option(options.BASIC_FORMATS)
@options.jobs
@options.verbose
def verify(
    python: str | None,
    device: str,
    only: str | None,
    cache_dir: Path | None,
    format: str,
    report: tuple[tuple[str, Path], ...] | None,
    jobs: int | None,
    verbose: bool,
) -> None:
    """Build and run a reference library before and after migration, on your torch."""
    from migrate.reports import verification
    from migrate.run.workers import usable_cores
    from migrate.verify.reference.builds import default_cache
    from migrate.verify.reference.run import verify_reference

    languages = [only] if only else ["cpp", "py"]
    cache_dir = cache_dir or default_cache()
    jobs = jobs or usable_cores()
    progress = progress_bar(fewest_items=1, names_items=True)
    try:
        result = verify_reference(python, languages, device, cache_dir, jobs, progress)
        write_text(verification.render(format, result, verbose))
        for format_name, path in report or ():
            write_report(path, verification.render(format_name, result, verbose))
    except MissingToolError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}")
    sys.exit(result.exit_status)

"""`migrate repair`: rewriting only the code that is broken or deprecated."""

import os
from typing import Any

import click

from migrate.cli import options
from migrate.cli.invocation import RememberingCommand
from migrate.cli.rewriting import rewrite
from migrate.run.request import EVERY_LANGUAGE
from migrate.run.selection import Purpose


@click.command(cls=RememberingCommand)
@options.optional_paths
@options.writing_options
@options.compat
@options.trust_checkpoints
@click.option(
    "--only-errors", is_flag=True, help="Mend only errors, and leave what is just deprecated."
)
@click.option(
    "--run",
    "command",
    metavar="COMMAND",
    help="Run this shell command, mend what torch broke in it, and repeat until it passes.",
)
def repair(paths: tuple[str, ...], only_errors: bool, **flags: Any) -> None:
    """Mend what is broken or deprecated on a newer torch.

    Start with: migrate repair --unsafe-fixes --run "pytest"
    """
    purpose = Purpose.REPAIR_ERRORS if only_errors else Purpose.REPAIR
    rewrite(EVERY_LANGUAGE, purpose, paths=paths or (os.curdir,), **flags)

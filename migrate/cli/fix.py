"""`migrate fix`: rewriting files in every language."""

from typing import Any

import click

from migrate.cli import options
from migrate.cli.invocation import RememberingCommand
from migrate.cli.rewriting import rewrite
from migrate.run.request import EVERY_LANGUAGE


@click.command(cls=RememberingCommand)
@options.required_paths
@options.writing_options
@options.compat
@options.trust_checkpoints
def fix(**flags: Any) -> None:
    """Do what `migrate cpp` and `migrate py` do, in one run."""
    rewrite(EVERY_LANGUAGE, **flags)

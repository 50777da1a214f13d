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
def repair(paths: tuple[str, ...], **flags: Any) -> None:
    """Mend only what breaks, or is deprecated, on the newest supported torch."""
    rewrite(EVERY_LANGUAGE, Purpose.REPAIR, paths=paths or (os.curdir,), **flags)

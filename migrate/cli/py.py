"""`migrate py`: rewriting Python files and notebooks."""

from typing import Any

import click

from migrate.cli import options
from migrate.cli.invocation import RememberingCommand
from migrate.cli.rewriting import rewrite


@click.command(
    cls=RememberingCommand, short_help="Repair Python, and move it to torch's public names."
)
@options.required_paths
@options.writing_options
@options.compat
@options.trust_checkpoints
@options.verify_options
def py(**flags: Any) -> None:
    """Rewrite torch._foreach_* and other private names in Python files and notebooks."""
    rewrite(("py",), **flags)
